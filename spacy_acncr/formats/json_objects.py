"""The objects of a JSON Lines file or of a JSON array."""

import io
import json
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import Any

from .records import FormatError, Report
from .streams import LONGEST_RECORD, TOO_LONG_A_RECORD, whole_lines

_OPENING, _BETWEEN, _CLOSING = map(re.compile, (r"\s*\[", r"[\s,]*", r"\]"))


def objects(
    lines: Iterable[str], source: str, report: Report
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each object's line, its text on one line, and its value. Blank lines are passed over."""
    for number, text in _values(line for line in lines):
        if text is None:
            report(FormatError(source, number, TOO_LONG_A_RECORD))
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            line = number + text.rstrip().count("\n", 0, getattr(error, "pos", 0))
            report(FormatError(source, line, f"not valid JSON: {getattr(error, 'msg', error)}"))
            continue
        if isinstance(value, dict):
            yield number, re.sub(r"[\r\n][ \t\r\n]*", " ", text).strip(), value
        else:
            report(FormatError(source, number, "expected a JSON object"))


def _values(pieces: Generator[str, None, None]) -> Iterator[tuple[int, str | None]]:
    """The text of each value, after its line. It is None if it is over the limit."""
    line, first = next(((n, line) for n, line in enumerate(pieces, 1) if line.strip()), (0, ""))
    if first.lstrip().startswith("[") or first.strip() == "{":
        stream = _Stream(first, pieces, line)
        yield from stream.items() if stream.take(_OPENING) else [stream.value()]
        line, first = stream.line, stream.rest()  # JSON Lines may go on after a bad first line
    for number, text in enumerate(whole_lines(chain(io.StringIO(first, ""), pieces)), line):
        if text is None or text.strip():
            yield number, text


class _Stream:
    """JSON that is spread over lines, read no further than one value needs."""

    def __init__(self, first: str, pieces: Generator[str, None, None], line: int) -> None:
        self._text, self._start, self._pieces, self.line = first, 0, pieces, line

    def rest(self) -> str:
        return self._text[self._start :]

    def _read_on(self) -> bool:
        """Double what is there."""
        text = io.StringIO(newline="")
        before = text.write(self.rest())
        for piece in self._pieces:
            text.write(piece)
            if text.tell() > 2 * before:
                break
        self._text, self._start = text.getvalue(), 0
        return len(self._text) > before

    def _pass(self, end: int) -> tuple[int, str]:
        line, text = self.line, self._text[self._start : end]
        self.line, self._start = line + text.count("\n"), end
        return line, text

    def take(self, pattern: re.Pattern[str]) -> bool:
        found = pattern.match(self._text, self._start)
        return bool(found and self._pass(found.end()))

    def items(self) -> Iterator[tuple[int, str | None]]:
        while True:
            while self.take(_BETWEEN) and self._start == len(self._text):
                if not self._read_on():
                    yield self.line, "["  # it is never closed
                    return
            if self.take(_CLOSING):
                return
            yield self.value()
            if not self._text:
                return

    def value(self) -> tuple[int, str | None]:
        """After a bad one nothing tells where the next starts, so the file ends there."""
        while True:
            try:
                return self._pass(json.JSONDecoder().raw_decode(self._text, self._skip())[1])
            except (ValueError, RecursionError) as error:
                is_bad = "\n" in self._text[getattr(error, "pos", 0) :].rstrip()
                too_long = len(self._text) - self._start > LONGEST_RECORD
                if is_bad or too_long or not self._read_on():
                    text, self._text, self._start = self.rest(), "", 0
                    self._pieces.close()
                    return self.line, None if too_long and not is_bad else text

    def _skip(self) -> int:
        self.take(_BETWEEN)
        return self._start
