"""How often `resolve()` names the right thing, by `min_confidence`.

A rewrite is right if the head of the main mention is, by position or by word, a head of the
pronoun's gold cluster. Recall is over the third-person pronouns whose gold cluster has a noun.
"""

from collections import Counter
from pathlib import Path

import spacy
import typer
from spacy.tokens import Doc, Token

from spacy_acncr import Coref
from spacy_acncr.lang.en.agreement import pronoun_class
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.training.corpus import make_corpus

PRONOUNS = frozenset("he him his she her hers it its they them their theirs".split())
CONFIDENCES = (0.0, 0.7, 0.8, 0.9, 0.95)


def count(doc: Doc, reference: Doc, confidence: float) -> Counter[str]:
    coref, counts = Coref(doc), Counter[str]()
    gold: dict[int, list[Token]] = {}
    for cluster in read_clusters(reference):
        heads = [doc[a:b].root for a, b in cluster if not pronoun_class(doc[a:b].root)]
        gold |= {a: heads for a, b in cluster if b - a == 1 and doc[a].lower_ in PRONOUNS}
    counts["wanted"] = sum(map(bool, gold.values()))
    mains = {cluster.number: cluster.main.root for cluster in coref.clusters}
    pronouns = {token.idx: token for token in doc if token.lower_ in PRONOUNS}
    for edit in coref.edits(min_confidence=confidence):
        if (pronoun := pronouns.get(edit.start)) is None:
            continue
        if heads := gold.get(pronoun.i, []):
            counts["right"] += mains[edit.cluster].lower_ in {head.lower_ for head in heads}
        counts["judged"] += bool(heads) or (pronoun.i not in gold and pronoun.lower_ == "it")
    return counts


def main(corpus: Path, pretrained: str = "en-base") -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("acncr", config={"pretrained": pretrained})
    pairs = [(nlp(eg.predicted), eg.reference) for eg in make_corpus(corpus, gold_tokens=True)(nlp)]
    print("| min_confidence | Rewrites | Right | Recall |")
    for confidence in CONFIDENCES:
        n = sum((count(*pair, confidence) for pair in pairs), Counter[str]())
        right, recall = n["right"] / max(n["judged"], 1), n["right"] / n["wanted"]
        print(f"| {confidence} | {n['judged']} | {100 * right:.0f} | {100 * recall:.0f} |")


if __name__ == "__main__":
    typer.run(main)
