"""What the subcommands share: options, finding inputs, and reporting faults."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..batch.faults import Faults
from ..files import check_local
from ..formats import Format, format_of, read_docs
from ..formats.jsonlines import USUAL_FIELDS, Fields
from ..formats.records import FormatError
from ..formats.streams import STANDARD, name_of, suffix_of

_BOOKKEEPING = ("_temporary", "_delta_log", "_spark_metadata")
"""Folders in which Spark keeps unfinished copies of a table's parts, and its logs."""


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise typer.BadParameter(f"{name!r} is not a text encoding.") from None
    return name


def local_path(name: str) -> Path:
    try:
        return check_local(Path(name))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def output_file(name: str) -> Path:
    """A parser for options, which sees the slash of "new/" before a Path drops it."""
    if name.endswith(("/", os.sep)) or (Path(name) != STANDARD and Path(name).is_dir()):
        raise typer.BadParameter(f"{name} names a folder, and the output is one file. Name that.")
    return local_path(name)


Encoding = Annotated[
    str, typer.Option(help="Encoding of the input. Output is UTF-8.", callback=_known_encoding)
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        help="spaCy pipeline: a name or a folder. Default: a blank one, or en_core_web_sm where a "
        "parser is needed.",
    ),
]


def expand(paths: Iterable[Path], wanted: Callable[[Path], object], faults: Faults) -> list[Path]:
    """The paths, with each folder replaced by its wanted files, at any depth, in order."""
    files = []
    for path in paths:
        if not local_path(str(path)).is_dir():
            files.append(path)
            continue
        visible = (
            p
            for p in path.rglob("*")
            if not any(s.startswith(".") or s in _BOOKKEEPING for s in p.relative_to(path).parts)
        )
        found = sorted(p for p in visible if p.is_file() and wanted(p))
        if not found:
            problem = f"the folder has no files of a known kind; name them, as in {path / '*'}"
            faults(FormatError(name_of(path), None, problem))
        files += found
    return files


def _identity(path: Path, stream: int) -> tuple[int, int] | None:
    """What every spelling of a regular file has in common. "-" is the file behind this stream."""
    try:
        status = os.stat(stream if path == STANDARD else path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def check_output(output: Path | None, inputs: Iterable[Path]) -> None:
    """`inputs` are files, with the folders expanded."""
    if own := _identity(output or STANDARD, 1):
        for path in inputs:
            if _identity(path, 0) == own:
                raise typer.BadParameter(
                    f"the output is also an input, {name_of(path)}. Name another output, outside "
                    "the input's folders, or delete this one if an earlier run wrote it."
                )


def corpus_files(paths: Iterable[Path], form: Format | None, faults: Faults) -> list[Path]:
    return expand(paths, lambda p: format_of(p) and form in (None, format_of(p)), faults)


def read_corpus(
    paths: Iterable[Path],
    form: Format | None,
    encoding: str,
    faults: Faults,
    fields: Fields = USUAL_FIELDS,
) -> Iterator[Doc]:
    """The Docs of corpus files and folders."""
    vocab: Vocab = spacy.blank("en").vocab
    for path in corpus_files(paths, form, faults):
        known = Format.JSONLINES if suffix_of(path) == ".json" else format_of(path)
        if known := form or known:
            yield from read_docs(path, known, vocab, faults, encoding, fields)
        else:
            problem = f"cannot tell its format; give --from {'|'.join(Format)}"
            faults(FormatError(name_of(path), None, problem))
