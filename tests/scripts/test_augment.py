"""The changed copies of training documents."""

import random

import pytest
import spacy
from augment import _STEREOTYPES, Augmenter
from conftest import marked, texts
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.lang.en.english import English
from spacy_acncr.training.excerpts import edited, excerpt, excerpts

tokenize = spacy.blank("en").make_doc


@pytest.fixture(scope="module")
def augmenter(parser):
    names = [marked(tokenize, "[Omar]1 said that [he]1 saw [Ines Dias]2 and [her]2 dog.")]
    return Augmenter(names, parser, English.load().lexicon, seed=0)


def test_genders_are_swapped_with_their_names_and_nouns(augmenter):
    doc = marked(
        tokenize, "[Anna Berg]1 met [[her]1 brother]2. [He]2 gave [her]1 a book of [his]2."
    )
    swapped = augmenter.rename(doc, swap_genders=True)
    assert swapped.text == "Omar Berg met his sister. She gave him a book of hers."
    assert texts(swapped) == [["Omar Berg", "his", "him"], ["his sister", "She", "hers"]]
    assert augmenter.rename(doc, swap_genders=False).text == doc.text.replace("Anna", "Ines")


def test_names_become_roles_only_where_a_role_fits(augmenter):
    doc = augmenter.with_roles(marked(tokenize, "[Anna Berg]1 paid [Tom]2 as [she]1 had said."))
    (first, pronoun), (second,) = texts(doc)
    assert doc.text == f"{first} paid {second} as {pronoun} had said."
    assert (first[:4], second[:4]) == ("The ", "the ")
    assert augmenter.with_roles(marked(tokenize, "Our coach [Anna]1 lost [her]1 hat.")) is None


@pytest.mark.parametrize(("pronoun", "other"), [("she", "he"), ("he", "she")])
def test_roles_mostly_go_against_the_stereotype(augmenter, pronoun, other):
    doc = marked(tokenize, f"[Tom]1 paid [Kim]2 as [{pronoun}]2 had asked.")
    pairs = [[c[0].split()[1] for c in texts(augmenter.with_roles(doc))] for _ in range(100)]
    against = [meant in _STEREOTYPES[other] for _, meant in pairs]
    assert 65 < sum(against) < 95
    assert [rival in _STEREOTYPES[pronoun] for rival, _ in pairs] == against


def test_a_thing_just_mentioned_becomes_it(augmenter):
    doc = marked(tokenize, "[A bridge]1 fell. [The bridge]1 was old. We saw [the bridge's]1 ruins.")
    assert (
        augmenter.with_neutral_pronouns(doc).text == "A bridge fell. It was old. We saw its ruins."
    )


@given(st.dictionaries(st.sampled_from([(0, 2), (2, 3), (3, 4), (5, 6)]), st.integers(1, 3)))
def test_mentions_stay_on_their_words(lengths):
    doc = marked(tokenize, "[The man]1 lost [[his]1 old keys]2 . [They]2 fell")
    copy = edited(doc, {bounds: ["x"] * length for bounds, length in lengths.items()})

    def words(bounds, old):
        return " ".join(["x"] * lengths[bounds]) if bounds in lengths else old

    his = words((3, 4), "his")
    assert texts(copy) == [
        [words((0, 2), "The man"), his],
        [f"{his} old {words((5, 6), 'keys')}", "They"],
    ]


def test_an_excerpt_keeps_the_labels_that_fit_in_it(parser):
    doc = marked(parser, "[Ann]1 met [Bo]2. [She]1 gave [him]2 [her]1 key.")
    assert texts(excerpt(doc, 4, len(doc))) == [["She", "her"]]


@given(st.integers(0, 999))
def test_excerpts_are_short_and_their_labels_stay_on_their_words(parser, seed):
    doc = marked(parser.make_doc, "[Ann]1, a nurse, lost [her]1 key. We waited. " * 20)
    parts = list(excerpts(doc, 0.5, random.Random(seed)))
    assert 0 < sum(map(len, parts)) < 0.7 * len(doc)
    for part in parts:
        assert sum(token.lower_ in ("ann", "we") for token in part) <= 5
        assert {word.lower() for cluster in texts(part) for word in cluster} <= {"ann", "her"}
