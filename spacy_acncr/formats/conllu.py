"""CoNLL-U, with coreference in CorefUD's `Entity` attribute."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .brackets import Brackets, Mark, marks
from .records import FormatError, Record, Report

_COMMENT = re.compile(r"#\s*([^=]*?)\s*(?:=\s*(.*?)\s*)?")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_FIELDS = "eid-etype-head-other"
_SYNONYMS = {"GRP": "eid", "entity": "etype"}


class _Multiword(NamedTuple):
    start: int = 0
    """Its first word in the document."""
    last: int = 0
    """The number of its last word in the sentence."""
    form: str = ""
    space: bool = False


class _Document:
    def __init__(self, name: str, source: str, report: Report) -> None:
        self.record = Record(name, spaces=[])
        self.brackets = Brackets(source, report)
        self.source = source
        self.report = report
        self.speaker = ""
        self.in_sentence = False
        self.joined = _Multiword()
        self.nodes: list[int] = []
        """The word of each node. An empty node has that before it."""
        self.governors: list[int | None] = []

    def end_sentence(self) -> None:
        if self.in_sentence:
            self.speaker, self.in_sentence, self.joined = "", False, _Multiword()

    def finish(self) -> Record:
        """A mention's head is the one that the file names, or else the top of its subtree."""
        record = self.brackets.finish(self.record)
        named, record.heads = record.heads, {}
        for start, end in (mention for cluster in record.clusters for mention in cluster):
            if 0 <= (node := named.get((start, end), -1)) < len(self.nodes):
                record.heads[start, end] = min(max(self.nodes[node], start), end - 1)
                continue
            above = enumerate(self.governors[start:end], start)
            tops = [i for i, head in above if head is not None and not start <= head < end]
            if tops:
                worded = (i for i in tops if any(map(str.isalnum, record.words[i])))
                record.heads[start, end] = next(worded, tops[0])
        return record

    def add(self, columns: list[str], line: int, fields: list[str]) -> None:
        record, number = self.record, columns[0]
        assert record.spaces is not None
        misc = dict(item.partition("=")[::2] for item in columns[9].strip().split("|"))
        space = misc.get("SpaceAfter") != "No"
        start = len(record.words)
        if not self.in_sentence:
            record.sentence_starts.append(start)
            self.in_sentence = True
        if "-" in number:
            self.joined = _Multiword(start, int(number.split("-")[1]), columns[1], space)
            return
        if "." not in number:
            record.words.append(columns[1])
            record.spaces.append(space)
            if int(number) == (joined := self.joined).last:
                # "do" and "n't" spell their token. "de" and "el" must not become "deel".
                apart = "".join(record.words[joined.start :]) != joined.form
                record.spaces[joined.start :] = [apart] * (start - joined.start) + [joined.space]
            record.speakers.append(self.speaker)
            head = columns[6]
            self.governors.append(start + int(head) - int(number) if head.isdecimal() else None)
        self.nodes.append(len(record.words) - 1)
        entity = misc.get("Entity", "")
        if _BRACKET.sub("", entity):
            self.report(FormatError(self.source, line, f"malformed brackets: Entity={entity}"))
            return
        for opening, closes, closing in _BRACKET.findall(entity):
            values = (opening or closing).split("-")
            named = dict(zip(fields, values, strict=False))
            name = named.get("eid", values[0])  # a closing bracket may hold the id alone
            # A discontinuous mention, "e5[1/2]" and "e5[2/2]", is read as its first part.
            name, parted, _ = name.partition("[1/")
            if "[" in name:
                continue
            if opening:
                place = named.get("head", "")
                node = len(self.nodes) + int(place) - 2 if place.isdecimal() else None
                self.brackets.open(name, start, line, named.get("etype", ""), node)
            if closes or closing:
                self.brackets.close(name, len(record.words), line, whole=not parted)


def read(lines: Iterable[str], source: str, report: Report) -> Iterator[Record]:
    document, named = _Document("", source, report), False
    fields = ["eid", "etype"]
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\r\n")
        if not line.strip():
            document.end_sentence()
        elif comment := _COMMENT.fullmatch(line):
            if comment[1] in ("newdoc", "newdoc id"):
                if named or document.record.words:
                    yield document.finish()
                document, named = _Document(comment[2] or "", source, report), True
            elif comment[1] == "global.Entity":
                fields = [_SYNONYMS.get(name, name) for name in (comment[2] or "").split("-")]
            elif comment[1] == "speaker":
                document.speaker = comment[2] or ""
        else:
            columns = line.rstrip("\t").split("\t")
            if len(columns) == 10 and columns[1] and re.fullmatch(r"\d+([-.]\d+)?", columns[0]):
                document.add(columns, number, fields)
            else:
                problem = "expected a word's number and 9 more columns, with tabs between them"
                report(FormatError(source, number, problem))
    if named or document.record.words:
        yield document.finish()


def write(records: Iterable[Record]) -> Iterator[str]:
    entities = 0  # CorefUD's ids are unique in a file
    sentences: Counter[str] = Counter()
    for count, record in enumerate(records, 1):
        brackets = marks(record, shared_edges=True)
        name = " ".join(record.id.split()) or f"doc{count}"
        spaces = record.spaces or [True] * len(record.words)
        lines = [f"# newdoc id = {name}", f"# global.Entity = {_FIELDS}"]
        stem = re.sub("[ /]", "_", name)  # a slash would name a parallel tree
        for sentence in _sentences(record):
            sentences[stem] += 1
            lines.append(f"# sent_id = {stem}-{sentences[stem]}")
            if speaker := " ".join(record.speakers[sentence.start].split()):
                lines.append(f"# speaker = {speaker}")
            text = "".join(record.words[i] + " " * spaces[i] for i in sentence)
            lines.append(f"# text = {text.strip()}")
            for position, i in enumerate(sentence, 1):
                entity = "".join(_bracket(record, mark, entities) for mark in brackets.get(i, ()))
                misc = [f"Entity={entity}"] * bool(entity) + ["SpaceAfter=No"] * (not spaces[i])
                # Every sentence must have a tree, and this one says nothing.
                arc = ["1", "dep"] if position > 1 else ["0", "root"]
                columns = [
                    str(position),
                    record.words[i],
                    *"_X__",
                    *arc,
                    "_",
                    "|".join(misc) or "_",
                ]
                lines.append("\t".join(columns))
            lines.append("")
        entities += len(record.clusters)
        yield "\n".join(lines) + "\n"


def _bracket(record: Record, mark: Mark, entities: int) -> str:
    name, (start, end) = f"e{entities + mark.cluster}", mark.mention
    if mark.opens:
        kind = re.sub(r"\W", "_", record.types.get(mark.mention, ""))
        name = f"({name}-{kind}-{record.heads.get(mark.mention, end - 1) - start + 1}"
    return name + ")" * mark.closes


def _sentences(record: Record) -> Iterator[range]:
    """In CorefUD a sentence has one speaker, and no mention leaves its sentence."""
    inside = {i for c in record.clusters for start, end in c for i in range(start + 1, end)}
    speakers = record.speakers
    turns = {i for i in range(1, len(speakers)) if speakers[i] != speakers[i - 1]}
    starts = sorted({*record.sentence_starts, *turns} - inside)
    return Record("", record.words, sentence_starts=starts).sentences()
