"""`resolve()` on clusters that are known to be right. The cases are model-labelled."""

import json

import pytest
import spacy
from conftest import ROOT, STORY, marked
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.text.clusters import write_clusters

LINES = (ROOT / "tests" / "cases" / "resolve.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
BLANK = spacy.blank("en")


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_cases(nlp, case):
    assert marked(nlp, case["marked"])._.coref.resolve() == case["resolved"]


@pytest.mark.parametrize("case", CASES[:23], ids=[case["kind"] for case in CASES[:23]])
def test_the_basic_cases_need_no_parse(case):
    assert marked(BLANK, case["marked"])._.coref.resolve() == case["resolved"]


def test_a_pronoun_after_a_footnote_is_no_part_of_a_title(nlp):
    doc = nlp("Ravi won. [4] He wept.")
    write_clusters(doc, [[(0, 1), (6, 7)]])
    assert doc._.coref.resolve() == "Ravi won. [4] Ravi wept."


@pytest.mark.parametrize(
    ("phrase", "again"),
    [
        ("one or more files", "The one or more files"),
        ("one and a half cups", "The one and a half cups"),
        ("all or some files", "All or some files"),
        ("one-page files", "The one-page files"),
        ("many more files", "The many more files"),
        ("several more files", "The several more files"),
        ("several files", "The files"),
    ],
)
def test_a_quantity_of_several_words_stays_whole(nlp, phrase, again):
    doc = marked(nlp, f"We sent [{phrase}]1. [They]1 were lost.")
    assert doc._.coref.resolve() == f"We sent {phrase}. {again} were lost."


@pytest.mark.parametrize("mark", [":", " -", " —", " |"])
@pytest.mark.parametrize("name", ["Quill", "quillpy"])
def test_a_headings_tagline_is_no_part_of_the_name(nlp, name, mark):
    text = f"# [{name}{mark} A Fast Editing Toolkit]1\n\nWe like [{name}]1, as [it]1 is free."
    assert marked(nlp, text)._.coref.resolve().endswith(f", as {name} is free.")


def test_a_title_keeps_a_subtitle_that_it_always_has(nlp):
    doc = marked(nlp, "We saw [Dune Wars: A New Dawn]1 and loved [it]1.")
    assert doc._.coref.resolve().endswith("loved Dune Wars: A New Dawn.")


@pytest.mark.parametrize(("other", "again"), [("Levellers", "Levellers"), ("others", "levellers")])
def test_a_word_keeps_the_capital_that_it_has_within_a_sentence(nlp, other, again):
    doc = marked(nlp, f"We met {other} there. [Levellers]1 wrote tracts. Later [they]1 fled.")
    assert doc._.coref.resolve().endswith(f"Later {again} fled.")


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (
            "[Gunpowder]1 burns. Guns run on gunpowder, as [it]1 is dry.",
            "gunpowder is dry.",
        ),
        ("[Poetry]1 is a tool. I read poetry, and use [Poetry]1 as [it]1 works.", "Poetry works."),
        ("[Quill]1 is an editor. I sold a quill and used [it]1.", "used Quill."),
        ("[Hope]1 rang. We were full of hope, and [she]1 won.", "and Hope won."),
    ],
)
def test_a_thing_that_is_a_mass_noun_elsewhere_is_no_name(nlp, text, ending):
    assert marked(nlp, text)._.coref.resolve().endswith(ending)


def test_noun_mentions(nlp):
    doc = marked(
        nlp,
        "[Peter Hall]1 is [our host]1. [The old man]1 waved, and we took [the man's]1 coat. "
        "[The man who waved]1 left.",
    )
    assert doc._.coref.resolve() == doc.text
    assert doc._.coref.resolve(nouns=True) == (
        "Peter Hall is our host. Peter Hall waved, and we took Peter Hall's coat. "
        "The man who waved left."
    )


