"""Model-labelled decisions: from a sheet's answers to offsets, to a Doc, to a loss."""

import bz2
import json

import convert_decisions
import pick_decisions
import pytest
import record_decisions
import source_texts
import spacy
from conftest import ROOT, texts
from hypothesis import given
from hypothesis import strategies as st
from spacy.training import Example

from spacy_acncr.training.gold import DECIDED_KEY

TEXT = "Ada bought a mill and a barn. It rained, so she sold the mill. It upset them."
PHRASES = ["Ada", "a mill", "a barn", "It", "she", "the mill", "It", "them"]
ANSWER = "1 5; 2 6; 2+3 8; none 4; event 7"
NLP = spacy.blank("en")


def record():
    phrases, start = [], 0
    for number, words in enumerate(PHRASES, 1):
        start = TEXT.index(words, start)
        end = start + len(words)
        phrases.append({"span": [start, end], "head_end": end, "asked": number > 3})
        start = end
    return {"document": 1, "start": 6, "text": TEXT, "phrases": phrases}


def labelled(answer):
    return convert_decisions.labelled(NLP, TEXT, record_decisions.decisions(record(), answer))


def test_a_sheet_numbers_every_head_and_marks_the_questions():
    assert pick_decisions.sheet(record()).startswith(
        "Ada<1> bought a mill<2> and a barn<3>. It<4?>"
    )


def test_answers_become_clusters_and_decided_mentions():
    doc = labelled(ANSWER)
    expected = [
        ["Ada", "she"],
        ["a mill and a barn", "them"],
        ["a mill", "the mill"],
        ["It"],
        ["It"],
    ]
    assert texts(doc) == expected
    assert sorted(span.text for span in doc.spans[DECIDED_KEY]) == sorted(PHRASES[3:])


@pytest.mark.parametrize("answer", ["1 5", "1 5; skip 4 6", "1 5; 2 6; 3 6"])
def test_what_is_skipped_left_out_or_answered_twice_is_not_decided(answer):
    doc = labelled(answer)
    assert [span.text for span in doc.spans[DECIDED_KEY]] == ["she"]


@pytest.mark.parametrize("saved", ["{}\n1: 1 9\n", "\ufeff{} \r\n1: 1 9\r\n\r\n"])
def test_labels_hold_no_text_and_need_the_same_one(saved, tmp_path, capsys):
    (tmp_path / "novels-01.json").write_text(json.dumps([record()]))
    (tmp_path / "novels-01.answers").write_bytes(saved.format(f"1: {ANSWER}").encode())
    record_decisions.main(tmp_path, tmp_path)
    assert "line 2 is left out: there is no phrase 9" in capsys.readouterr().err
    labels, source = tmp_path / "novels.jsonl", tmp_path / "passages.txt.bz2"
    assert "mill" not in labels.read_text()
    source.write_bytes(bz2.compress(f"Another.\r\n\r\nTitle\r\n{TEXT}\r\n".encode()))
    (doc,) = convert_decisions.convert(NLP, labels, source)
    assert texts(doc) == texts(labelled(ANSWER))
    source.write_bytes(bz2.compress(f"Another.\n\nTitle\n{TEXT.lower()}\n".encode()))
    with pytest.raises(SystemExit, match=r"novels.jsonl, line 1: .* has another text"):
        list(convert_decisions.convert(NLP, labels, source))


@pytest.mark.parametrize("line", ["# note", "[]", "{}", '{"document":"0","start":0,"length":3}'])
def test_a_damaged_label_is_refused_by_its_line(line, tmp_path):
    labels, source = tmp_path / "novels.jsonl", tmp_path / "passages.txt.bz2"
    labels.write_text(f"\n{line}\n")
    source.write_bytes(bz2.compress(TEXT.encode()))
    with pytest.raises(SystemExit, match=r"novels.jsonl, line 2 is not as"):
        list(convert_decisions.convert(NLP, labels, source))


@given(st.lists(st.sampled_from([TEXT, TEXT * 3, "A heading", "Mr. B. Low left."]), max_size=30))
def test_passages_are_found_again_by_their_offsets_and_never_overlap(lines):
    texts, free = ["\n".join(lines)], 0
    for passage in source_texts.passages(texts):
        assert passage == source_texts.passage_at(texts, 0, passage.start, len(passage.text))
        assert passage.start >= free and not passage.text.endswith(("Mr.", "B.", "heading"))
        free = passage.start + len(passage.text)


def test_the_projects_own_labels_fit_their_text(data):
    labels = ROOT / "assets" / "decisions" / "craft.jsonl"
    docs = list(convert_decisions.convert(NLP, labels, data / source_texts.SOURCES["craft"]))
    assert len(docs) == len(labels.read_text().splitlines())


@pytest.mark.parametrize(
    ("answer", "antecedent"), [("2 6 7", ["mill"]), ("3 7", ["barn"]), ("none 7", [])]
)
def test_a_decision_is_learned_against_phrases_that_nothing_marks(answer, antecedent):
    nlp = spacy.load("en_core_web_sm")
    config = {"linker": "best", "objective": {"dropout": 0.0}}
    pipe = nlp.add_pipe("acncr", config=config)
    examples = [Example(nlp.make_doc(TEXT), labelled(answer))]
    spacy.util.fix_random_seed(0)
    pipe.initialize(lambda: examples, start_from="en-fast")
    optimizer = pipe.create_optimizer()
    optimizer.learn_rate = 1e-4
    for _ in range(15):
        pipe.update(examples, sgd=optimizer)
    candidates = pipe.explain(nlp(TEXT)[-4:-3])
    best = [c for c in candidates if c.span.root.pos_ != "VERB"][:1]  # verbs are left undecided
    assert [found.span.root.text for found in best if found.score > 0] == antecedent
