"""Building, saving and loading the network."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from .encoder.base import Encoder
from .encoder.embedded import EmbeddedEncoder
from .encoder.loading import Source
from .encoder.onnx_graph import quantise
from .encoder.shared import SharedEncoder
from .network import Network
from .parsing import FEATURE_SIZES
from .policy import STATE_FEATURES
from .settings import Settings
from .syntax import SyntaxHeads, SyntaxSettings

COMPONENT = "acncr"
SHARED_WIDTH = "shared_width"
"""In the metadata of a network that has no encoder of its own: the width of its input."""
_WEIGHTS, _ENCODER = "weights.safetensors", "encoder"
SYNTAX_SETTINGS, _SYNTAX = "syntax.json", "syntax.safetensors"
_STEPS = ".steps"
_LARGE = 50_000
_STATE_FEATURES_V1 = 20
_ENCODER_SETTINGS = ("layers", "tuned_layers", "adapter_rank")
_SCORER_SETTINGS = ("span_width", "hidden_width", "feature_width", "salience", "compatibility")


class Reuse(Enum):
    """The parts of saved weights that training starts from. The others are made anew."""

    EVERYTHING = ("encoder", "spans", "pairs", "policy")
    SCORER = ("encoder", "spans", "pairs")
    ENCODER = ("encoder",)


def save_network(
    network: Network, folder: Path, *, whole: bool
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Write the encoder's own files, if it needs any. Returns the metadata and the other files.

    A `whole` save is exact and needs no hub. Otherwise, what was trained is kept in float16,
    or, for a standalone model, everything is, with the large matrices in int8.
    """
    encoder = network.encoder
    packed = network.settings.standalone and not whole and isinstance(encoder, EmbeddedEncoder)
    files = {_WEIGHTS: _serialised(_saved(network, packed), whole=whole, packed=packed)}
    if network.syntax:  # in files of their own, which fine-tuning leaves as they are
        parameters = dict(network.syntax.named_parameters())
        files[_SYNTAX] = _serialised(parameters, whole=whole, packed=packed)
        files[SYNTAX_SETTINGS] = json.dumps(asdict(network.syntax.settings)).encode()
    meta: dict[str, Any] = {"settings": asdict(network.settings), "genres": network.genres}
    meta |= {"singletons": network.singletons, "typed": network.typed}
    if network.calibration:
        meta["calibration"] = network.calibration
    if not isinstance(encoder, EmbeddedEncoder):
        meta[SHARED_WIDTH] = encoder.width
    else:
        meta |= {"packed": True} if packed else {"encoder_checksum": encoder.checksum()}
        if whole or packed:
            encoder.save(folder / _ENCODER, weights=whole)
            meta["encoder_files"] = sorted(
                f"{_ENCODER}/{path.name}" for path in (folder / _ENCODER).iterdir()
            )
    return meta, files


def _saved(network: Network, packed: bool) -> dict[str, nn.Parameter]:
    everything = {k: p for k, p in network.named_parameters() if not k.startswith("syntax.")}
    return everything if packed else network.trained_parameters()


def _serialised(parameters: Mapping[str, Tensor], *, whole: bool, packed: bool) -> bytes:
    tensors = {}
    for name, parameter in parameters.items():
        tensor = parameter.detach().cpu().contiguous()
        if packed and tensor.ndim == 2 and tensor.numel() >= _LARGE:
            tensors[name], tensors[name + _STEPS] = quantise(tensor, 127)
        else:
            tensors[name] = tensor if whole else tensor.half()
    return safetensors.torch.save(tensors)


def _unpacked(path: Path) -> dict[str, Tensor]:
    tensors = safetensors.torch.load_file(path)
    for name in [name for name in tensors if name + _STEPS in tensors]:
        tensors[name] = tensors[name] * tensors.pop(name + _STEPS)[:, None]
    return tensors


