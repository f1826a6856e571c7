"""What a run trains, on what, and how: a TOML file of recipes/."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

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


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Recipe:
    learners: dict[str, Learner]
    stages: list[Stage]
    steps: int
    tokens: int
    """In a step."""
    warmup: float
    seed: int = 0

    def __post_init__(self) -> None:
        ends = [stage.until for stage in self.stages]
        if ends[-1:] != [1] or ends != sorted(ends):
            raise ValueError(f"The stages must end in order, the last with until = 1, not {ends}.")
        if any(min(stage.sources.values(), default=0) <= 0 for stage in self.stages):
            raise ValueError("A stage needs sources, each with a share above 0.")
        if min(self.steps, self.tokens) < 1 or not 0 < self.warmup < 1:
            raise ValueError("steps and tokens must be 1 or more, and warmup between 0 and 1.")

    def rate_at(self, progress: float) -> float:
        return max(0.0, min(progress / self.warmup, (1 - progress) / (1 - self.warmup)))


def read_recipe(path: Path) -> Recipe:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return TypeAdapter(Recipe).validate_python(table)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'recipe'}: {e['msg']}" for e in error.errors())
        raise ValueError(f"{path}: {'; '.join(faults)}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
