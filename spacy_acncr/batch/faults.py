"""Reporting bad input, while the rest goes on."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import typer
from tqdm import tqdm

from ..formats.records import FormatError
from .jobs import Outcome

Item = TypeVar("Item")


class Faults:
    """Prints each fault in the input, and turns them into the exit status."""

    def __init__(self) -> None:
        self.kinds: set[type] = set()

    def __call__(self, error: FormatError | str) -> None:
        self.kinds.add(type(error))
        tqdm.write(f"acncr: {error}", file=sys.stderr)

    def outcome(self, place: str, outcome: Outcome) -> None:
        """A text that was skipped is still written, and is no fault."""
        if outcome.result is None:
            self(f"{place}: {outcome.problem}")
        elif outcome.problem:
            tqdm.write(f"acncr: {place}: {outcome.problem}", file=sys.stderr)

    def results(self, outcomes: Iterable[tuple[str, Outcome]]) -> Iterator[Any]:
        for place, outcome in outcomes:
            self.outcome(place, outcome)
            if outcome.result is not None:
                yield outcome.result

    def exit_if_any(self) -> None:
        if self.kinds:
            raise typer.Exit(1)

    def guard(self, items: Iterable[Item]) -> Iterator[Item]:
        """If all of the input was bad, stop before an output file is replaced by nothing."""
        empty = True
        for item in items:
            empty = False
            yield item
        if empty:
            self.exit_if_any()
