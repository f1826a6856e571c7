"""Gold labels land on the words that the model reads."""

import pytest
import spacy
from conftest import SMALL, marked
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example

from spacy_acncr.text.clusters import write_clusters
from spacy_acncr.text.reading import read_text
from spacy_acncr.training.gold import GoldReader

BLANK = spacy.blank("en")


def read(reference):
    example = Example(BLANK.make_doc(reference.text), reference)
    return GoldReader("coref").read(example, lambda doc: read_text(doc, markup=False))


@given(st.lists(st.sampled_from(["=" * 20, "$" * 13, "*" * 9, "!" * 8, "\n\n", " ", "so"])))
def test_labels_stay_on_their_words_among_layout(pieces):
    gap = " ".join(pieces)
    text, gold = read(marked(BLANK.make_doc, f"{gap} [The man]1 {gap} lost [his]1 keys {gap}"))
    assert [text.words[a:b] for a, b in gold.clusters] == [["The", "man"], ["his"]]
    assert not gold.masked


def test_a_ruled_line_may_be_one_token_of_the_corpus():
    reference = Doc(BLANK.vocab, ["Tom", "=" * 20, "He", "left"])
    write_clusters(reference, [[(0, 1), (2, 3)]])
    text, gold = read(reference)
    assert [text.words[a:b] for a, b in gold.clusters] == [["Tom"], ["He"]]


def test_a_mention_that_ends_in_layout_is_masked():
    text, gold = read(marked(BLANK.make_doc, f"[Tom {'=' * 20}]1 lost [his]1 keys"))
    assert [text.words[a:b] for a, b in gold.clusters] == [["his"]]
    assert [text.words[a] for a, _ in gold.masked] == ["Tom"]


@pytest.mark.parametrize(("name", "config"), [("acncr", {"model": SMALL}), ("acncr_adaptive", {})])
def test_a_document_with_a_ruled_line_trains(name, config):
    nlp = spacy.load("en_core_web_sm")
    pipe = nlp.add_pipe(name, config=config)
    reference = marked(nlp.make_doc, f"Notes\n{'=' * 20}\n[Tom]1 lost [his]1 keys.")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    pipe.initialize(lambda: examples, nlp=nlp)
    assert pipe.update(examples)[name] > 0


def test_docs_with_different_texts_are_refused():
    example = Example(BLANK.make_doc("Tom left"), BLANK.make_doc("Tom left early"))
    with pytest.raises(ValueError, match="differ in their text: 'Tom left early'"):
        GoldReader("coref").read(example, BLANK)
