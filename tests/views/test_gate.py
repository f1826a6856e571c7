"""Which edits are made, how sure they are, and glosses."""

import pytest
from conftest import STORY, marked
from markdown_it import MarkdownIt

from spacy_acncr.text.clusters import read_clusters, write_clusters


def scored(nlp, text, scores):
    """As if a resolver had made the one cluster of this text."""
    doc = marked(nlp, text)
    [cluster] = read_clusters(doc)
    write_clusters(doc, [cluster], scores=dict(zip(cluster, scores, strict=True)))
    return doc._.coref


def test_a_surer_link_gives_a_surer_edit_and_a_doubtful_one_none(nlp):
    text = "The pump drains [the tank]1. [It]1 is old."
    edits = [scored(nlp, text, [1.0, score]).edits() for score in (0.3, 0.8, 0.95)]
    assert edits[0] == []
    assert 0.65 <= edits[1][0].confidence < edits[2][0].confidence < 1


def test_a_doubtful_link_makes_the_rest_of_its_chain_less_sure(nlp):
    text = "Ravi met [Omar]1. [He]1 sat down. Then [he]1 ate."
    sure, doubtful = (scored(nlp, text, [1.0, s, 0.97]).edits()[-1] for s in (0.97, 0.7))
    assert doubtful.confidence < sure.confidence - 0.05


def test_min_confidence_applies_to_the_edits_own(nlp):
    coref = nlp(STORY)._.coref
    edits = coref.edits()
    assert len({edit.confidence for edit in edits}) > 2
    for least in (edit.confidence for edit in edits):
        kept = [edit.start for edit in edits if edit.confidence >= least]
        assert [edit.start for edit in coref.edits(min_confidence=least)] == kept


def test_links_that_a_user_wrote_are_sure(nlp):
    coref = marked(nlp, "The pump drains [the tank]1. [It]1 is old.")._.coref
    assert [edit.confidence for edit in coref.edits(min_confidence=1)] == [1.0]


def test_a_description_goes_through_the_gate_in_a_chunk(nlp):
    text = "We signed [the Oslo Accord]1 in May. [This agreement]1 replaces all others."
    second = (text.index("[This") - 3, len(text) - 6)
    assert scored(nlp, text, [1.0, 0.6]).chunk(second).edits == []
    assert marked(nlp, text)._.coref.chunk(second).text == "The Oslo Accord replaces all others."


@pytest.mark.parametrize(
    ("text", "glossed"),
    [
        ("[Karin Moss]1 won. [She]1 retired.", "She [Karin Moss] retired."),
        ('[Karin Moss]1 said: "[I]1 won."', 'said: "I [Karin Moss] won."'),
        ("[Aalmar]1 built [its]1 own dock.", "its [Aalmar] own dock."),
        ("[Aalmar]1 grew. [The firm]1 hired.", "The firm [Aalmar] hired."),
        ("[Omar]1 ran. [He]1's won.", "He's [Omar] won."),
        ("[Omar]1 hurt [himself]1.", "hurt himself."),
    ],
)
def test_glosses(nlp, text, glossed):
    assert marked(nlp, text)._.coref.resolve(gloss=True).endswith(glossed)


@pytest.mark.parametrize(
    "text",
    ["Ask Ana. We met her (twice).", "Ask Ana. We met her.\n\n[ana]: https://example.org\n"],
)
def test_markdown_takes_no_gloss_for_a_link(nlp, text):
    doc = nlp(text)
    write_clusters(doc, [[(1, 2), (5, 6)]])
    shown = MarkdownIt().render(doc._.coref.resolve(gloss=True))
    assert "her [Ana]" in shown
    assert "<a" not in shown


def test_a_chunk_has_the_headings_above_it(nlp):
    text = "Intro.\n\n# Norvik\n\n## Early *years*\n\nIt grew.\n\n## Later\n\nIt shrank.\n"
    coref = nlp(text)._.coref
    places = [(text.index(word), text.index(word) + 4) for word in ("Intro", "grew", "shrank")]
    assert [coref.chunk(place).headings for place in places] == [
        [],
        ["Norvik", "Early years"],
        ["Norvik", "Later"],
    ]


@pytest.mark.parametrize(
    ("text", "word", "speaker"),
    [
        ("Ana: I lost my keys.\nBo: Look in the car.\nAna: Thanks.", "Look", "Bo"),
        ('Karin Moss stood up. "We won," she said.', "won", "Karin Moss"),
        ('Karin Moss stood up. "We won," she said.', "stood", None),
    ],
)
def test_a_chunk_knows_who_is_speaking(nlp, text, word, speaker):
    assert nlp(text)._.coref.chunk((text.index(word), len(text))).speaker == speaker
