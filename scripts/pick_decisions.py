"""Find the passages in which the resolver is least sure, and write them as sheets to label.

assets/README.md describes the sheets and their answers.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import spacy
import torch
import typer
from source_texts import SOURCES, Passage, documents, passages

from spacy_acncr.lang.en.lexicon import PRONOUNS
from spacy_acncr.lang.traits import THIRD_PERSON
from spacy_acncr.linking.decoding import link
from spacy_acncr.model.network import Detection, Ranking
from spacy_acncr.pipeline.neural import ActorCriticResolver
from spacy_acncr.text.text import Text

SURE = 0.85
_LIKELY_MENTION = -2.0


def promise(passage: Passage) -> float:
    """How many hard pronouns to expect: those of things, and of people where there are several."""
    counts = Counter(PRONOUNS.get(word) for word in re.findall(r"\w+", passage.text.lower()))
    return counts["it"] + 0.7 * counts["they"] + 0.3 * min(counts["he"] + counts["she"], 8)


def phrases(text: Text, detection: Detection) -> dict[int, tuple[int, int]]:
    """For the head of every noun phrase, the likeliest bounds."""
    found = {chunk.root.i: (chunk.start, chunk.end) for chunk in text.doc.noun_chunks}
    found = {h: bounds for h, bounds in found.items() if not text.doc[h].tag_.startswith("W")}
    found |= {
        i: (i, i + 1) for i, word in enumerate(text.lower) if PRONOUNS.get(word) in THIRD_PERSON
    }
    logits = detection.logits.amax(1)
    for row in logits.argsort().tolist():
        head, (start, end) = text.doc[int(detection.table.heads[row])], detection.bounds[row]
        joined = any(start <= other.i < end for other in head.conjuncts)
        if logits[row] > _LIKELY_MENTION and not joined and not head.tag_.startswith("VB"):
            found[head.i] = int(start), int(end)
    return dict(sorted(found.items()))


def certainties(
    detection: Detection, rankings: list[Ranking], entity: dict[int, int]
) -> dict[tuple[int, ...], float]:
    """For each span, the probability of its likeliest entity, or of having none."""
    heads, found = detection.table.heads, {}
    for ranking in rankings:
        odds = torch.nn.functional.pad(ranking.scores, (1, 0)).softmax(1).tolist()
        rows = zip(ranking.rows, ranking.candidates, odds, strict=True)
        for row, candidates, (none, *rest) in rows:
            mass: Counter[int] = Counter()
            for head, share in zip(heads[candidates].tolist(), rest, strict=True):
                mass[entity.get(head, head)] += share
            found[tuple(detection.bounds[row].tolist())] = max(none, *mass.values())
    return found


@torch.no_grad()
def questions(resolver: ActorCriticResolver, text: Text) -> Iterator[dict[str, Any]]:
    """Every phrase. Third-person pronouns and unsure descriptions are asked about."""
    network, lang = resolver.network, resolver.lang
    detection = network.detect(text, lang)
    text, rankings = detection.text, list(network.rank(detection, lang, None))
    choices = resolver.choices._replace(use_actor=False, threshold=0.5)
    found = link(network, detection, rankings, choices).prediction
    heads = dict(
        zip(map(tuple, detection.bounds.tolist()), detection.table.heads.tolist(), strict=True)
    )
    entity = {heads[m]: -n for n, c in enumerate(found.clusters, 1) for m in c if m in heads}
    certainty = certainties(detection, rankings, entity)
    for head, bounds in phrases(text, detection).items():
        span, token = text.doc[slice(*bounds)], text.doc[head]
        pronoun = PRONOUNS.get(text.lower[head]) in THIRD_PERSON
        definite = len(span) > 1 and span[0].lower_ in ("the", "this", "that", "these", "those")
        hard = (pronoun or definite) and certainty.get(bounds, 1) < SURE
        yield {
            "span": [span.start_char, span.end_char],
            "head_end": token.idx + len(token),
            "asked": pronoun or hard,
            "hard": hard,
        }


def pick(found: Iterable[Passage], pretrained: str) -> Iterator[dict[str, Any]]:
    nlp = spacy.blank("en")
    pipe: Any = nlp.add_pipe("acncr", config={"pretrained": pretrained})
    resolver = pipe.load()
    for passage in found:
        text = resolver.read_text(nlp.make_doc(passage.text), corpus=True)
        if text.joined == passage.text:
            yield passage._asdict() | {"phrases": list(questions(resolver, text))}


def sheet(record: dict[str, Any]) -> str:
    """The text with a number after each head, and a question mark in those that are asked."""
    pieces, done = [], 0
    for number, phrase in enumerate(record["phrases"], 1):
        pieces += [record["text"][done : phrase["head_end"]], f"<{number}{'?' * phrase['asked']}>"]
        done = phrase["head_end"]
    return "".join(pieces) + record["text"][done:]


def write(records: list[dict[str, Any]], output: Path, source: str, size: int) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(records), size):
        part, name = records[first : first + size], f"{source}-{first // size + 1:02}"
        texts = (f"# {number}\n{sheet(record)}\n" for number, record in enumerate(part, 1))
        (output / f"{name}.txt").write_text("".join(texts), encoding="utf-8")
        (output / f"{name}.json").write_text(json.dumps(part), encoding="utf-8")


def main(
    data: Path,
    source: str,
    output: Path,
    read: int = 2000,
    keep: int = 1000,
    size: int = 100,
    pretrained: str = "en-base",
) -> None:
    """Resolve --read passages of SOURCE, and write the --keep hardest in sheets of --size."""
    draw = random.Random(0)
    pool = list(passages(documents(data / SOURCES[source])))
    pool = sorted(pool, key=lambda passage: -min(promise(passage), 5) - draw.random())[:read]
    records = list(pick(pool, pretrained))
    records.sort(key=lambda record: -sum(phrase["hard"] for phrase in record["phrases"]))
    records = draw.sample(records[:keep], min(keep, len(records)))
    write(records, output, source, size)
    asked, hard = (sum(p[key] for r in records for p in r["phrases"]) for key in ("asked", "hard"))
    print(f"{source}: {len(records)} passages, {asked} questions, {hard} of them hard")


if __name__ == "__main__":
    typer.run(main)
