"""Saving and loading the network."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from . import storage
from .network import Network
from .settings import Settings

COMPONENT = "acncr"
_WEIGHTS, _ENCODER = "weights.safetensors", "encoder"


def network_files(
    network: Network, *, half: bool = False
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The metadata and the files for what was trained."""
    tensors = {
        name: parameter.detach().to("cpu", torch.float16 if half else torch.float32).contiguous()
        for name, parameter in network.trained_parameters().items()
    }
    meta = {
        "settings": asdict(network.settings),
        "genres": network.genres,
        "encoder_fingerprint": network.encoder.fingerprint(),
    }
    return meta, {_WEIGHTS: safetensors.torch.save(tensors)}


def save_encoder(network: Network, folder: Path) -> dict[str, Any]:
    """Make the folder complete without the hub. Returns the metadata that says so."""
    network.encoder.save(folder / _ENCODER)
    names = sorted(f"{_ENCODER}/{path.name}" for path in (folder / _ENCODER).iterdir())
    return {"encoder_files": names}


def load_network(folder: Path, config: Mapping[str, Any], *, new_head: bool = False) -> Network:
    """Build the network that was saved. `config` has the settings that the user gave.

    With `new_head`, only the encoder is loaded, and `config` may describe another head.
    """
    meta = storage.check(folder, COMPONENT)
    changes = {name: value for name, value in config.items() if name != "encoder"}
    for name, value in changes.items():
        if value != meta["settings"][name] and not new_head:
            raise ValueError(
                f"The config sets model.{name} to {value}, but the weights in {folder} were "
                f"trained with {meta['settings'][name]}. Leave it out, or train a new model."
            )
    settings = Settings(**meta["settings"] | changes)
    source = config.get("encoder", settings.encoder)
    for name in meta.get("encoder_files", ()):
        source = str(folder / _ENCODER)
        if not (folder / name).is_file():
            raise FileNotFoundError(
                f"The saved weights are incomplete: {folder / name} is missing."
            )
    # Building draws random numbers; using a model should leave the caller's sequence alone.
    with torch.random.fork_rng(devices=[]):
        network = Network(settings, meta["genres"], source)
    if network.encoder.fingerprint() != meta["encoder_fingerprint"]:
        raise ValueError(
            f"The weights in {folder} were trained on the encoder {settings.encoder}, "
            f"and {source} is a different one."
        )
    tensors = safetensors.torch.load_file(folder / _WEIGHTS)
    for name, parameter in network.trained_parameters().items():
        if new_head and not name.startswith("encoder."):
            continue
        if name not in tensors or tensors[name].shape != parameter.shape:
            raise ValueError(f"The weights in {folder} do not fit their settings: see {name}.")
        parameter.data.copy_(tensors[name])
    return network.eval()
