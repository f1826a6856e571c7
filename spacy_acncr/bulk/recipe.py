"""What a run trains, on what, and how: a TOML file of recipes/."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from ..nn.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Learner:
    settings: Settings
    rate: float
    """The root mean square of a step of the scorers' matrices, at its peak."""
    encoder_rate: float
    table_rate: float
    """Adam's, for the scorers' other weights: rare features need large steps."""
    dropout: float
    encoder_dropout: float


@dataclass(frozen=True, kw_only=True)
class Stage:
    until: float
    """The share of the run at which it ends."""
    sources: dict[str, float]
    """Each prepared corpus's share of the tokens."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    learners: dict[str, Learner]
    stages: list[Stage]
    steps: int
    tokens: int
    """In a step."""
    warmup: float
    seed: int = 0

    def rate_at(self, progress: float) -> float:
        return max(0.0, min(progress / self.warmup, (1 - progress) / (1 - self.warmup)))


def read_recipe(path: Path) -> Recipe:
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    learners = {
        name: Learner(**fields | {"settings": Settings(**fields["settings"])})
        for name, fields in table["learners"].items()
    }
    table.update(learners=learners, stages=[Stage(**fields) for fields in table["stages"]])
    return Recipe(**table)
