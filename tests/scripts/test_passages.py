"""The unlabelled text that the bundled weights are distilled on."""

import random

import collect_text
import pytest
from collect_passages import long_passages, read_passages, short_passages, write
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin, Span

WORDS = "the a U.S. Dr. Okafor 's it its she they report old and of said sold , . \" ( )".split()


def test_passages_are_collected_as_they_were_written(parser, tmp_path):
    passages = ["It rained.\n\nZoë left.", "she said so"]
    write([*passages, ""], tmp_path / "free.jsonl.bz2", random.Random(0))
    docs = collect_text.documents(parser, tmp_path / "free.jsonl.bz2", 0.0)
    assert sorted(doc.text for doc in docs) == passages


def test_passages_with_few_pronouns_can_be_left_out(parser, tmp_path):
    write(["The rain stopped at noon.", "She said so."], tmp_path / "a.jsonl.bz2", random.Random(0))
    docs = collect_text.documents(parser, tmp_path / "a.jsonl.bz2", 0.1)
    assert [doc.text for doc in docs] == ["She said so."]


def test_a_corpus_keeps_its_speakers_and_loses_its_clusters(parser, tmp_path):
    doc = parser.make_doc("I know you")
    doc.spans["speakers"], doc.spans["coref_clusters_1"] = [Span(doc, 0, 3, "Ann")], [doc[:1]]
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    [plain] = collect_text.documents(parser, tmp_path / "a.spacy", 0.0)
    found = {key: [(s.text, s.label_) for s in spans] for key, spans in plain.spans.items()}
    assert found == {"speakers": [("I know you", "Ann")]}


@pytest.mark.parametrize("line", ['{"text": 3}', '{"body": "It is."}', "It is."])
def test_a_bad_passage_is_named_by_its_line(tmp_path, line):
    (tmp_path / "free.jsonl").write_text('{"text": "It is."}\n' + line)
    with pytest.raises(ValueError, match=r"free\.jsonl:2: "):
        list(read_passages(tmp_path / "free.jsonl"))


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=90), min_size=1, max_size=6))
def test_passages_lose_no_paragraph_and_short_ones_invent_no_word(paragraphs):
    text = "\n".join(map(" ".join, paragraphs))
    assert "\n\n".join(long_passages([text], random.Random(0))) == text.replace("\n", "\n\n")
    for short in short_passages([text], 1.0, random.Random(0)):
        known = text.lower().replace(".", "")
        assert all(word in known for word in short.lower().replace(".", "").split())
