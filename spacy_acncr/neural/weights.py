"""Saving and loading the network."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ..nn.environment import STATE_FEATURES
from ..nn.settings import Settings
from .encoder.loading import Source
from .encoder.onnx_graph import quantise
from .network import Network

COMPONENT = "acncr"
_WEIGHTS, _ENCODER = "weights.safetensors", "encoder"
_STEPS = ".steps"
_LARGE = 50_000
_STATE_FEATURES_V1 = 20


def save_network(
    network: Network, folder: Path, *, whole: bool
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Write the encoder's own files, if it needs any. Returns the metadata and the weights' file.

    A `whole` save is exact and needs no hub. Otherwise, what was trained is kept in float16,
    or, for a standalone model, everything is, with the large matrices in int8.
    """
    packed = network.settings.standalone and not whole
    parameters = dict(network.named_parameters()) if packed else network.trained_parameters()
    tensors = {}
    for name, parameter in parameters.items():
        tensor = parameter.detach().cpu().contiguous()
        if packed and tensor.ndim == 2 and tensor.numel() >= _LARGE:
            tensors[name], tensors[name + _STEPS] = quantise(tensor, 127)
        else:
            tensors[name] = tensor if whole else tensor.half()
    meta: dict[str, Any] = {"settings": asdict(network.settings), "genres": network.genres}
    if packed:
        meta["packed"] = True
    else:
        meta["encoder_fingerprint"] = network.encoder.fingerprint()
    if whole or packed:
        network.encoder.save(folder / _ENCODER, weights=whole)
        meta["encoder_files"] = sorted(
            f"{_ENCODER}/{p.name}" for p in (folder / _ENCODER).iterdir()
        )
    return meta, {_WEIGHTS: safetensors.torch.save(tensors)}


def load_network(
    folder: Path, meta: Mapping[str, Any], config: Mapping[str, Any], *, only: str | None = None
) -> Network:
    """Build the network that was saved. `config` has the settings that the user gave.

    `only` is for training: just the parameters that match this pattern are loaded.
    """
    saved = Settings(**meta["settings"])
    changes = {name: value for name, value in config.items() if name != "encoder"}
    for name, value in changes.items():
        if value != getattr(saved, name) and not _may_change(name, value, saved, only):
            raise ValueError(
                f"The config sets model.{name} to {value}, but the weights in {folder} were "
                f"trained with {getattr(saved, name)}. Leave it out, or train a new model."
            )
    settings = Settings(**meta["settings"] | changes)
    source, packed = config.get("encoder", settings.encoder), meta.get("packed", False)
    for name in meta.get("encoder_files", ()):
        source = str(folder / _ENCODER)
        if not (folder / name).is_file():
            raise FileNotFoundError(
                f"The saved weights are incomplete: {folder / name} is missing."
            )
    # Building draws random numbers; using a model should leave the caller's sequence alone.
    with torch.random.fork_rng(devices=[]):
        network = Network(settings, meta["genres"], Source(source, has_weights=not packed))
    if not packed and network.encoder.fingerprint() != meta["encoder_fingerprint"]:
        raise ValueError(
            f"The weights in {folder} were trained on the encoder {settings.encoder}, "
            f"and {source} is a different one."
        )
    tensors = _read_tensors(folder, meta, network)
    parameters = dict(network.named_parameters()) if packed else network.trained_parameters()
    for name, parameter in parameters.items():
        if re.match(only or "", name):
            if name not in tensors or tensors[name].shape != parameter.shape:
                raise ValueError(f"The weights in {folder} do not fit their settings: see {name}.")
            parameter.data.copy_(tensors[name])
    return network.eval()


def _may_change(name: str, value: Any, saved: Settings, only: str | None) -> bool:
    """Training may go on in other windows, with deeper adapters, or with parts made anew."""
    deeper = name == "tuned_layers" and saved.adapter_rank and value > saved.tuned_layers
    return only is not None and bool(only or deeper or name == "window")


def _read_tensors(folder: Path, meta: Mapping[str, Any], network: Network) -> dict[str, Tensor]:
    tensors = safetensors.torch.load_file(folder / _WEIGHTS)
    for name in [name for name in tensors if name + _STEPS in tensors]:
        tensors[name] = tensors[name] * tensors.pop(name + _STEPS)[:, None]
    if meta["format_version"] == 1:
        # The state has gained features since. With weights of 0 they change nothing.
        for name in [name for name in tensors if name.endswith(".lstm.weight_ih_l0")]:
            tensors[name] = nn.functional.pad(
                tensors[name], (0, STATE_FEATURES - _STATE_FEATURES_V1)
            )
    if meta["format_version"] <= 2:
        tensors["encoder.standard"] = network.encoder.standard.detach()  # it changes nothing
    # Saved adapters belong to the top layers. Any below them start as no change.
    adapters = network.encoder.adapters
    count = sum(name.endswith(".up.weight") for name in tensors)
    if meta["settings"]["tuned_layers"] < network.settings.tuned_layers:
        for part in ("down.weight", "up.weight"):
            top = [tensors[f"encoder.adapters.{i}.{part}"] for i in range(count)]
            lower = [
                adapter.get_parameter(part).detach()
                for adapter in adapters[: len(adapters) - count]
            ]
            tensors |= {f"encoder.adapters.{i}.{part}": t for i, t in enumerate(lower + top)}
    return tensors
