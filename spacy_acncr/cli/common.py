"""What the subcommands share: options, finding inputs, and reporting faults."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import spacy
import typer
from spacy.tokens import Doc
from spacy.vocab import Vocab
from tqdm import tqdm

from ..formats import Format, format_of, read_docs
from ..formats.records import FormatError
from ..formats.streams import name_of

Item = TypeVar("Item")


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise typer.BadParameter(f"{name!r} is not a text encoding.") from None
    return name


Encoding = Annotated[
    str, typer.Option(help="Encoding of the input. Output is UTF-8.", callback=_known_encoding)
]
Model = Annotated[str, typer.Option("--model", "-m", help="spaCy pipeline: a name or a folder.")]


class Faults:
    """Prints each fault in the input, and turns them into the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: FormatError | str) -> None:
        self.count += 1
        tqdm.write(f"acncr: {error}", file=sys.stderr)

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(1)

    def guard(self, items: Iterable[Item]) -> Iterator[Item]:
        """If all of the input was bad, stop before an output file is replaced by nothing."""
        empty = True
        for item in items:
            empty = False
            yield item
        if empty:
            self.exit_if_any()


def expand(paths: Iterable[Path], wanted: Callable[[Path], object], faults: Faults) -> list[Path]:
    """The paths, with each folder replaced by its wanted files, at any depth, in order."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        visible = (
            p
            for p in path.rglob("*")
            if not any(s.startswith(".") for s in p.relative_to(path).parts)
        )
        found = sorted(p for p in visible if p.is_file() and wanted(p))
        if not found:
            faults(FormatError(name_of(path), None, "the folder has no files of a known kind"))
        files += found
    return files


def read_corpus(
    paths: Iterable[Path], form: Format | None, encoding: str, faults: Faults, option: str
) -> Iterator[Doc]:
    """The Docs of corpus files and folders. `option` is the flag that names their format."""
    vocab: Vocab = spacy.blank("en").vocab
    for path in expand(paths, lambda p: format_of(p) and form in (None, format_of(p)), faults):
        if known := form or format_of(path):
            yield from read_docs(path, known, vocab, faults, encoding)
        else:
            faults(FormatError(name_of(path), None, f"cannot tell its format; give {option}"))
