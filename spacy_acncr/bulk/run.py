"""The training loop, which goes on from its checkpoint after an interruption."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from ..files import replacing
from . import losses, models
from .batches import Batch, Stream, collate, grouped, read_records, record_files
from .optimizer import Stepper
from .recipe import Recipe, Stage

_CHECKPOINT, _DEV = "checkpoint.pt", "dev"
_REPORTS = 10
_SAMPLE = 30_000
"""Tokens to standardise with."""


class Run:
    """Trains all of a recipe's learners on the same batches, from labels or from a teacher.

    With `minutes`, the rate falls in time for the run to end then, if its steps would last longer.
    """

    def __init__(
        self,
        recipe: Recipe,
        prepared: Path,
        output: Path,
        teacher: str | None = None,
        minutes: float = math.inf,
    ) -> None:
        self.recipe, self.prepared, self.output, self.minutes = recipe, prepared, output, minutes
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        torch.manual_seed(recipe.seed)
        self.teacher = models.load_teacher(teacher, self.device) if teacher else None
        learners = recipe.learners
        self.networks = {
            n: models.new_network(x, self.teacher, self.device) for n, x in learners.items()
        }
        self.steppers = {
            name: Stepper(network.trained_parameters(), learners[name])
            for name, network in self.networks.items()
        }
        everyone = [*self.networks.values(), *([self.teacher] if self.teacher else [])]
        self._settings = [network.settings for network in everyone]
        self.step, self.tokens, self.seconds = 0, 0, 0.0
        if (output / _CHECKPOINT).exists():
            self._restore()
        else:
            count = math.ceil(min(_SAMPLE / recipe.tokens, recipe.steps))
            sample = list(islice(self._batches(recipe.stages[0]), count))
            for network in self.networks.values():
                models.start(network, self.teacher, sample)

    @property
    def progress(self) -> float:
        return max(self.step / self.recipe.steps, self.seconds / 60 / self.minutes)

    def _moved(self, batch: Batch) -> Batch:
        moved = {name: array.to(self.device, non_blocking=True) for name, array in batch.items()}
        return {name: x if x.is_floating_point() else x.long() for name, x in moved.items()}

    def _batches(self, stage: Stage) -> Iterator[Batch]:
        shares = {self.prepared / name: share for name, share in stage.sources.items()}
        stream = Stream(shares, self.recipe.tokens, self._settings, self.recipe.seed + self.step)
        cuda = self.device.type == "cuda"
        # A worker's few seconds of reading files are to be covered by what it has ready.
        loader = DataLoader(
            stream,
            None,
            num_workers=int(cuda),
            pin_memory=cuda,
            prefetch_factor=16 if cuda else None,
        )
        return map(self._moved, loader)

    def train(self, pause_after: float = math.inf) -> bool:
        """Whether the run has ended, and was not paused after so many minutes of this call."""
        began, before = time.monotonic(), self.seconds
        recent: list[Tensor] = []
        for stage in self.recipe.stages:
            batches = self._batches(stage) if self.progress < stage.until else iter(())
            while self.progress < stage.until:
                reported = int(self.progress * _REPORTS)
                recent.append(self._learn(next(batches)))
                self.seconds = before + time.monotonic() - began
                paused = self.seconds - before > 60 * pause_after and self.progress < 1
                if paused or int(self.progress * _REPORTS) > reported:
                    self._report(torch.stack(recent).mean(0).tolist())
                    self._save()
                    recent = []
                if paused:
                    self._export()
                    return False
        self._export()
        (self.output / _CHECKPOINT).unlink(missing_ok=True)
        return True

    def _export(self) -> None:
        for name, network in self.networks.items():
            models.export(network, self.output / name)

    def _learn(self, batch: Batch) -> Tensor:
        """[learners]: their losses per token."""
        lesson = self.teacher and losses.teach(self.teacher, batch)
        costs = []
        for name, network in self.networks.items():
            if not network.training:
                network.train()
            if lesson:
                loss = losses.lesson_loss(network, batch, lesson, self.progress)
            else:
                loss = losses.gold_loss(network, batch)
            loss.backward()
            self.steppers[name].step(self.recipe.rate_at(self.progress))
            costs.append(loss.detach())
        self.step += 1
        self.tokens += len(batch["tokens"])
        return torch.stack(costs) / len(batch["tokens"])

    def _report(self, costs: list[float]) -> None:
        if not math.isfinite(sum(costs)):
            raise FloatingPointError(f"The loss is not finite at step {self.step}.")
        records = [r for path in record_files(self.prepared / _DEV) for r in read_records(path)]
        groups = grouped(records, self.recipe.tokens)
        batches = [self._moved(collate(group, self._settings)) for group in groups]
        line = f"step {self.step}, {self.tokens / 1e6:.1f}M tokens, {self.seconds:.0f} s"
        for (name, network), cost in zip(self.networks.items(), costs, strict=True):
            n = sum(
                (losses.count_links(network.eval(), batch) for batch in batches), Counter[str]()
            )
            links = 200 * n["right"] / max(n["made"] + n["wanted"], 1)
            line += f" | {name}: loss {cost:.3f}, dev links {links:.1f} F1, "
            line += f"{n['right_pronouns']} of {n['made_pronouns']} from pronouns right"
        print(line, flush=True)

    def _save(self) -> None:
        state = {
            "counts": (self.step, self.tokens, self.seconds),
            "steppers": {name: stepper.state() for name, stepper in self.steppers.items()},
            "weights": {
                name: {key: value.detach() for key, value in network.trained_parameters().items()}
                for name, network in self.networks.items()
            },
        }
        with replacing(self.output / _CHECKPOINT) as scratch:
            torch.save(state, scratch)

    def _restore(self) -> None:
        state = torch.load(self.output / _CHECKPOINT, self.device, weights_only=True)
        self.step, self.tokens, self.seconds = state["counts"]
        for name, network in self.networks.items():
            network.load_state_dict(state["weights"][name], strict=False)
            self.steppers[name].restore(state["steppers"][name])
