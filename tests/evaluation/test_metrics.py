import json

import pytest
import spacy
from conftest import marked
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example

from spacy_acncr.evaluation.error_analysis import find_errors
from spacy_acncr.evaluation.metrics import compare
from spacy_acncr.evaluation.scorer import count_document, score_examples
from spacy_acncr.formats import Format, read_docs
from spacy_acncr.formats.records import fail
from spacy_acncr.text.clusters import write_clusters

BLANK = spacy.blank("en")


def test_all_cases_of_the_reference_scorer(data):
    folder = data / "scorer-cases"
    cases = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    assert len(cases) == 36
    for case in cases:
        (key,), (response,) = (
            read_docs(folder / case[side], Format.CONLL, BLANK.vocab, fail)
            for side in ("key", "response")
        )
        counts = count_document(key, response)
        for theirs, ours in {
            "muc": "muc",
            "bcub": "b3",
            "ceafm": "ceafm",
            "ceafe": "ceafe",
        }.items():
            found = {"recall": counts[ours].recall, "precision": counts[ours].precision}
            assert found == pytest.approx(case[theirs], abs=1e-5), (case["response"], ours)


def test_a_worked_example():
    counts = compare(["abc", "defg"], ["ab", "cd", "fghi"])
    assert {name: (c.recall, c.precision) for name, c in counts.items()} == {
        "muc": pytest.approx((2 / 5, 2 / 5)),
        "b3": pytest.approx((35 / 12 / 7, 4 / 8)),
        "ceafe": pytest.approx((1.3 / 2, 1.3 / 3)),
        "ceafm": pytest.approx((4 / 7, 4 / 8)),
        "lea": pytest.approx(((1 + 4 / 6) / 7, (2 + 4 / 6) / 8)),
        "mention": pytest.approx((6 / 7, 6 / 8)),
    }


PARTITIONS = st.dictionaries(st.integers(0, 12), st.integers(0, 4)).map(
    lambda labels: [[m for m in labels if labels[m] == n] for n in set(labels.values())]
)


@given(PARTITIONS, PARTITIONS)
def test_swapping_the_sides_swaps_precision_and_recall(a, b):
    forward, backward = compare(a, b), compare(b, a)
    for name, counts in forward.items():
        assert counts.recall == pytest.approx(backward[name].precision)
        assert 0 <= counts.f1 <= 1 + 1e-9
    assert all(c.f1 == pytest.approx(1) for c in compare(a, a).values() if c.key)


def test_the_neutral_measures():
    key = marked(
        BLANK, "[A cat]1 saw [a box]2 . [It]1 liked [it]2 , [its]2 lid and [that]3 , [it]3"
    )
    response = marked(BLANK, "[A cat]1 saw a box . [It]1 liked [it]1 , its lid and [that]3 , [it]3")
    counts = count_document(key, response)
    assert (counts["it"].precision, counts["it"].recall) == pytest.approx((1 / 2, 1 / 3))
    neutral = counts["neutral_b3"]
    assert (neutral.precision, neutral.recall) == pytest.approx((3 / 5, 4 / 7))


def test_scores_ignore_tokenisation_and_whitespace():
    reference = marked(BLANK, "[Mary-Ann]1 lost [her]1 [keys]2")
    predicted = Doc(BLANK.vocab, words=["Mary-Ann", "\n", "lost", "her", "keys"])
    write_clusters(predicted, [[(0, 1), (3, 4)]])
    examples = [Example(predicted, reference)]
    assert score_examples(examples)["coref_mention_r"] == pytest.approx(2 / 3)
    scores = score_examples(examples, singletons=False)
    assert scores["coref_f"] == scores["spans_sc_per_type"]["CoNLL"]["f"] == 1
    assert score_examples([Example(predicted, BLANK(predicted.text))])["coref_f"] is None


CLUSTERINGS = st.dictionaries(st.integers(0, 12), st.integers(0, 3)).map(
    lambda owner: [
        [(2 * i, 2 * i + 1) for i in owner if owner[i] == n] for n in set(owner.values())
    ]
)


@given(CLUSTERINGS, CLUSTERINGS)
def test_errors_are_found_exactly_when_the_clusters_differ(key, response):
    same = set(map(frozenset, key)) == set(map(frozenset, response))
    errors = list(find_errors(key, response))
    assert (errors == []) == same
    assert len({mention for _, mention in errors}) == len(errors)


def test_a_mention_taken_from_its_cluster_into_another_is_a_wrong_link():
    a, b, c, d, e = ((i, i + 1) for i in range(0, 10, 2))
    errors = find_errors([[a, c, e], [b, d]], [[a, (20, 21)], [b, c, d]])
    assert list(errors) == [("missed", e), ("extra", (20, 21)), ("wrong link", c)]
