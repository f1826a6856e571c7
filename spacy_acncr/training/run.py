"""`spacy train`, but resumable: after an interruption it goes on from the last saved weights.

Usage: python -m spacy_acncr.training.run CONFIG OUTPUT [--section.key value ...]
"""

import hashlib
import json
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import safetensors.numpy
from spacy.cli._util import parse_config_overrides
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.training.initialize import init_nlp
from spacy.util import load_config, registry, resolve_dot_names
from thinc.api import Config, Model, Optimizer, fix_random_seed, prefer_gpu, to_numpy

from ..files import replacing

SAVE_EVERY = 25
_NAME, _MOMENTS = "acncr", "optimizer.safetensors"
_OPTIMIZER_STATE = ("mom1", "mom2", "nr_update")


def _identity(config: Config) -> str:
    """Changes when the config does, or the data or starting weights that it names."""
    digest = hashlib.sha256(config.to_str().encode())
    for path in map(Path, filter(None, config["paths"].values())):
        for file in sorted([path, *path.rglob("*.spacy"), *path.rglob("meta.json")]):
            if file.is_file():
                digest.update(file.read_bytes())
    return digest.hexdigest()


def _save_progress(
    nlp: Language, optimizer: Optimizer, output: Path, progress: dict[str, Any]
) -> None:
    pipe: Any = nlp.get_pipe(_NAME)
    with replacing(output / "checkpoint") as folder:
        pipe.export(folder)
        (folder / "progress.json").write_text(json.dumps(progress), encoding="utf-8")
        state = {
            f"{part} {name}": to_numpy(value)
            for part in _OPTIMIZER_STATE
            for (_, name), value in getattr(optimizer, part).items()
        }
        safetensors.numpy.save_file(state, folder / _MOMENTS)


def _restore(optimizer: Optimizer, model: Model, path: Path) -> None:
    saved: dict[str, Any] = safetensors.numpy.load_file(path)
    for key, value in saved.items():
        part, name = key.split()
        state = model.ops.asarray(value) if value.ndim else int(value)
        getattr(optimizer, part)[model.id, name] = state


def train(config: Config, output: Path) -> None:
    """Train, leaving the pipeline with the best dev score in `output/model-best`."""
    progress: dict[str, Any] = {"run": _identity(config.interpolate()), "step": 0, "best": -1.0}
    saved = output / "checkpoint" / "progress.json"
    if saved.exists():
        earlier = json.loads(saved.read_text(encoding="utf-8"))
        if earlier["run"] == progress["run"]:
            progress = earlier
            start = {"start_from": str(saved.parent), "new_head": False, "new_policy": False}
            config = config.merge({"initialize": {"components": {_NAME: start}}})
    done, steps = progress["step"], config.interpolate()["training"]["max_steps"]
    if done >= steps:
        print(f"{output} is already trained. Delete it to train again.")
        return
    if done:
        print(f"Going on from step {done} of {steps}.")

    nlp = init_nlp(config)
    filled = nlp.config.interpolate()
    settings = registry.resolve(filled["training"], schema=ConfigSchemaTraining)
    fix_random_seed(settings["seed"])
    corpus, dev = resolve_dot_names(filled, [settings["train_corpus"], settings["dev_corpus"]])
    optimizer, frozen = settings["optimizer"], settings["frozen_components"]
    if done and (moments := saved.with_name(_MOMENTS)).exists():
        pipe: Any = nlp.get_pipe(_NAME)
        _restore(optimizer, pipe.model, moments)
    for _ in range(done):
        optimizer.step_schedules()
    batches = loop.create_train_batches(
        nlp, corpus, settings["batcher"], min(settings["max_epochs"], 0)
    )
    evaluate = loop.create_evaluation_callback(nlp, dev, settings["score_weights"])
    with nlp.select_pipes(disable=frozen):
        log_step, finish_log = settings["logger"](nlp, sys.stdout, sys.stderr)
    losses: dict[str, float] = {}
    for step, (epoch, batch) in enumerate(islice(batches, done, steps), done + 1):
        nlp.update(batch, sgd=optimizer, losses=losses, exclude=frozen)
        optimizer.step_schedules()
        info = None
        if step % settings["eval_frequency"] == 0 or step == steps:
            score, scores = evaluate()
            info = {"epoch": epoch, "step": step, "score": score, "other_scores": scores}
            info |= {"losses": losses}
            losses = {}
            if score >= progress["best"]:
                progress["best"] = score
                with nlp.select_pipes(disable=frozen):
                    loop.update_meta(settings, nlp, info)
                with replacing(output / "model-best") as folder:
                    nlp.to_disk(folder)
        if info or step % SAVE_EVERY == 0:
            _save_progress(nlp, optimizer, output, progress | {"step": step})
        log_step(info)
        sys.stdout.flush()
    finish_log()
    print(f"Best dev score {100 * progress['best']:.1f}, saved in {output / 'model-best'}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    prefer_gpu()
    overrides = parse_config_overrides(sys.argv[3:])
    train(load_config(sys.argv[1], overrides=overrides), Path(sys.argv[2]))