def test_a_protected_verb_protects_its_subject(nlp):
    doc = marked(nlp, "[Sam]1 says [they]1 are late, and lost [their]1 hat.")
    assert doc._.coref.resolve(protect=[doc[3:4]]) == "Sam says they are late, and lost Sam's hat."
    with pytest.raises(ValueError, match="of this Doc"):
        doc._.coref.resolve(protect=[nlp("Other")[:]])


def test_one_sentence_stands_alone(nlp):
    doc = marked(nlp, "[Paul]1 met [[his]1 sister]2. [She]2's glad.")
    second = list(doc.sents)[1]
    assert doc._.coref.resolve(second) == "Paul's sister is glad."
    assert doc._.coref.edits(second) == [(21, 26, "Paul's sister is", 0, 16, 2, 1.0)]


WORDS = [
    *STORY.split(),
    "they",
    "their",
    "her",
    "'s",
    "'re",
    "own",
    ",",
    "(",
    ")",
    "\n",
    '"',
    "and",
]
BOUNDS = st.tuples(st.integers(0, 24), st.sampled_from([1, 1, 1, 2, 3, 6]))


@pytest.mark.parametrize("parsed", [False, True])
@given(
    words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=25),
    clusters=st.lists(st.lists(BOUNDS, min_size=2, max_size=6), max_size=4),
    options=st.fixed_dictionaries({"nouns": st.booleans(), "gloss": st.booleans()}),
)
def test_edits_account_for_every_changed_character(nlp, parsed, words, clusters, options):
    doc = (nlp if parsed else BLANK)(" ".join(words))
    size = len(doc)
    write_clusters(doc, [[(a % size, min(a % size + n, size)) for a, n in c] for c in clusters])
    resolved, old, new = doc._.coref.resolve(**options), 0, 0
    for edit in doc._.coref.edits(**options):
        assert old <= edit.start <= edit.end
        assert (edit.start == edit.end) == options["gloss"]
        assert doc.text[old : edit.start] == resolved[new : edit.new_start]
        assert resolved[edit.new_start : edit.new_end] == edit.text
        old, new = edit.end, edit.new_end
    assert doc.text[old:] == resolved[new:]
    assert doc._.coref.resolve(**options, protect=[doc[:]]) == doc.text


@pytest.mark.parametrize(
    ("noun", "pronoun", "said"),
    [
        ("girl", "he", "he"),
        ("widow", "he", "he"),
        ("uncle", "she", "she"),
        ("boy", "she", "she"),
        ("girl", "she", "the girl"),
        ("uncle", "he", "the uncle"),
        ("nurse", "he", "the nurse"),
        ("chairman", "she", "the chairman"),
    ],
)
def test_a_pronoun_is_not_replaced_by_a_noun_of_the_other_gender(nlp, noun, pronoun, said):
    doc = marked(nlp, f"[The {noun}]1 came in. Then [{pronoun}]1 sat down.")
    assert doc._.coref.resolve().endswith(f"Then {said} sat down.")


@pytest.mark.parametrize(
    ("phrase", "again"),
    [
        ("the man in the hat and the girl in the coat", "The man and the girl are"),
        ("Ana Ruiz of Lima and Joe Park of Seoul", "Ana Ruiz and Joe Park are"),
        ("the head of sales and her deputy", "The head of sales and her deputy are"),
        ("the owner of the cat and the dog", "The owner of the cat and the dog is"),
    ],
)
def test_and_may_join_two_after_a_preposition(nlp, phrase, again):
    doc = marked(nlp, f"We met [{phrase}]1. [They]1 are here.")
    assert doc._.coref.resolve() == f"We met {phrase}. {again} here."


@pytest.mark.parametrize("nickname", ['"Peg"', "“Peg”", '"Red Peg"'])
def test_a_name_is_written_without_its_nickname(nlp, nickname):
    text = f"[Margaret {nickname} Doyle]1 is a vet. [Doyle]1 says that [she]1 likes cats."
    assert marked(nlp, text)._.coref.resolve().endswith("that Margaret Doyle likes cats.")
