"""Possible edits of real documents, written out to be judged, and the judgments read back in.

The file of judgments quotes nothing: it has checksums of the documents and of the words to write.
"""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import spacy
import srsly
import typer
from source_texts import checksum, documents, licences, readmes
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr import Coref
from spacy_acncr.views.rewriting.edits import Options
from spacy_acncr.views.rewriting.proposals import Proposal

JUDGMENTS = Path(__file__).parent.parent / "assets" / "judged-edits" / "judgments.jsonl"
LABELS = {"R": "right", "M": "meaning", "C": "clumsy"}
_SAMPLES = {
    "wikipedia": (170, 2200),
    "news": (170, 2200),
    "novels": (30, 1800),
    "readmes": (400, 5000),
    "licences": (60, 9000),
    "chats": (30, 1500),
}
"""The number of documents of each kind, and the most characters of each."""
_CHUNK = 400

app = typer.Typer()


class Document(NamedTuple):
    kind: str
    text: str

    @property
    def set_aside(self) -> bool:
        """A third are never trained or tuned on."""
        return int(checksum(self.text), 16) % 3 == 0


class Candidate(NamedTuple):
    start: int
    end: int
    text: str
    proposal: Proposal

    @property
    def key(self) -> str:
        return f"{self.start} {self.end} {checksum(self.text)[:6]}"


def _chats(path: Path) -> Iterator[str]:
    for _, turns in groupby(json.loads(path.read_bytes()), lambda turn: turn["QuAC_dialog_id"]):
        *_, last = turns
        said = [*last["History"][2:], last["Question"]]
        said[0] = f"Tell me about {last['History'][0]}. {said[0]}"
        yield "\n".join(f"{('User', 'Assistant')[i % 2]}: {text}" for i, text in enumerate(said))


def sampled(data: Path) -> Iterator[Document]:
    novel = (data / "novels/1342_pride_and_prejudice.txt").read_text(encoding="utf-8-sig")
    texts = {
        "wikipedia": documents(data / "wikipedia/part-1.txt.bz2"),
        "news": documents(data / "tne/dev.jsonl.gz"),
        "novels": re.split(r"\n\s*Chapter \d+\s*\n", novel)[5:],
        "readmes": readmes(),
        "licences": licences(),
        "chats": list(_chats(data / "follow-ups/canard/dev.json")),
    }
    for kind, (count, size) in _SAMPLES.items():
        for text in sorted(texts[kind], key=checksum)[:count]:
            yield Document(
                kind, text if len(text) <= size else text[: text.rfind(". ", 0, size) + 1]
            )


def candidates(doc: Doc, *, gloss: bool = False) -> list[Candidate]:
    """Every edit of a pronoun or a description that could be made, with the gate open."""
    coref = Coref(doc)
    rewriter = coref._rewriter(Options(nouns=True, parts=False, gloss=gloss, min_confidence=0), ())
    proposals = rewriter.proposals(coref._text.doc[:])
    return [Candidate(*coref._page.written(*p.changes[0]), p) for p in proposals]


def pipeline(pretrained: str) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("acncr", config={"pretrained": pretrained})
    return nlp


def judged(data: Path, *, set_aside: bool) -> Iterator[tuple[Document, dict[str, str]]]:
    """Each document that is at hand, with its labels by `Candidate.key`."""
    labels = {row["document"]: row["edits"] for row in srsly.read_jsonl(JUDGMENTS)}
    for document in sampled(data):
        if document.set_aside == set_aside and (own := labels.pop(checksum(document.text), None)):
            yield document, own


def _wanted(candidate: Candidate, draw: random.Random) -> bool:
    """Every pronoun, every description that `chunk` may replace, and a sample of other nouns."""
    found = candidate.proposal.evidence or {}
    if "noun" not in found and "name" not in found:
        return True
    in_chunks = "noun" in found and found["noun has a name"]
    return bool(in_chunks) or draw.random() < 0.12


@app.command()
def sheets(data: Path, folder: Path, count: int = 8, pretrained: str = "en-base") -> None:
    """Write the edits that have no label yet to COUNT sheets in FOLDER."""
    nlp, draw, pages, keys = pipeline(pretrained), random.Random(0), [""] * count, []
    known = {row["document"]: row["edits"] for row in srsly.read_jsonl(JUDGMENTS)}
    for kind, text in sampled(data):
        page, done, name = "", 0, checksum(text)
        for edit in candidates(nlp(text)):
            if _wanted(edit, draw) and edit.start >= done and edit.key not in known.get(name, ()):
                keys.append((kind, name, edit.key))
                old = text[edit.start : edit.end]
                page += f"{text[done : edit.start]}⟦{len(keys)}: {old} → {edit.text}⟧"
                done = edit.end
        if page:
            shortest = pages.index(min(pages, key=len))
            pages[shortest] += f"=== {kind} ===\n{page}{text[done : done + 200]}\n\n"
    folder.mkdir(parents=True, exist_ok=True)
    srsly.write_json(folder / "keys.json", keys)
    for number, page in enumerate(pages, 1):
        (folder / f"sheet-{number}.txt").write_text(page, encoding="utf-8")


@app.command()
def collect(folder: Path) -> None:
    """Add the labels in FOLDER's answers-*.txt, such as "12R 13M", to the judgments."""
    keys = srsly.read_json(folder / "keys.json")
    rows = {row["document"]: row for row in srsly.read_jsonl(JUDGMENTS)}
    for path in sorted(folder.glob("answers-*.txt")):
        for number, label in re.findall(r"(\d+)([RMC])", path.read_text(encoding="utf-8-sig")):
            kind, name, key = keys[int(number) - 1]
            row = rows.setdefault(name, {"kind": kind, "document": name, "edits": {}})
            row["edits"][key] = LABELS[label]
    srsly.write_jsonl(JUDGMENTS, sorted(rows.values(), key=lambda r: (r["kind"], r["document"])))


def tally(doc: Doc, labels: dict[str, str]) -> Iterator[tuple[str, str, float]]:
    """For each edit that is made: the call, its label and its confidence. Verbs have no label."""
    coref, keys = Coref(doc), {edit.start: edit.key for edit in candidates(doc)}
    chunks = (edit for cut in coref._cut_up(_CHUNK) for edit in coref.chunk(cut).edits)
    for call, edits in (("resolve()", coref.edits()), ("chunk()", chunks)):
        for edit in (edit for edit in edits if edit.start in keys):
            yield call, labels.get(keys[edit.start], "unjudged"), edit.confidence


@app.command()
def audit(data: Path, pretrained: str = "en-base") -> None:
    """Print how the default edits of the documents that are set aside were judged."""
    nlp, groups = pipeline(pretrained), defaultdict[str, list[tuple[str, float]]](list)
    for document, labels in judged(data, set_aside=True):
        for call, label, confidence in tally(nlp(document.text), labels):
            least = max(edge for edge in (0, 0.8, 0.9, 0.95) if edge <= confidence)
            for group in (call, f"{call} {document.kind}", f"{call} from {least}"):
                groups[group].append((label, confidence))
    print("| Of | Edits | Change the meaning | Clumsy | Unjudged | Mean confidence |")
    for group, found in sorted(groups.items()):
        counts = Counter(label for label, _ in found)
        shares = (f"{counts[own] / len(found):.1%}" for own in ("meaning", "clumsy", "unjudged"))
        sureness = fmean(confidence for _, confidence in found)
        print(f"| {group} | {len(found)} | {' | '.join(shares)} | {sureness:.2f} |")


if __name__ == "__main__":
    app()
