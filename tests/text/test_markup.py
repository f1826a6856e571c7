"""Markdown, and the user's own annotation."""

import pytest
from conftest import marked, texts
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from spacy.tokens import Doc

from spacy_acncr.lang.en.identification import is_other_language
from spacy_acncr.text.clusters import write_clusters
from spacy_acncr.text.reading import read_text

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


@pytest.mark.parametrize(
    "fixed",
    [
        "---\n\nlang: he\n---",
        "---\n# a comment\nlang: he\n---",
        '\ufeff\n---\r\n"lang": he\r\n...',
        "+++\n# a comment\nlang = 'he'\n+++",
        "Print it:\n\n    for x in he:\n        print x",
        "<PRE>\nhe = 1\n</PRE>",
        "See <CODE>he x</CODE>.",
        "See [[what he did]] and [[he left|why he left]].",
        "Take $x + he y$ and\n\n$$\nhe + 1\n$$",
        "See [this](#what-he-did-1).\n\n## What he did",
        "[a]: page.md#What%20he%20did\n\nWhat *he* did\n---",
        "Open /srv/he/it.txt, C:\\he\\x or he.txt, with --user=he.",
        "Then s/he signs.",
        "Sam (he/him), Kim (he / they) and Jo (he, him) came.",
        "My pronouns are he and him.",
    ],
)
@pytest.mark.parametrize("parsed", [False, True])
def test_only_prose_is_edited(parser, fixed, parsed):
    doc = (parser if parsed else parser.make_doc)(f"{fixed}\n\nRavi came. Ravi saw, and he sat.")
    write_clusters(doc, [[(t.i, t.i + 1) for t in doc if t.text in ("he", "him", "Ravi")]])
    assert doc._.coref.resolve() == f"{fixed}\n\nRavi came. Ravi saw, and Ravi sat."


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{'  ' * i}- a\n" for i in range(10)) + "\n[Ravi]1 came, and [he]1 sat.",
        "".join(f"{'  ' * i}- a\n" for i in range(99)) + "\n[Ravi]1 came, and [he]1 sat.",
        "> " * 500 + "a\n\n[Ravi]1 came, and [he]1 sat.",
        "[Ravi]1 paid $5, and [he]1 owes $10.",
        "[Ravi]1 wrote:\n\n    Then [he]1 sat down.",
        "\t[Ravi]1 came, and [he]1\nsat.",
        "    [Ravi]1 came and [he]1 sat",
        "---\n[Ravi]1 came, and [he]1 sat.\n\n---",
        "# What [he]1 did\n\n[Ravi]1 sat. See #other.",
        "[Ravi]1 came—[he]1 sat--no more.",
    ],
)
def test_prose_beside_markup_is_still_edited(parser, text):
    assert marked(parser, text)._.coref.resolve().count("Ravi") == 2


def test_each_foreign_text_gets_a_warning_and_no_edits(adaptive):
    text = "Der Hund lief in den Garten, und er hat sich nicht mit der Katze versteckt."
    with pytest.warns(UserWarning, match="Der Hund.* not English") as caught:
        docs = list(adaptive.pipe([text] * 2))
    assert [doc._.coref.resolve() for doc in docs] == [text] * 2
    assert len(caught) == 2 and docs[0].user_data["acncr_skipped"] == "it is not English"


@pytest.mark.parametrize(
    "name",
    ["Pilar de la Torre", "pilar de la torre", "Eva van der Berg de la Rue", "Анна Петровна Лу"],
)
def test_a_name_makes_no_text_foreign(parser, name):
    assert not is_other_language(read_text(parser(f"{name} missed trains.")))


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
