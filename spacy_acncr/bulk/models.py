"""The networks of a run: made anew, loaded to teach, and exported."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from .. import storage
from ..neural import weights
from ..neural.distillation import inherit_scorers
from ..neural.encoder.embedded import EmbeddedEncoder
from ..neural.encoder.loading import Source
from ..neural.network import Network
from ..neural.objective import set_dropout
from ..nn.adapters import AdaptedLinear
from .batches import Batch
from .forward import densify, encode, token_vectors
from .recipe import Learner


def new_network(learner: Learner, teacher: Network | None, device: torch.device) -> Network:
    """A standalone model keeps all of its encoder, so its embeddings may learn too."""
    settings = learner.settings
    encoder = EmbeddedEncoder(settings, Source(settings.encoder), int8=False)
    encoder.model.embeddings.requires_grad_(settings.standalone)
    network = Network(settings, teacher.genres if teacher else [], encoder).to(device).eval()
    set_dropout(network, learner.dropout)
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = learner.encoder_dropout
    densify(network)
    return network


def load_teacher(name: str, device: torch.device) -> Network:
    """With its adapters merged, and on a GPU with its encoder's matrices in bfloat16."""
    folder = storage.find_weights(name, weights.COMPONENT)
    meta = storage.check(folder, weights.COMPONENT)
    network = weights.load_network(folder, meta, {}, int8=False).to(device).requires_grad_(False)
    for path, layer in list(network.encoder.named_modules()):
        if isinstance(layer, AdaptedLinear):
            plain = nn.Linear(layer.in_features, layer.out_features, device="meta")
            plain.weight, plain.bias = nn.Parameter(layer.merged(), False), layer.bias
            network.encoder.set_submodule(path, plain)
    for layer in network.encoder.modules():
        if isinstance(layer, nn.Linear) and device.type == "cuda":
            layer.bfloat16()
    densify(network)
    return network


@torch.no_grad()
def start(network: Network, teacher: Network | None, sample: Sequence[Batch]) -> None:
    """Standardise the token vectors, and take over the scorers of the teacher if there is one."""
    network.encoder.fit_standard(torch.cat([encode(network, batch) for batch in sample]))
    if teacher:
        own, theirs = (
            torch.cat([token_vectors(model, batch) for batch in sample]).cpu()
            for model in (network, teacher)
        )
        inherit_scorers(network, teacher, own, theirs)


def export(network: Network, folder: Path) -> None:
    """Its actor is untrained, and so follows the scores."""
    with storage.saving(folder, weights.COMPONENT) as scratch:
        meta, files = weights.save_network(network, scratch, whole=False)
        storage.save(scratch, weights.COMPONENT, meta | {"lm": None}, files)
