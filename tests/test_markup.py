"""Markdown, and the user's own annotation."""

import pytest
from conftest import marked, texts
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from spacy.tokens import Doc, Span

from spacy_acncr.doc.clusters import write_clusters
from spacy_acncr.doc.reading import read_text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("[`load()`]1 is lazy. [It]1 reads nothing.", "`load()` is lazy. `load()` reads nothing."),
        ("**[Quill]1** is small. [It]1 is fast.", "**Quill** is small. Quill is fast."),
        ("[Quill]1 is small. Run `print([it]1)`.", "Quill is small. Run `print(it)`."),
        ("[Quill]1 runs.\n\n```\nx = [it]1\n```", "Quill runs.\n\n```\nx = it\n```"),
        ("[Quill]1: https://q.org/[it]1/x", "Quill: https://q.org/it/x"),
        ('[Quill]1 is <b title="[it]1">small</b>.', 'Quill is <b title="it">small</b>.'),
    ],
)
def test_markup_stays_whole(parser, text, resolved):
    assert marked(parser, text)._.coref.resolve() == resolved


def test_nothing_in_code_or_front_matter_is_a_mention(either):
    doc = either(
        "---\ntitle: it\n---\nThe [queue](q.md) is full.\n\n```\nnext(it)\n```\n\nUse `it`."
    )
    assert [m.text for m in doc.spans["coref_mentions"] if m.text == "it"] == []


def structure(text):
    def shape(token):
        code = token.content if token.type != "inline" else None
        inner = [shape(c) for c in token.children or () if c.type not in ("text", "code_inline")]
        return token.type, token.attrs, code, inner

    blocks = MARKDOWN.parse(text)  # a code span may be copied
    spans = {c.content for block in blocks for c in block.children or () if c.type == "code_inline"}
    return list(map(shape, blocks)), spans


INLINE = ["Quill", "the_tool", "it", "It", "its", "they", "`it`", "`a|b`", "*it*", "**Quill**", "_"]
INLINE += [
    "[it](x/it)",
    "<i>",
    "http://a.org/it",
    "*",
    "|",
    "2.",
    "#",
    "-",
    "runs",
    "![it](a)",
    "`",
]
LINE = st.tuples(
    st.sampled_from(["", "", "\n", "# ", "- ", "1. ", "> ", "| ", "```\n", "|-|-|\n"]),
    st.lists(st.sampled_from(INLINE), max_size=6).map(" ".join),
).map("".join)


@given(st.lists(LINE, min_size=1, max_size=6), st.integers(0, 40), st.integers(1, 4), st.booleans())
def test_rewriting_never_changes_the_structure(parser, lines, start, width, nouns):
    doc = parser("\n".join(lines) + " Quill")
    name = start % len(doc), min(len(doc), start % len(doc) + width)
    pronouns = [(t.i, t.i + 1) for t in doc if t.lower_ in ("it", "its", "they")]
    write_clusters(doc, [[name, *pronouns]])
    assert structure(doc._.coref.resolve(nouns=nouns)) == structure(doc.text)


def test_the_users_annotation_survives_a_second_parse(parser):
    doc = parser("We asked\nOrbit about the plan. It agreed at once")
    doc.set_ents([Span(doc, 3, 4, "ROBOT")], default="unmodified")
    doc[6].tag_ = "NNP"
    text = read_text(doc, parser)
    assert text.doc is not doc
    assert (text.doc[2].ent_type_, text.doc[5].tag_) == ("ROBOT", "NNP")


def test_the_users_sentence_boundaries_survive_too(parser):
    doc = parser.make_doc("we left\nearly the dog stayed")
    for token in doc[1:]:
        token.is_sent_start = token.text == "dog"
    sentences = read_text(parser(doc), parser).doc.sents
    assert [sentence.text for sentence in sentences] == ["we left early the", "dog stayed"]


def test_foreign_text_gets_one_warning_and_no_edits(adaptive):
    adaptive.get_pipe("acncr_adaptive")._met_foreign = False
    text = "Der Hund lief in den Garten, und er hat sich nicht mit der Katze versteckt."
    with pytest.warns(UserWarning, match="English only") as caught:
        assert [doc._.coref.resolve() for doc in adaptive.pipe([text] * 2)] == [text] * 2
    assert len(caught) == 1


def test_joined_docs_keep_their_own_clusters(adaptive):
    doc = Doc.from_docs(list(adaptive.pipe(["Tom lost his keys.", "Maria sold her car."])))
    assert texts(doc) == [["Tom", "his"], ["Maria", "her"]]
    assert doc._.coref.resolve() == "Tom lost Tom's keys. Maria sold Maria's car."


def test_a_doc_joined_to_itself_keeps_both_clusters(adaptive):
    doc = Doc.from_docs(list(adaptive.pipe(["Tom lost his keys."] * 2)))
    assert texts(doc) == [["Tom", "his"]] * 2


@pytest.mark.parametrize("merger", ["merge_entities", "merge_noun_chunks"])
def test_merging_tokens_afterwards_names_the_cure(adaptive, merger):
    doc = adaptive.create_pipe(merger)(adaptive("Tom Henry Baker said that he left."))
    for view in (lambda: doc._.coref.clusters, doc._.coref.resolve, lambda: doc[0]._.coref_cluster):
        with pytest.raises(ValueError, match="Add the resolver after"):
            view()
