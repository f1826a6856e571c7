"""Transcripts and quotations. The sentences are model-labelled."""

import pytest
import spacy
from conftest import texts
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr import make_conversation
from spacy_acncr.lang.en.lexicon import bundled_lexicon
from spacy_acncr.lang.en.transcripts import find_turns
from spacy_acncr.text.markup import Markup
from spacy_acncr.text.reading import read_text

BLANK = spacy.blank("en")


@pytest.mark.parametrize(
    "form", ["{}: {}", "[09:15] {}: {}", "{} (09:15): {}", "**{}:** {}", "00:01:07 {}: {}\r"]
)
def test_a_transcript_as_people_type_it(either, form):
    turns = [("Noor", "I lost my badge."), ("Emil", "I can lend you mine.")]
    found = texts(either("\n".join(form.format(*turn) for turn in turns)))
    assert found[0] == ["Noor", "I", "my", "you"]
    assert found[1][:2] == ["Emil", "I"]


@pytest.mark.parametrize(
    "text",
    [
        "Note: I moved the file.\nWarning: you must restart.",
        "Step 1: open your editor.\nStep 2: save your work.",
        "From: Noor\nTo: Emil\nSubject: my badge",
    ],
)
def test_headings_are_no_speakers(text):
    assert find_turns(BLANK(text), text, Markup(), bundled_lexicon()) == []


def test_chat_messages(adaptive):
    messages = [
        {"role": "user", "content": "I forgot my password."},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": [{"type": "text", "text": "You can reset it."}]},
    ]
    assert ["I", "my", "You"] in texts(adaptive(make_conversation(adaptive, messages)))
    with pytest.raises(ValueError, match='Turn 1 needs "role" and "content"'):
        make_conversation(adaptive, [{"text": "Hi"}])


@pytest.mark.parametrize(
    ("text", "quotations"),
    [
        ('"Go," she said, "now."', ['"Go,"', '"now."']),
        ("‘It isn’t mine,’ he said.", ["‘It isn’t mine,’"]),
        ("The boys' dog wouldn't eat the girls' cake.", []),
        ("“He said ‘stop it’ twice.”", ["“He said ‘stop it’ twice.”", "‘stop it’"]),
        ("“I went.\n\n“Then I slept.” So.", ["“I went. “Then I slept.”"]),
        ("“I went.\n\nThen it rained.", ["“I went."]),
    ],
)
def test_quotation_marks(text, quotations):
    words = read_text(BLANK(text))
    assert [words.doc[q.start : q.end].text for q in words.quotations] == quotations


def test_speakers_by_verb_address_and_turn(either):
    doc = either(
        '"I sold the boat, Martin," said Helen.\n\n"You promised me that boat."\n\n'
        '"I needed the money."'
    )
    coref = doc._.coref
    assert [quote.speaker.text for quote in coref.quotes] == ["Helen", "Martin", "Helen"]
    pronouns = [t for t in doc if t.text in ("I", "You", "me")]
    assert [coref.cluster_of(t).name for t in pronouns] == ["Helen", "Helen", "Martin", "Helen"]


def test_a_speaker_who_is_only_described_is_the_one_who_was_addressed(nlp):
    doc = nlp('"Where is the map, Tobin?" said Maud.\n\n"I lost it," replied her companion.')
    assert ["Tobin", "I", "her companion"] in texts(doc)


PIECES = ["Noor:", "Emil:", "\n", "\n\n", '"', "“", "”", "'", "‘", "I", "you", "said", "Helen"]
PIECES += [",", ".", "they", "met", "herself", "`", "*", "[10:00]", "Mr.", "King"]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([" ", ""]))
def test_no_mixture_of_marks_and_labels_raises(adaptive, pieces, space):
    doc = adaptive(space.join(pieces))
    mentions = [(span.start, span.end) for span in doc.spans["coref_mentions"]]
    assert len(set(mentions)) == len(mentions)
    assert all(len(cluster) > 1 for cluster in doc._.coref.clusters)
    assert all(len(quote.span) for quote in doc._.coref.quotes)
    doc._.coref.resolve(parts=True, nouns=True)


def test_many_speakers(adaptive):
    doc = adaptive("\n".join(f"Speaker {n}: I agree." for n in range(300)))
    assert texts(doc) == [[f"Speaker {n}", "I"] for n in range(300)]
