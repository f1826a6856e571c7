"""The registered scorer."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ..text.alignment import Characters, Extent
from ..text.clusters import DEFAULT_PREFIX, gold_prefix, read_clusters
from .metrics import Counts, add_up, compare, compare_neutral, conll

TITLES = {
    "muc": "MUC",
    "b3": "B3",
    "ceafe": "CEAFe",
    "lea": "LEA",
    "mention": "Mentions",
    "it": "it/its",
    "neutral_b3": "Neutral B3",
}
_MEASURES = {"p": "precision", "r": "recall", "f": "f1"}


def count_document(
    key: Doc, response: Doc, prefix: str = DEFAULT_PREFIX, *, singletons: bool = True
) -> dict[str, Counts]:
    keys, responses, words = locate(key, response, prefix, singletons=singletons)
    return compare(keys, responses) | compare_neutral(keys, responses, words)


def locate(
    key: Doc, response: Doc, prefix: str = DEFAULT_PREFIX, *, singletons: bool = True
) -> tuple[list[list[Extent]], list[list[Extent]], dict[Extent, str]]:
    """The clusters of both sides, and each mention's lower-case text.

    Mentions are compared by their characters, so the tokens may differ. If the texts
    differ, they are compared by token position, as in the reference scorer.
    """
    theirs, ours = Characters(key), Characters(response)
    if ours.text != theirs.text and len(response) <= len(key):
        ours = theirs

    def located(doc: Doc, prefix: str, characters: Characters) -> list[list[Extent]]:
        clusters = (c for c in read_clusters(doc, prefix) if singletons or len(set(c)) > 1)
        return [list(map(characters.offsets, cluster)) for cluster in clusters]

    keys = located(key, gold_prefix(key, prefix), theirs)
    responses = located(response, prefix, ours)
    words = {(a, b): theirs.text[a:b].lower() for cluster in keys + responses for a, b in cluster}
    return keys, responses, words


def report(totals: dict[str, Counts]) -> dict[str, dict[str, float]]:
    """Precision, recall and F1 of each metric, by its title."""
    rows = {
        title: {letter: getattr(totals[name], measure) for letter, measure in _MEASURES.items()}
        for name, title in TITLES.items()
    }
    mean = {letter: conll(totals, measure) for letter, measure in _MEASURES.items()}
    return dict([*list(rows.items())[:3], ("CoNLL", mean), *list(rows.items())[3:]])


def score_examples(
    examples: Iterable[Example],
    *,
    spans_prefix: str = DEFAULT_PREFIX,
    table_key: str | None = "sc",
    singletons: bool = True,
    **_: Any,
) -> dict[str, Any]:
    totals = add_up(
        count_document(eg.reference, eg.predicted, spans_prefix, singletons=singletons)
        for eg in examples
    )
    if not totals or not totals["mention"].key:
        return {f"coref_{letter}": None for letter in _MEASURES}
    rows = report(totals)
    scores: dict[str, Any] = {f"coref_{letter}": value for letter, value in rows["CoNLL"].items()}
    for name, title in TITLES.items():
        scores |= {f"coref_{name}_{letter}": value for letter, value in rows[title].items()}
    if table_key:
        # The only table that `spacy evaluate` prints for a component it does not know.
        scores[f"spans_{table_key}_per_type"] = rows
    return scores


@registry.scorers("acncr.Scorer.v1")
def make_scorer(
    table_key: str | None = "sc", singletons: bool = True
) -> Callable[..., dict[str, Any]]:
    return partial(score_examples, table_key=table_key, singletons=singletons)


def format_table(rows: dict[str, dict[str, float]]) -> str:
    lines = [f"{'':<10}{'P':>8}{'R':>8}{'F1':>8}"]
    for title, row in rows.items():
        lines.append(f"{title:<10}" + "".join(f"{100 * value:8.2f}" for value in row.values()))
    return "\n".join(lines)
