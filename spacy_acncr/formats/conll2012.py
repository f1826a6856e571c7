"""CoNLL-2012, as in OntoNotes, LitBank and WinoBias: the word fourth, the brackets last.

OntoGUM publishes three columns: a number, the word and the brackets.
"""

import re
from collections.abc import Iterable, Iterator

from .brackets import Brackets, marks
from .records import FormatError, Record, Report

_BEGIN = re.compile(r"#\s*begin document\s*(?:\((.*)\)|([^;]*))\s*;?\s*(?:part\s+(\d+))?\s*")
_BRACKET = re.compile(r"(\()?(\d+)(\))?")
_CELL = re.compile(r"(?:\|?(?:\(\d+\)?|\d+\)))+")
_PART = re.compile(r"(.*); part (\d+)")
_ESCAPES = {
    "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}",
    "/.": ".", "/?": "?",
}  # fmt: skip
_EMPTY = ("-", "_", "", "*")
_SPEAKER_COLUMN = 9


def e2e_id(name: str) -> str:
    """The `doc_key` that e2e-coref gives a document of a CoNLL file: its name and part."""
    parted = _PART.fullmatch(name)
    return f"{parted[1]}_{int(parted[2])}" if parted else f"{name}_0"


def unescape(word: str) -> str:
    return _ESCAPES.get(word, word)


def read(lines: Iterable[str], source: str, report: Report) -> Iterator[Record]:
    record, brackets, stray = None, Brackets(source, report), False
    for number, line in enumerate(lines, 1):
        if begin := _BEGIN.fullmatch(line.strip()):
            if record is not None:
                yield brackets.finish(record)
            name, part = (begin[1] or begin[2] or "").strip(), int(begin[3] or 0)
            record = Record(f"{name}; part {part}" if part else name)
            brackets, stray = Brackets(source, report), False
        elif record is None:
            if line.strip() and not line.startswith("#") and not stray:
                report(FormatError(source, number, "expected '#begin document' before this line"))
                stray = True
        elif re.match(r"#\s*end document", line):
            yield brackets.finish(record)
            record = None
        elif not line.strip():
            record.sentence_starts.append(len(record.words))
        elif not line.startswith("#") and (problem := _add(record, brackets, line, number)):
            report(FormatError(source, number, problem))
    if record is not None:
        report(FormatError(source, number, "the file ends before '#end document'"))
        yield brackets.finish(record)


def _add(record: Record, brackets: Brackets, line: str, number: int) -> str | None:
    """Add a word's line to the record, or return what is wrong with it."""
    columns = line.split()
    if len(cells := line.strip().split("\t")) == 3 and cells[1]:
        columns = cells  # there, a word may hold a space
    start = len(record.words)
    if len(columns) == 3 and columns[0].isdigit():
        record.words.append(unescape(columns[1]))
    else:  # files made only for the reference scorer leave the words out
        record.words.append(unescape(columns[3]) if len(columns) > 4 else "_")
    speaker = columns[_SPEAKER_COLUMN] if len(columns) > _SPEAKER_COLUMN + 1 else ""
    record.speakers.append("" if speaker in _EMPTY else speaker)
    cell = columns[-1]  # LitBank leaves the last column empty, after a "_"
    if cell in _EMPTY:
        return None
    if not _CELL.fullmatch(cell):
        return f"malformed brackets: {cell}"
    for opens, name, closes in _BRACKET.findall(cell):
        if opens:
            brackets.open(name, start, number)
        if closes:
            brackets.close(name, start + 1, number)
    return None


def write(records: Iterable[Record]) -> Iterator[str]:
    for count, record in enumerate(records, 1):
        # The reference scorer opens a word's brackets before it closes any.
        brackets = marks(record, shared_edges=False)
        parted = _PART.fullmatch(record.id)
        name, part = (parted[1], int(parted[2])) if parted else (record.id, 0)
        name = " ".join(name.split()) or f"doc{count}"
        lines = [f"#begin document ({name}); part {part:03}"]
        for sentence in record.sentences():
            for position, i in enumerate(sentence):
                cell = "|".join(
                    f"{'(' * opens}{cluster - 1}{')' * closes}"
                    for cluster, _, opens, closes in brackets.get(i, ())
                )
                columns = [name.lstrip("#"), str(part), str(position), record.words[i], *"-----"]
                columns += [record.speakers[i], "*", cell]
                lines.append("\t".join("_".join(column.split()) or "-" for column in columns))
            lines.append("")
        yield "\n".join([*lines, "#end document", ""])
