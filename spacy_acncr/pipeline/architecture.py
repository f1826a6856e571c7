"""The registered architecture: the bridge between thinc and the torch network."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from spacy.util import registry
from thinc.api import Model, Optimizer, torch2xp, xp2torch

from ..linking.decoding import predict


@registry.architectures("acncr.Coref.v1")
def build_model(
    encoder: str | None = None,
    layers: int | None = None,
    tuned_layers: int | None = None,
    adapter_rank: int | None = None,
    window: int | None = None,
    max_width: int | None = None,
    spans_per_token: float | None = None,
    antecedents: int | None = None,
    candidates: int | None = None,
    text_order: bool | None = None,
    span_width: int | None = None,
    hidden_width: int | None = None,
    feature_width: int | None = None,
    lstm_width: int | None = None,
    state_width: int | None = None,
    policy_prior: bool | None = None,
    salience: bool | None = None,
    compatibility: bool | None = None,
    prune: bool | None = None,
    cluster_walk: bool | None = None,
    standalone: bool | None = None,
    tok2vec: Model | None = None,
) -> Model:
    """A setting left as None is that of the loaded weights, or the default for a new model.

    The network itself, `attrs["network"]`, is built when weights are loaded or initialised.
    `tok2vec`, such as a listener, takes the place of the network's own encoder.
    """
    config = {k: value for k, value in locals().items() if value is not None and k != "tok2vec"}
    layers_under = [] if tok2vec is None else [tok2vec]
    return Model("acncr", _forward, layers=layers_under, attrs={"config": config, "network": None})


def _forward(model: Model, inputs: tuple, is_train: bool) -> tuple[Any, Callable]:
    """Inference. The losses of training depend on the pruning, so they start in torch."""
    return predict(model.attrs["network"], *inputs), _no_gradient


def _no_gradient(_: Any) -> None:
    raise ValueError("Clusters have no gradient. Train through the component's `update`.")


def apply_gradients(model: Model, optimizer: Optimizer, encoder_lr_scale: float) -> None:
    """One step of thinc's optimizer, with a learning rate of its own for the encoder."""
    network = model.attrs["network"]
    # The optimizer's own rate is the one that a shared transformer gets.
    rates = (1.0, 1 / encoder_lr_scale) if model.layers else (encoder_lr_scale, 1.0)
    model.finish_update(optimizer)
    if any(parameter.grad is not None for parameter in network.encoder.parameters()):
        network.encoder.weights_changed()
    for name, parameter in network.trained_parameters().items():
        if parameter.grad is not None:
            scale = rates[not name.startswith("encoder.")]
            weights: Any = torch2xp(parameter.data)
            gradient: Any = torch2xp(parameter.grad.contiguous())
            weights, _ = optimizer((model.id, name), weights, gradient, lr_scale=scale)
            # A new tensor would keep the last step's alive, and that chain fragments the heap.
            parameter.data.copy_(xp2torch(weights, device=parameter.device))
            parameter.grad = None


@contextmanager
def with_parameters(model: Model, values: Mapping[tuple[int, str], Any]) -> Iterator[None]:
    """Meanwhile the network has these values, such as the optimizer's averages."""
    network = model.attrs["network"]
    parameters = network.trained_parameters() if network else {}
    own = {name: p.data for name, p in parameters.items() if (model.id, name) in values}

    def assign(tensors: Mapping[str, Any]) -> None:
        for name, tensor in tensors.items():
            parameters[name].data = tensor
        if any(name.startswith("encoder.") for name in tensors):
            network.encoder.weights_changed()

    assign({name: xp2torch(values[model.id, name], device=t.device) for name, t in own.items()})
    try:
        with model.use_params(dict(values)):
            yield
    finally:
        assign(own)
