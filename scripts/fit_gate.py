"""Fit the gate of the rewriter to gold clusters and to the judged edits that are not set aside."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import srsly
import typer
from judged_edits import candidates, judged, pipeline
from scipy.optimize import minimize
from scipy.special import expit
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr import Coref
from spacy_acncr.lang.en.agreement import pronoun_class
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.training.corpus import make_corpus
from spacy_acncr.views.rewriting.gate import WEIGHTS, Evidence

Row = tuple[Evidence, str]
"""The label is one of the judged edits', or "same" where a gold cluster vouches for the meaning."""
_OPEN = (None, "doubtful", "clumsy")
_PENALTY = 1.0


def from_judgments(nlp: Language, data: Path) -> Iterator[Row]:
    for document, labels in judged(data, set_aside=False):
        for edit in candidates(nlp(document.text)):
            if edit.key in labels and edit.proposal.evidence and edit.proposal.veto in _OPEN:
                yield edit.proposal.evidence, labels[edit.key]


def from_gold(doc: Doc, reference: Doc) -> Iterator[Row]:
    """For pronouns. A gold cluster without a noun says nothing; nor does a "he" that is in none."""
    gold: dict[int, set[str]] = {}
    for cluster in read_clusters(reference):
        heads = (doc[a:b].root for a, b in cluster)
        words = {head.lower_ for head in heads if not pronoun_class(head)}
        gold |= {doc[a].idx + len(doc[a]): words for a, b in cluster if b - a == 1}
    mains = {cluster.number: cluster.main.root.lower_ for cluster in Coref(doc).clusters}
    for edit in candidates(doc, gloss=True):
        found, nouns = edit.proposal.evidence or {}, gold.get(edit.start)
        empty = nouns is None and ("it" in found or found.get("speaker"))
        if (nouns or empty) and edit.proposal.veto in _OPEN and "speaker" in found:
            yield found, "same" if mains[edit.proposal.cluster] in (nouns or ()) else "meaning"


def fit(rows: list[tuple[Evidence, bool]]) -> dict[str, float]:
    names = sorted({name for found, _ in rows for name in found})
    x = np.array([[found.get(name, 0.0) for name in names] for found, _ in rows])
    y = np.array([right for _, right in rows], float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = x @ weights
        total = (np.logaddexp(0, odds) - y * odds).sum() + _PENALTY * weights @ weights
        return total, x.T @ (expit(odds) - y) + 2 * _PENALTY * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, best.round(3).tolist(), strict=True))


def fitted(rows: list[Row]) -> dict[str, dict[str, float]]:
    worded = [(found, label == "clumsy") for found, label in rows if label in ("right", "clumsy")]
    return {"meaning": fit([(x, label != "meaning") for x, label in rows]), "clumsy": fit(worded)}


def main(data: Path, dev: Path, output: Path = WEIGHTS, pretrained: str = "en-base") -> None:
    """DATA is the folder of the public corpora, and DEV a corpus that the model did not learn."""
    nlp = pipeline(pretrained)
    rows = list(from_judgments(nlp, data))
    for example in make_corpus(dev, gold_tokens=True)(nlp):
        rows += from_gold(nlp(example.predicted), example.reference)
    srsly.write_json(output, fitted(rows))
    print(f"Wrote {output}, fitted to {len(rows)} edits.")


if __name__ == "__main__":
    typer.run(main)
