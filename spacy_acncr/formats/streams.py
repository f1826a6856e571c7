"""Text in and bytes out, for files and the standard streams."""

import codecs
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from smart_open import open as open_compressed

from ..files import replacing
from .not_prose import other_kind
from .records import FormatError, Report

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD = Path("-")
LONGEST_RECORD = 25_000_000
"""Characters of a line, a row or a JSON object: room for the longest text, all in \\u escapes."""
TOO_LONG_A_RECORD = f"the record is over the limit of {LONGEST_RECORD:,} characters; split it"
_PIECE = 1 << 20
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def name_of(path: Path) -> str:
    """A path as text, even if its bytes are in no encoding."""
    return "<stdin>" if path == STANDARD else str(path).encode("utf-8", "replace").decode()


def suffix_of(path: Path) -> str:
    """The ending that tells the format: ".txt" for "a.txt.gz"."""
    return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", path.name.lower())).suffix


@contextmanager
def open_text(path: Path, encoding: str, *, keep_bom: bool = False) -> Iterator[TextIO]:
    """Line ends are kept as they are. Check what is read with `encoding_fault`."""
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" and not keep_bom else encoding
    raw: BinaryIO
    try:
        if path == STANDARD:
            raw = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        else:
            raw = open_compressed(path.absolute(), "rb")
        with io.TextIOWrapper(raw, codec, errors="surrogateescape", newline="") as file:
            yield file
    except UnicodeError as error:
        raise _wrong_encoding(name_of(path), None, encoding) from error
    except (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise FormatError(name_of(path), None, f"damaged compressed data: {error}") from error
    except (OSError, ImportError) as error:
        problem = getattr(error, "strerror", None) or str(error)
        raise FormatError(name_of(path), None, problem) from error


def refuse_other_kinds(path: Path, start: str) -> None:
    if kind := other_kind(suffix_of(path) or path.name.lower(), start[:1000]):
        problem = f"this is {kind}, not prose; save its text as .txt, .md, .csv or .jsonl"
        raise FormatError(name_of(path), None, problem)


def encoding_fault(text: str, source: str, encoding: str, line: int = 1) -> FormatError | None:
    bad = _UNDECODED.search(text)
    return (
        _wrong_encoding(source, line + text.count("\n", 0, bad.start()), encoding) if bad else None
    )


def _wrong_encoding(source: str, line: int | None, encoding: str) -> FormatError:
    problem = (
        f"not {encoding} text; unless it is a binary file, name its encoding with --encoding, "
        "such as cp1252 or utf-16"
    )
    return FormatError(source, line, problem)


def read_whole(path: Path, encoding: str, limit: int) -> str:
    with open_text(path, encoding) as file:
        text = file.read(limit)
    refuse_other_kinds(path, text)
    if fault := encoding_fault(text, name_of(path), encoding):
        raise fault
    return text


def read_lines(
    path: Path, encoding: str, report: Report | None = None, *, keep_bom: bool = False
) -> Iterator[str]:
    """A line that cannot be decoded ends the file, or with `report` is reported and blanked.

    A very long line comes in pieces, which `whole_lines` joins.
    """
    with open_text(path, encoding, keep_bom=keep_bom) as file:
        number = 1
        for count, line in enumerate(iter(partial(file.readline, _PIECE), "")):
            if not count:
                refuse_other_kinds(path, line)
            fault = encoding_fault(line, name_of(path), encoding, number)
            if fault and (report is None or "\0" in line):
                raise fault
            if fault and report:
                report(fault)
            number += not _goes_on(line)
            yield ("\0" * _PIECE if _goes_on(line) else "\n") if fault else line


def _goes_on(piece: str) -> bool:
    return len(piece) >= _PIECE and piece[-1] not in "\r\n"


def whole_lines(pieces: Iterable[str]) -> Iterator[str | None]:
    """None stands for a line over the limit, as soon as it is. The rest of it is not kept."""
    line: list[str] = []
    size = 0
    for piece in pieces:
        if size <= LONGEST_RECORD < size + len(piece):
            line.clear()
            yield None
        size += len(piece)
        line += [piece] * (size <= LONGEST_RECORD)
        if not _goes_on(piece):
            yield from ["".join(line)] * bool(line)
            line, size = [], 0
    yield from ["".join(line)] * bool(line)


def write_chunks(chunks: Iterable[str | bytes], output: Path | None) -> None:
    """Stream to standard output, or to a file that appears only once it is whole."""
    encoded = (chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)
    if output is None or output == STANDARD:
        for chunk in encoded:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    elif output.exists() and not output.is_file():  # a pipe or a device
        with output.open("wb") as file:
            file.writelines(encoded)
    else:
        with replacing(output) as scratch, open_compressed(scratch, "wb") as file:
            file.writelines(encoded)