def load_network(
    folder: Path,
    meta: Mapping[str, Any],
    config: Mapping[str, Any],
    *,
    int8: bool,
    device: torch.device,
    reuse: Reuse | None = None,
) -> Network:
    """Build the network that was saved, or with `reuse` one to train on from it.

    `config` has the settings that the user gave.
    """
    if name := contradiction(meta, config, reuse):
        raise ValueError(
            f"The config sets model.{name} to {config[name]}, but the weights in {folder} were "
            f"trained with {getattr(Settings(**meta['settings']), name)}. Leave it out, or train "
            "a new model."
        )
    settings = Settings(**meta["settings"] | {k: v for k, v in config.items() if k != "encoder"})
    source = config.get("encoder", settings.encoder)
    # Building draws random numbers; using a model should leave the caller's sequence alone.
    with torch.random.fork_rng(devices=[]):
        network = Network(settings, meta["genres"], _encoder(folder, meta, settings, source, int8))
        if SYNTAX_SETTINGS in meta["files"]:
            classes = SyntaxSettings(**json.loads((folder / SYNTAX_SETTINGS).read_bytes()))
            network.syntax = SyntaxHeads(classes, network.encoder.width, FEATURE_SIZES)
            network.syntax.requires_grad_(False).load_state_dict(_unpacked(folder / _SYNTAX))
    tensors = _read_tensors(folder, meta, network)
    for name, parameter in _saved(network, meta.get("packed", False)).items():
        if name.startswith((reuse or Reuse.EVERYTHING).value):
            if name not in tensors or tensors[name].shape != parameter.shape:
                raise ValueError(f"The weights in {folder} do not fit their settings: see {name}.")
            parameter.data.copy_(tensors[name])
    if reuse is not Reuse.ENCODER:
        network.calibration = meta.get("calibration")
        network.singletons, network.typed = meta.get("singletons", False), meta.get("typed", True)
    return network.to(device).eval()


def contradiction(
    meta: Mapping[str, Any], config: Mapping[str, Any], reuse: Reuse | None = None
) -> str | None:
    """The first setting of the config that these weights rule out."""
    saved = Settings(**meta["settings"])
    bound = {
        Reuse.ENCODER: _ENCODER_SETTINGS,
        Reuse.SCORER: _ENCODER_SETTINGS + _SCORER_SETTINGS,
        Reuse.EVERYTHING: tuple(config.keys() - {"window", "prune"}),
        None: tuple(config),
    }[reuse]
    for name, value in config.items():
        deeper = name == "tuned_layers" and saved.adapter_rank and value > saved.tuned_layers
        free = name == "encoder" or name not in bound or (reuse and deeper)
        if value != getattr(saved, name) and not free:
            return name
    return None


def _encoder(
    folder: Path, meta: Mapping[str, Any], settings: Settings, source: str, int8: bool
) -> Encoder:
    if SHARED_WIDTH in meta:
        return SharedEncoder(meta[SHARED_WIDTH], settings.window)
    for name in meta.get("encoder_files", ()):
        source = str(folder / _ENCODER)
        if not (folder / name).is_file():
            raise FileNotFoundError(
                f"The saved weights are incomplete: {folder / name} is missing."
            )
    packed = meta.get("packed", False)
    encoder = EmbeddedEncoder(settings, Source(source, has_weights=not packed), int8=int8)
    # Formats 1 to 3 have only the fingerprint.
    checks = {"encoder_checksum": encoder.checksum, "encoder_fingerprint": encoder.fingerprint}
    if any(check() != meta[key] for key, check in checks.items() if key in meta):
        raise ValueError(
            f"The weights in {folder} were trained on the encoder {settings.encoder}, "
            f"and {source} has other weights. Name an exact copy of the first."
        )
    return encoder


def _read_tensors(folder: Path, meta: Mapping[str, Any], network: Network) -> dict[str, Tensor]:
    tensors = _unpacked(folder / _WEIGHTS)
    if meta["format_version"] == 1:
        # The state has gained features since. With weights of 0 they change nothing.
        for name in [name for name in tensors if name.endswith(".lstm.weight_ih_l0")]:
            tensors[name] = nn.functional.pad(
                tensors[name], (0, STATE_FEATURES - _STATE_FEATURES_V1)
            )
    if meta["format_version"] <= 2:
        tensors["encoder.standard"] = network.encoder.standard.detach()  # it changes nothing
    # Saved adapters belong to the top layers. Any below them start as no change.
    deeper = meta["settings"]["tuned_layers"] < network.settings.tuned_layers
    if deeper and isinstance(network.encoder, EmbeddedEncoder):
        adapters = network.encoder.adapters
        count = sum(name.endswith(".up.weight") for name in tensors)
        for part in ("down.weight", "up.weight"):
            top = [tensors[f"encoder.adapters.{i}.{part}"] for i in range(count)]
            lower = [
                adapter.get_parameter(part).detach()
                for adapter in adapters[: len(adapters) - count]
            ]
            tensors |= {f"encoder.adapters.{i}.{part}": t for i, t in enumerate(lower + top)}
    return tensors
