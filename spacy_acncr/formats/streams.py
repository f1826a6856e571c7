"""Text in and bytes out, for files and the standard streams."""

import codecs
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from smart_open import open as open_compressed

from ..files import replacing
from .foreign_files import foreign_kind
from .records import FormatError, Report

STANDARD = Path("-")
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def name_of(path: Path) -> str:
    """A path as text, even if its bytes are in no encoding."""
    return "<stdin>" if path == STANDARD else str(path).encode("utf-8", "replace").decode()


def suffix_of(path: Path) -> str:
    """The ending that tells the format: ".txt" for "a.txt.gz"."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name)).suffix.lower()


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
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise FormatError(name_of(path), None, f"damaged compressed data: {error}") from error
    except (OSError, ImportError) as error:
        problem = getattr(error, "strerror", None) or str(error)
        raise FormatError(name_of(path), None, problem) from error


def refuse_foreign(path: Path, start: str) -> None:
    if kind := foreign_kind(suffix_of(path), start[:1000]):
        problem = f"this is {kind}, not plain text; save its text as .txt, .md, .csv or .jsonl"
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


def read_whole(path: Path, encoding: str, limit: int = -1, *, keep_bom: bool = False) -> str:
    with open_text(path, encoding, keep_bom=keep_bom) as file:
        text = file.read(limit)
    refuse_foreign(path, text)
    if fault := encoding_fault(text, name_of(path), encoding):
        raise fault
    return text


def read_lines(path: Path, encoding: str, report: Report | None = None) -> Iterator[str]:
    """A line that cannot be decoded ends the file, or with `report` is reported and blanked."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if number == 1:
                refuse_foreign(path, line)
            fault = encoding_fault(line, name_of(path), encoding, number)
            if fault and (report is None or "\0" in line):
                raise fault
            if fault and report:
                report(fault)
            yield "\n" if fault else line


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
