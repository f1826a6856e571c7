"""The objects of a JSON Lines file or of a JSON array."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .records import FormatError, Report

_BETWEEN = re.compile(r"[\s,]*")


def objects(
    lines: Iterable[str], source: str, report: Report
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each object's line, its text on one line, and its value. Blank lines are passed over."""
    for number, text in _values(iter(lines)):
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


def _values(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    numbered = enumerate(lines, 1)
    number, first = next(((n, line) for n, line in numbered if line.strip()), (0, ""))
    rest: Iterable[tuple[int, str]] = numbered
    if first.lstrip().startswith("[") or first.strip() == "{":
        rest = list(numbered)
        whole = first + "".join(line for _, line in rest)
        try:
            is_array = isinstance(json.loads(whole), list)
        except (ValueError, RecursionError) as error:
            is_array = False
            if getattr(error, "msg", "") == "Extra data":
                whole = ""  # JSON Lines after all, with a bad first line
        if whole:
            yield from _items(whole, number) if is_array else [(number, whole)]
            return
    yield from ((n, line) for n, line in chain([(number, first)], rest) if line.strip())


def _items(array: str, line: int) -> Iterator[tuple[int, str]]:
    decoder, start, end = json.JSONDecoder(), 0, array.index("[") + 1
    while (gap := _BETWEEN.match(array, end)) and array[gap.end()] != "]":
        line += array.count("\n", start, gap.end())
        start, end = gap.end(), decoder.raw_decode(array, gap.end())[1]
        yield line, array[start:end]
