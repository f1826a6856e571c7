"""BERT-like layers as one graph for inference, and frozen matrices for training."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ..adapters import AdaptedLinear
from .onnx_graph import INPUT, Graph, Session

Samples = Mapping[nn.Module, Tensor]
"""For each linear layer, [pieces, width]: what it was given for a typical text."""

TYPICAL_TEXT = (
    "The council met on 4 March 2019, and its chair, Dr. Ana Ruiz, opened the meeting. \"I don't "
    'think we can afford it," she told them. Her deputy (a former engineer) disagreed; he had '
    "seen the plans for the new bridge in Lisbon. So, um, what would you do? Mix the flour with "
    "two eggs, then let the dough rest. Several studies show that these cells divide slowly, "
    "although their function is unknown."
)


class Int8Layers:
    """The int8 forms of a model's layers, each built on first use from the pieces `typical`."""

    def __init__(self, model: Any, typical: list[int]) -> None:
        self._model, self._typical = model, typical
        self._sessions: dict[tuple[int, int], Session] = {}
        self._frozen: dict[AdaptedLinear, FrozenLinear] = {}
        self._building = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Any, list[int]]]:
        return Int8Layers, (self._model, self._typical)

    def _samples(self, count: int) -> Samples:
        hidden = self._model.embeddings(input_ids=torch.tensor([self._typical]))
        return sample_inputs(self._model.encoder.layer[:count], hidden)

    def session(self, count: int) -> Session:
        """The first `count` layers as one graph."""
        # A forked worker has one thread, and may neither use nor free its parent's threads.
        key = count, torch.get_num_threads()
        with self._building:
            if key not in self._sessions:
                layers = self._model.encoder.layer[:count]
                self._sessions[key] = compile_layers(layers, self._samples(count))
        return self._sessions[key]

    def forget_above(self, count: int) -> None:
        self._sessions = {key: s for key, s in self._sessions.items() if key[0] <= count}

    def freeze(self) -> None:
        """Quantise the matrices under the adapters, unless that is done."""
        adapted = [layer for layer in linears(self._model) if isinstance(layer, AdaptedLinear)]
        if adapted and not self._frozen:
            samples = self._samples(len(self._model.encoder.layer))
            self._frozen = {layer: FrozenLinear(layer, samples[layer]) for layer in adapted}

    @contextmanager
    def under_adapters(self) -> Iterator[None]:
        """Meanwhile, the matrices under the adapters work in int8, forwards and backwards."""
        self.freeze()
        for layer, product in self._frozen.items():
            layer.product = product
        try:
            yield
        finally:
            for layer in self._frozen:
                layer.product = None


def linears(layers: nn.Module) -> list[nn.Linear]:
    return [module for module in layers.modules() if isinstance(module, nn.Linear)]


@torch.no_grad()
def sample_inputs(layers: nn.ModuleList, hidden: Tensor) -> Samples:
    """Run the layers on `hidden`, without dropout, and record what each matrix is given."""
    samples: dict[nn.Module, Tensor] = {}
    hooks = [
        linear.register_forward_pre_hook(lambda module, x: samples.__setitem__(module, x[0][0]))
        for linear in linears(layers)
    ]
    for layer in layers:
        training = layer.training
        hidden = layer.eval()(hidden)
        layer.train(training)
    for hook in hooks:
        hook.remove()
    return samples


@torch.no_grad()
def compile_layers(layers: Sequence[Any], samples: Samples) -> Session:
    graph = Graph()

    def weight(layer: nn.Linear) -> Tensor:
        return layer.merged() if isinstance(layer, AdaptedLinear) else layer.weight

    def linear(x: str, *parts: nn.Linear) -> str:
        matrix, bias = torch.cat(list(map(weight, parts))), torch.cat([p.bias for p in parts])
        return graph.linear(x, matrix, bias, samples[parts[0]])

    def residual(x: str, skipped: str, norm: nn.LayerNorm, *bias: Tensor) -> str:
        # The runtime's fused SkipLayerNormalization is several times slower than these steps.
        x = graph.add("Add", x, skipped)
        for term in bias:
            x = graph.add("Add", x, term)
        return graph.add("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.eps)

    x = INPUT
    for layer in layers:
        attention, mix, output = layer.attention.self, layer.attention.output, layer.output
        joined = linear(x, attention.query, attention.key, attention.value)
        parts = graph.add("Split", joined, outputs=3, axis=2)
        attended = graph.add("MultiHeadAttention", *parts, num_heads=attention.num_attention_heads)
        x = residual(linear(attended, mix.dense), x, mix.LayerNorm)
        wide = graph.add("Gelu", linear(x, layer.intermediate.dense))
        narrow = graph.linear_by_row(wide, weight(output.dense), samples[output.dense])
        x = residual(narrow, x, output.LayerNorm, output.dense.bias)
    return graph.compile(layers[0].output.dense.out_features, keep_memory=True)


class FrozenLinear:
    """Does the work of a frozen linear layer in training, gradient included."""

    @torch.no_grad()
    def __init__(self, layer: nn.Linear, sample: Tensor) -> None:
        forward, backward = Graph(), Graph()
        if layer.in_features > layer.out_features:
            forward.add("Add", forward.linear_by_row(INPUT, layer.weight, sample), layer.bias)
        else:
            forward.linear(INPUT, layer.weight, layer.bias, sample)
        backward.linear_by_row(INPUT, layer.weight.T)
        self._sessions = forward.compile(layer.in_features), backward.compile(layer.out_features)

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, *self._sessions)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, forward: Session, backward: Session) -> Tensor:
        context.session = backward
        return forward(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.session(gradients[0]), None, None
