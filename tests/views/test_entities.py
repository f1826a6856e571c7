"""Entities and chunks, on clusters that are known to be right."""

import pytest
from conftest import marked
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span


def cut_up(doc, size):
    return doc._.coref._cut_up(size)


def test_names_and_labels(parser):
    doc = marked(
        parser,
        "[The minister, Karin Moss,]1 resigned. [Moss]1 said [she]1 was tired. "
        "[Ms. Moss]1 sold [a boat]2 and missed [it]2. [Moss]1 left.",
    )
    coref = doc._.coref
    person, boat = coref.clusters
    assert (person.name, person.aliases) == ("Karin Moss", ["Moss", "Ms. Moss"])
    assert (person.label, person.kb_id) == ("PERSON", "")
    assert (boat.name, boat.aliases, boat.label) == (None, [], "")
    assert (coref.cluster_named(doc[3:5]), coref.cluster_named(doc[6:7])) == (person, None)


def test_a_linkers_id_reaches_every_mention(parser):
    doc = marked(parser, "[Norvik]1 grew. [The firm]1 hired [its]1 first lawyer.")
    doc.ents = [Span(doc, 0, 1, "ORG", kb_id="Q7")]
    assert (doc[6]._.coref_cluster.kb_id, doc[6]._.coref_cluster.label) == ("Q7", "ORG")


def test_a_chunk_names_each_entity_once(parser):
    doc = marked(
        parser,
        "[Norvik Steel]1 hired [Karin Moss]2. [The firm]1 said that [it]1 trusts [her]2. "
        "[Moss]2 kept [her]2 office.",
    )
    _, second, third = doc.sents
    chunk = doc._.coref.chunk(second)
    assert chunk.text == "Norvik Steel said that it trusts Karin Moss."
    assert [cluster.name for cluster in chunk.clusters] == ["Norvik Steel", "Karin Moss"]
    assert doc._.coref.chunk((second.start_char, second.end_char)).edits == chunk.edits
    assert doc._.coref.chunk(third).edits == doc._.coref.chunk(doc[:]).edits == []
    with pytest.raises(ValueError, match="no offsets in a text"):
        doc._.coref.chunk((0, 999))


def test_cuts_fall_at_sentences_and_markdown(parser):
    text = "# One\n\nWe came. We saw it all. We left.\n\n```\na = 1\n\nb = 2\n```\n\n# Two\n\nEnd."
    assert [text[a:b] for a, b in cut_up(parser(text), 32)] == [
        "# One\n\nWe came. We saw it all.",
        "We left.\n\n```\na = 1\n\nb = 2\n```",
        "# Two\n\nEnd.",
    ]


PIECES = ["We came.", "word", " ", "  ", "\n", "\n\n", "\r\n", "# ", "- ", "```", "x" * 9, "|"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.integers(1, 30))
def test_the_cuts_lose_nothing_and_keep_to_the_size(parser, text, size):
    cuts = list(cut_up(parser(text), size))
    assert all(0 < end - start <= size for start, end in cuts)
    assert "".join("".join(text[a:b] for a, b in cuts).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("mention", "name"),
    [("J. R. Hallam", "J. R. Hallam"), ("Dr. J. Hallam Jr.", "J. Hallam Jr.")],
)
def test_a_name_may_start_with_an_initial(parser, mention, name):
    doc = marked(parser, f"[{mention}]1 wrote a play. [He]1 directed it too.")
    assert doc._.coref.clusters[0].name == name
