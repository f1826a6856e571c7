"""All that a run needs to go on exactly where it stopped."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.numpy
import safetensors.torch
from spacy.language import Language
from thinc.api import Config, Model, Optimizer, get_current_ops, to_numpy

from ..files import replacing

_PROGRESS, _OPTIMIZER = "progress.json", "optimizer.safetensors"
_OPTIMIZER_STATE = ("mom1", "mom2", "averages", "nr_update")


@dataclass
class Progress:
    run: str
    """Changes when the config does, or the data or starting weights that it names."""
    steps: int = 0
    scores: list[float] = field(default_factory=list)
    """That of each evaluation so far."""
    finished: bool = False

    @classmethod
    def of(cls, config: Config, folder: Path) -> "Progress":
        """That in `folder`, if it is this config's; else that of a new run."""
        config = config.interpolate()
        digest = hashlib.sha256(config.to_str().encode())
        for name, value in config["paths"].items():
            path = Path(value or "")
            found = [path, *path.rglob("*.spacy"), *path.rglob("meta.json")] if value else []
            for file in sorted(filter(Path.is_file, found)) if name != "cache" else ():
                digest.update(file.read_bytes())
        saved = folder / _PROGRESS
        earlier = json.loads(saved.read_bytes()) if saved.exists() else {}
        return (
            cls(**earlier) if earlier.get("run") == digest.hexdigest() else cls(digest.hexdigest())
        )

    def write(self, folder: Path) -> None:
        (folder / _PROGRESS).write_text(json.dumps(asdict(self)), encoding="utf-8")


def _models(nlp: Language) -> Iterator[tuple[str, Model]]:
    pipe: Any
    for name, pipe in nlp.pipeline:
        trained = name not in nlp.config["training"]["frozen_components"]
        if trained and isinstance(getattr(pipe, "model", None), Model):
            yield name, pipe.model


def _owners(nlp: Language) -> list[int]:
    """The ids under which the optimizer knows the layers. Only their order outlasts a process."""
    nodes: list[Any] = [node for _, model in _models(nlp) for node in model.walk()]
    return [owner.id for node in nodes for owner in (node, *node.shims)]


def save(folder: Path, progress: Progress, nlp: Language, optimizer: Optimizer) -> None:
    owners = _owners(nlp)
    with replacing(folder) as scratch:
        scratch.mkdir()
        progress.write(scratch)
        for name, model in _models(nlp):
            if network := model.attrs.get("network"):
                weights = {k: p.data.contiguous() for k, p in network.trained_parameters().items()}
                safetensors.torch.save_file(weights, scratch / f"{name}.safetensors")
            for number, layer in enumerate(model.layers if network else [model]):
                layer.to_disk(scratch / f"{name}.{number}")
        state = {
            f"{part} {owners.index(owner)} {name}": to_numpy(value)
            for part in _OPTIMIZER_STATE
            for (owner, name), value in (getattr(optimizer, part) or {}).items()
        }
        safetensors.numpy.save_file(state, scratch / _OPTIMIZER)


def finish(folder: Path, progress: Progress) -> None:
    """Keep only the record that the run is over."""
    progress.finished = True
    with replacing(folder) as scratch:
        scratch.mkdir()
        progress.write(scratch)


def restore(folder: Path, nlp: Language, optimizer: Optimizer) -> None:
    for name, model in _models(nlp):
        if network := model.attrs.get("network"):
            for key, tensor in safetensors.torch.load_file(folder / f"{name}.safetensors").items():
                network.get_parameter(key).data.copy_(tensor)
            network.encoder.weights_changed()
        for number, layer in enumerate(model.layers if network else [model]):
            layer.from_disk(folder / f"{name}.{number}")
    owners = _owners(nlp)
    saved: dict[str, Any] = safetensors.numpy.load_file(folder / _OPTIMIZER)
    for key, value in saved.items():
        part, owner, name = key.split()
        state = get_current_ops().asarray(value) if value.ndim else int(value)
        getattr(optimizer, part)[owners[int(owner)], name] = state
