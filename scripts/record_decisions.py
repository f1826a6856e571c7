"""Turn the answers to the sheets of pick_decisions.py into offsets, without their text."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import typer
from source_texts import Passage

from spacy_acncr.files import replacing

_KINDS = ("none", "event", "skip")


def decisions(record: dict[str, Any], answer: str) -> dict[str, Any]:
    """A question that the answer leaves out, or puts in two groups, is not decided."""
    spans = {str(number): p["span"] for number, p in enumerate(record["phrases"], 1)}
    groups = [words for group in answer.split(";") if (words := group.split())]
    named = [word for group in groups for word in group if word not in _KINDS]
    if unknown := {number for word in named for number in word.split("+")} - spans.keys():
        raise ValueError(f"there is no phrase {min(unknown)}")
    twice = {word for word in named if named.count(word) > 1}
    found: dict[str, list] = {"entities": [], "linked": [], "none": [], "event": []}
    for group in groups:
        kind = group[0] if group[0] in _KINDS else "linked"
        words = [word for word in group if word not in _KINDS]
        if kind == "skip" or twice.intersection(words):
            continue
        asked = [spans[w] for w in words if w in spans and record["phrases"][int(w) - 1]["asked"]]
        found["none" if kind == "linked" and len(words) == 1 else kind] += asked
        if kind == "linked" and len(words) > 1 and asked:
            ends = ([i for number in word.split("+") for i in spans[number]] for word in words)
            found["entities"].append(sorted([min(own), max(own)] for own in ends))
    passage = Passage(record["document"], record["start"], record["text"])
    place = {"document": passage.document, "start": passage.start, "length": len(passage.text)}
    return place | {"sha256": passage.checksum} | {k: sorted(v) for k, v in found.items()}


def read_sheet(answers: Path) -> list[dict[str, Any]]:
    records, found = json.loads(answers.with_suffix(".json").read_bytes()), []
    for place, line in enumerate(answers.read_text(encoding="utf-8-sig").split("\n"), 1):
        number, _, answer = line.strip().partition(":")
        try:
            if number and not (number.isdigit() and 0 < int(number) <= len(records)):
                raise ValueError(f"there is no passage {number}")
            found += [decisions(records[int(number) - 1], answer)] if number else []
        except ValueError as error:
            print(f"{answers}, line {place} is left out: {error}.", file=sys.stderr)
    return found


def main(sheets: Path, output: Path) -> None:
    """For the files SOURCE-N.answers in SHEETS, write OUTPUT/SOURCE.jsonl."""
    sources = defaultdict[str, list[dict[str, Any]]](list)
    for answers in sorted(sheets.glob("*.answers")):
        sources[answers.stem.rpartition("-")[0]] += read_sheet(answers)
    for source, rows in sources.items():
        rows.sort(key=lambda row: (row["document"], row["start"]))
        with replacing(output / f"{source}.jsonl") as scratch:
            lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
            scratch.write_text("".join(lines), encoding="utf-8")
        counts = {kind: sum(len(row[kind]) for row in rows) for kind in ("linked", "none", "event")}
        print(f"{source}: {len(rows)} passages, {counts}")


if __name__ == "__main__":
    typer.run(main)
