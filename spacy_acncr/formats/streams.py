"""Text in and bytes out, for files and the standard streams."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from smart_open import open as open_compressed

from ..files import replacing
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
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Line ends are kept as they are. Check what is read with `encoding_fault`."""
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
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
    except (OSError, EOFError) as error:
        raise FormatError(
            name_of(path), None, getattr(error, "strerror", None) or str(error)
        ) from error


def encoding_fault(text: str, source: str, encoding: str, line: int = 1) -> FormatError | None:
    bad = _UNDECODED.search(text)
    return (
        _wrong_encoding(source, line + text.count("\n", 0, bad.start()), encoding) if bad else None
    )


def _wrong_encoding(source: str, line: int | None, encoding: str) -> FormatError:
    problem = f"not {encoding} text; name its encoding with --encoding, such as cp1252 or utf-16"
    return FormatError(source, line, problem)


def read_lines(path: Path, encoding: str, report: Report | None = None) -> Iterator[str]:
    """A line that cannot be decoded ends the file, or with `report` is reported and blanked."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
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
