"""Speakers and characters in the whole novels of PDNC, which are for measuring only."""

import csv
import re
from ast import literal_eval
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import typer
from spacy.tokens import Doc

from spacy_acncr import Coref
from spacy_acncr.batch.jobs import Job

MEASURES = ('first "I" in its speaker\'s cluster', "quotation's speaker", "names in their cluster")


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def named(doc: Doc, characters: list[dict[str, str]]) -> Iterator[tuple[str, int]]:
    """Each use of an alias that is a name of one character only, with its last token."""
    owners = defaultdict(set)
    for row in characters:
        for alias in {*literal_eval(row["Aliases"]), row["Main Name"]}:
            if not re.match(r"(The|An?|Another|Unknown)\b|_", alias):
                owners[alias].add(row["Main Name"])
    forms = (re.escape(a).replace(r"\ ", r"\s+") for a in sorted(owners, key=len, reverse=True))
    for match in re.finditer(rf"\b({'|'.join(forms)})\b", doc.text):
        span = doc.char_span(*match.span(), alignment_mode="expand")
        if span and len(people := owners[" ".join(match[0].split())]) == 1:
            yield next(iter(people)), span[-1].i


def measure(folder: Path, job: Job) -> list[list[bool]]:
    """A cluster is named after the character whose names it holds most often."""
    doc = job.process((folder / "novel_text.txt").read_text("utf-8"))
    coref, characters = Coref(doc), rows(folder / "character_info.csv")
    names = [(who, coref.cluster_of(doc[i])) for who, i in named(doc, characters)]
    pairs = Counter((who, cluster) for who, cluster in names if cluster).most_common()[::-1]
    called = {cluster: who for (who, cluster), _ in pairs}
    homes = {who: cluster for (who, cluster), _ in pairs if called[cluster] == who}
    said = {
        i: quote.speaker
        for quote in coref.quotes[::-1]
        for i in range(quote.span.start, quote.span.end)
    }
    firsts, speakers = [], []
    for row in rows(folder / "quotation_info.csv"):
        spans = (
            doc.char_span(a, b, alignment_mode="expand")
            for a, b in literal_eval(row["quoteByteSpans"])
        )
        tokens = [token for span in spans if span for token in span]
        if tokens and any(who == row["speaker"] for who in homes.keys() | dict(names).keys()):
            speaker = said.get(tokens[0].i)
            cluster = coref.cluster_of(speaker) if speaker else None
            speakers.append(cluster is not None and called.get(cluster) == row["speaker"])
            if first := next((token for token in tokens if token.text == "I"), None):
                cluster = coref.cluster_of(first)
                firsts.append(cluster is not None and called.get(cluster) == row["speaker"])
    return [firsts, speakers, [c is not None and c == homes.get(who) for who, c in names]]


def main(data: Path, pretrained: str = "en-base") -> None:
    """Only quotations by characters who have a name count."""
    job, totals = Job(pretrained=pretrained), list[list[bool]]([[], [], []])
    print("| Novel |", " | ".join(MEASURES), "|")
    for folder in sorted(path.parent for path in data.glob("pdnc/*/novel_text.txt")):
        results = measure(folder, job)
        totals = [old + new for old, new in zip(totals, results, strict=True)]
        print(
            f"| {folder.name} |",
            " | ".join(f"{mean(r):.1%} of {len(r)}" for r in results),
            "|",
            flush=True,
        )
    print("| Both |", " | ".join(f"{mean(r):.1%}" for r in totals), "|")


if __name__ == "__main__":
    typer.run(main)
