"""The model's own reading of the text, and what becomes of a Doc's."""

from itertools import product

import numpy as np
import pytest
import spacy
from conftest import STORY, texts, with_component
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span

from spacy_acncr.model.trees import best_trees

FIRM = "Norvik Steel cut its forecast. It blamed the strike."


def stored(doc):
    return next(
        DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    )


def views(doc):
    coref = doc._.coref
    return coref.resolve(nouns=True), [(c.main.text, c.name, c.label) for c in coref.clusters]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["nlp", "fast"])
def test_a_blank_pipeline_gives_the_whole_annotation(name, request):
    doc = request.getfixturevalue(name)("Maria bought two bicycles in Lisbon. She rides them.")
    assert [sentence.root.text for sentence in doc.sents] == ["bought", "rides"]
    assert [(t.tag_, t.pos_, t.lemma_, t.dep_, t.head.i) for t in doc[1:4]] == [
        ("VBD", "VERB", "buy", "ROOT", 1),
        ("CD", "NUM", "two", "nummod", 3),
        ("NNS", "NOUN", "bicycle", "dobj", 1),
    ]
    assert doc[3].morph.get("Number") == ["Plur"]
    assert [(e.text, e.label_) for e in doc.ents][::2] == [("Maria", "PERSON"), ("Lisbon", "GPE")]


def test_markup_and_labels_belong_to_the_sentence_that_they_open(fast):
    doc = fast("# Ada\n\n- Ada wrote `Tom`. **She** left.")
    assert [s.text.strip() for s in doc.sents] == ["# Ada", "- Ada wrote `Tom`.", "**She** left."]
    assert not any("Tom" in entity.text for entity in doc.ents)
    doc = fast("Ada: I left.\nBen: I saw you.")
    assert [s.text.strip() for s in doc.sents] == doc.text.splitlines()


PIECES = [*STORY.split(), "\n", "\n\n", "\n- ", "**", "`a b`", "\nAda:", "[a](b)", "?", "  "]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30), st.randoms(), st.booleans())
def test_each_sentence_is_one_tree_and_a_docs_own_boundaries_stay(fast, pieces, draw, given):
    doc = fast.make_doc("So " + " ".join(pieces))
    starts = [True] + [draw.choice([True, False, False, None]) if given else None for _ in doc[1:]]
    for token in doc[1:]:
        token.is_sent_start = starts[token.i]
    doc = fast(doc)
    assert all(start in (None, bool(t.is_sent_start)) for t, start in zip(doc, starts, strict=True))
    for sentence in doc.sents:
        assert sorted(token.i for token in sentence.root.subtree) == [token.i for token in sentence]
    assert views(stored(doc)) == views(doc)


@given(st.integers(1, 5), st.integers(0, 999))
def test_the_tree_is_the_best_one_under_its_root(size, seed):
    scores = np.random.default_rng(seed).normal(size=(size, size)).astype(np.float32)
    heads, places = best_trees(scores, np.zeros(size, dtype=np.int64)), np.arange(size)
    (root,) = np.flatnonzero(heads == places)

    def is_tree(tree):
        tops = tree = np.array(tree)
        for _ in range(size):
            tops = tree[tops]
        return (tops == root).all()

    trees = filter(is_tree, product(range(size), repeat=size))
    assert tuple(heads) == max(trees, key=lambda tree: scores[places, tree].sum())


def test_after_a_parser_it_reads_for_itself_and_overwrites_nothing(
    after_parser, fast, parser, monkeypatch
):
    text = f"{STORY}\n{FIRM}"
    theirs, doc = parser(text), parser(text)
    for token in doc:
        token.tag_ = "XX"
    monkeypatch.setattr(after_parser.get_pipe("parser"), "model", None)
    doc = after_parser.get_pipe("acncr")(doc)
    assert views(stored(doc)) == views(doc) == views(fast(text))
    columns = ["HEAD", "DEP", "LEMMA", "ENT_TYPE", "SENT_START"]
    assert (doc.to_array(columns) == theirs.to_array(columns)).all()
    assert {token.tag_ for token in doc} == {"XX"}
    joined = Doc.from_docs([doc, doc])
    assert texts(joined) == texts(doc) * 2 and joined._.coref.resolve() != joined.text


@pytest.mark.parametrize(
    ("entity", "expected"),
    [
        ({"label": "PERSON"}, ("ORG", "")),
        ({"label": "SMELTER"}, ("SMELTER", "")),
        ({"label": "GPE", "kb_id": "Q1"}, ("GPE", "Q1")),
    ],
)
def test_a_users_entity_wins_and_a_recognisers_does_not(after_parser, parser, entity, expected):
    pipe, before, after = after_parser.get_pipe("acncr"), parser(FIRM), after_parser(FIRM)
    for doc in (before, after):
        doc.ents = [Span(doc, 0, 2, **entity)]
    cluster = stored(pipe(before))._.coref.clusters[0]
    assert (cluster.label, cluster.kb_id) == expected
    assert after._.coref.clusters[0].label == entity["label"]


@pytest.mark.parametrize(
    ("pipeline", "place"),
    [("blank:en", {"first": True}), ("blank:en", {}), ("en_core_web_sm", {"before": "ner"})],
)
def test_a_rulers_entity_wins(pipeline, place):
    nlp = with_component("acncr", pipeline, pretrained="en-fast")
    nlp.add_pipe("entity_ruler", **place).add_patterns(
        [{"label": "FAC", "pattern": "Norvik Steel"}]
    )
    doc = nlp(FIRM)
    assert doc.ents[0].label_ == doc._.coref.clusters[0].label == "FAC"


def test_with_the_docs_syntax_the_users_tags_count():
    nlp = with_component("acncr", "en_core_web_sm", pretrained="en-fast", syntax="doc")
    doc = nlp("Anna left, and we saw her dog.")
    assert doc._.coref.resolve().endswith("saw Anna's dog.")
    doc[6].tag_ = "PRP"
    assert nlp.get_pipe("acncr")(doc)._.coref.resolve().endswith("saw Anna dog.")


@pytest.mark.filterwarnings("ignore:.*English")
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("```\nx = 1\n```", 1),
        ("Der Hund hat die Katze nicht gesehen, weil sie auf dem Dach war. Sie schlief dort.", 2),
        ("", 0),
    ],
)
def test_a_doc_that_the_model_does_not_read_has_sentences_too(fast, text, count):
    assert len(list(fast(text).sents)) == count
