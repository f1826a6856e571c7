"""`spacy train`, but resumable: after an interruption it goes on as if it had never stopped.

Usage: python -m spacy_acncr.training.run CONFIG OUTPUT [--section.key value ...]
"""

import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from spacy.cli._util import parse_config_overrides
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from spacy.util import load_config, registry, resolve_dot_names
from thinc.api import Config, fix_random_seed, prefer_gpu
from thinc.compat import has_cupy_gpu

from ..files import check_local, replacing
from . import checkpoint
from .checkpoint import Progress

SAVE_EVERY = 25
Info = dict[str, Any]
"""What spaCy's loop tells of a step. Its "score" is None unless the step was evaluated."""


class Run:
    """spaCy's own loop, with a checkpoint in `folder`.

    That loop always starts at step 0. So the steps that are done are replayed, as empty batches
    with their recorded scores, which brings its schedules, its patience and the order of the
    data to where they were. Each step seeds its own random numbers.
    """

    def __init__(self, config: Config, folder: Path, progress: Progress) -> None:
        self.nlp: Language = init_nlp(config)
        self._folder, self._progress, self._replayed = folder, progress, progress.steps
        filled = self.nlp.config.interpolate()
        self.settings = registry.resolve(filled["training"], schema=ConfigSchemaTraining)
        names = [self.settings["train_corpus"], self.settings["dev_corpus"]]
        self._corpus, dev = resolve_dot_names(filled, names)
        weights = self.settings["score_weights"]
        self._evaluate = loop.create_evaluation_callback(self.nlp, dev, weights)

    def _batches(self) -> Iterator[tuple[int, list[Example]]]:
        batcher, epochs = self.settings["batcher"], self.settings["max_epochs"]
        batches = loop.create_train_batches(self.nlp, self._corpus, batcher, epochs)
        for step in count():
            fix_random_seed(zlib.crc32(f"{self.settings['seed']} {step}".encode()))
            if (found := next(batches, None)) is None:
                return
            yield found if step >= self._replayed else (found[0], [])

    def _loop(self) -> Iterator[Info]:
        settings, recorded = self.settings, list(self._progress.scores)
        options = ("dropout", "eval_frequency", "accumulate_gradient", "patience", "max_steps")
        for _, info, _ in loop.train_while_improving(
            self.nlp,
            settings["optimizer"],
            self._batches(),
            lambda: (recorded.pop(0), {}) if recorded else self._evaluate(),
            exclude=settings["frozen_components"],
            annotating_components=settings["annotating_components"],
            before_update=settings["before_update"],
            **{name: settings[name] for name in options},
        ):
            yield info

    def steps(self, save: Callable[[str], None]) -> Iterator[Info]:
        """Train. `save` is told when the pipeline is the "best" so far, and the "last"."""
        progress, optimizer = self._progress, self.settings["optimizer"]
        for info in self._loop():
            if info["step"] == self._replayed - 1:
                checkpoint.restore(self._folder, self.nlp, optimizer)
            if info["step"] < self._replayed:
                continue
            progress.steps = info["step"] + 1
            if info["score"] is not None:
                self._record(info, save)
            if info["score"] is not None or progress.steps % SAVE_EVERY == 0:
                checkpoint.save(self._folder, progress, self.nlp, optimizer)
            yield info
        if info["score"] is None:  # spaCy would leave the last steps unscored
            with self.nlp.use_params(optimizer.averages):
                info["score"], info["other_scores"] = self._evaluate()
            self._record(info, save)
            yield info
        with self.nlp.use_params(optimizer.averages):
            save("last")
        checkpoint.finish(self._folder, progress)

    def _record(self, info: Info, save: Callable[[str], None]) -> None:
        self._progress.scores.append(info["score"])
        with self.nlp.select_pipes(disable=self.settings["frozen_components"]):
            loop.update_meta(self.settings, self.nlp, info)
        if info["score"] == max(self._progress.scores):
            with self.nlp.use_params(self.settings["optimizer"].averages):
                save("best")


def prefer_cuda() -> None:
    """thinc's `prefer_gpu` would also take Apple's MPS, on which training is untested."""
    if has_cupy_gpu:
        prefer_gpu()


def train(config: Config, output: Path) -> None:
    """Train, leaving `output/model-best` and `output/model-last`."""
    folder = check_local(output) / "checkpoint"
    progress = Progress.of(config, folder)
    if progress.finished and all((output / f"model-{end}").exists() for end in ("best", "last")):
        print(f"{output} is already trained. Delete it to train again.")
        return
    if progress.finished:
        progress = Progress(progress.run)
    if progress.steps:
        print(f"Going on from step {progress.steps}.")
    run = Run(config, folder, progress)
    before_to_disk = loop.create_before_to_disk_callback(run.settings["before_to_disk"])

    def save(which: str) -> None:
        with replacing(output / f"model-{which}") as scratch:
            before_to_disk(run.nlp).to_disk(scratch)

    with run.nlp.select_pipes(disable=run.settings["frozen_components"]):
        log_step, finish_log = run.settings["logger"](run.nlp, sys.stdout, sys.stderr)
    for info in run.steps(save):
        log_step(None if info["score"] is None else info)
        sys.stdout.flush()
    finish_log()
    print(f"Best dev score {100 * max(progress.scores):.1f}, saved in {output / 'model-best'}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    prefer_cuda()
    overrides = parse_config_overrides(sys.argv[3:])
    train(load_config(sys.argv[1], overrides=overrides), Path(sys.argv[2]))
