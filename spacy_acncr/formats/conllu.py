"""CoNLL-U, with coreference in CorefUD's `Entity` attribute."""

import re
from collections.abc import Iterable, Iterator

from .brackets import Brackets, marks
from .records import FormatError, Record, Report

_COMMENT = re.compile(r"#\s*([^=]*?)\s*(?:=\s*(.*?)\s*)?")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")


class _Document:
    def __init__(self, name: str, source: str, report: Report) -> None:
        self.record = Record(name, spaces=[])
        self.brackets = Brackets(source, report)
        self.source = source
        self.report = report
        self.speaker = ""
        self.in_sentence = False
        self.joined = (0, False)
        """The last word of a multiword token, and whether a space follows that token."""

    def end_sentence(self) -> None:
        if self.in_sentence:
            self.speaker, self.in_sentence, self.joined = "", False, (0, False)

    def add(self, columns: list[str], line: int) -> None:
        record, number = self.record, columns[0]
        assert record.spaces is not None
        misc = dict(item.partition("=")[::2] for item in columns[9].strip().split("|"))
        space = misc.get("SpaceAfter") != "No"
        start = len(record.words)
        if not self.in_sentence:
            record.sentence_starts.append(start)
            self.in_sentence = True
        if "-" in number:
            self.joined = (int(number.split("-")[1]), space)
            return
        if "." not in number:
            if int(number) <= self.joined[0]:
                space = int(number) == self.joined[0] and self.joined[1]
            record.words.append(columns[1])
            record.spaces.append(space)
            record.speakers.append(self.speaker)
        entity = misc.get("Entity", "")
        if _BRACKET.sub("", entity):
            self.report(FormatError(self.source, line, f"malformed brackets: Entity={entity}"))
            return
        for opening, closes, closing in _BRACKET.findall(entity):
            name, _, rest = (opening or closing).partition("-")
            # A discontinuous mention, "e5[1/2]" and "e5[2/2]", is read as its first part.
            name = name.partition("[1/")[0]
            if "[" in name:
                continue
            if opening:
                self.brackets.open(name, start, line, rest.partition("-")[0])
            if closes or closing:
                self.brackets.close(name, len(record.words), line)


def read(lines: Iterable[str], source: str, report: Report) -> Iterator[Record]:
    document, named = _Document("", source, report), False
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\r\n")
        if not line.strip():
            document.end_sentence()
        elif comment := _COMMENT.fullmatch(line):
            if comment[1] in ("newdoc", "newdoc id"):
                if named or document.record.words:
                    yield document.brackets.finish(document.record)
                document, named = _Document(comment[2] or "", source, report), True
            elif comment[1] == "speaker":
                document.speaker = comment[2] or ""
        else:
            columns = line.rstrip("\t").split("\t")
            if len(columns) == 10 and columns[1] and re.fullmatch(r"\d+([-.]\d+)?", columns[0]):
                document.add(columns, number)
            else:
                problem = "expected a word's number and 9 more columns, with tabs between them"
                report(FormatError(source, number, problem))
    if named or document.record.words:
        yield document.brackets.finish(document.record)


def write(records: Iterable[Record]) -> Iterator[str]:
    entities = 0  # CorefUD's ids are unique in a file
    for count, record in enumerate(records, 1):
        brackets = marks(record)
        name = " ".join(record.id.split()) or f"doc{count}"
        spaces = record.spaces or [True] * len(record.words)
        lines = [f"# newdoc id = {name}", "# global.Entity = eid"]
        for number, sentence in enumerate(_sentences(record), 1):
            lines.append(f"# sent_id = {name.replace(' ', '_')}-{number}")
            if speaker := " ".join(record.speakers[sentence.start].split()):
                lines.append(f"# speaker = {speaker}")
            text = "".join(record.words[i] + " " * spaces[i] for i in sentence)
            lines.append(f"# text = {text.strip()}")
            for position, i in enumerate(sentence, 1):
                entity = "".join(
                    f"{'(' * opens}e{entities + cluster}{')' * closes}"
                    for cluster, opens, closes in brackets.get(i, ())
                )
                misc = [f"Entity={entity}"] * bool(entity) + ["SpaceAfter=No"] * (not spaces[i])
                columns = [str(position), record.words[i], *"_______", "|".join(misc) or "_"]
                lines.append("\t".join(columns))
            lines.append("")
        entities += len(record.clusters)
        yield "\n".join(lines) + "\n"


def _sentences(record: Record) -> Iterator[range]:
    """In CorefUD a sentence has one speaker, and no mention leaves its sentence."""
    inside = {i for c in record.clusters for start, end in c for i in range(start + 1, end)}
    speakers = record.speakers
    turns = {i for i in range(1, len(speakers)) if speakers[i] != speakers[i - 1]}
    starts = sorted({*record.sentence_starts, *turns} - inside)
    return Record("", record.words, sentence_starts=starts).sentences()
