"""Teaching the syntax heads, at a tiny size."""

import random

import label_syntax
import pytest
import teach_syntax
from conftest import ROOT, STORY, with_component
from spacy.tokens import DocBin
from syntax_lessons import lessons, words_of

from spacy_acncr.text.reading import read_text

TEXT = f"Anna Berg joined Microsoft, and Tom Hall's son left.\n\n{STORY}"


def labelled(parser, count):
    return label_syntax.label(parser, [read_text(parser.make_doc(TEXT))] * count)


@pytest.mark.parametrize("seed", range(3))
def test_lessons_have_other_names_and_whole_trees(parser, seed):
    passages = [("chats", words_of(doc)) for doc in labelled(parser, 20)]
    made = list(lessons(passages, random.Random(seed)))
    for words in made:
        assert words[0].starts_sentence and all(word.head in words for word in words)
        assert sum(w.head is w for w in words) == sum(w.starts_sentence for w in words)
    people = {word.text for words in made for word in words if word.entity == "PERSON"}
    assert len(people) > 20 and any(word.islower() for word in people)


def test_the_heads_learn_their_teachers_labels_and_are_exported(parser, tmp_path):
    for kind in ("news", "dev"):
        DocBin(docs=labelled(parser, 16), store_user_data=True).to_disk(
            tmp_path / f"{kind}-00.spacy"
        )
    model = str(ROOT / "tests" / "cases" / "format-4")
    teach_syntax.main(model, tmp_path, tmp_path / "work", tmp_path / "model", epochs=80)
    doc = with_component("acncr", pretrained=str(tmp_path / "model"))(STORY)
    expected = labelled(parser, 1)[0][-len(doc) :]
    assert [(t.tag_, t.dep_, t.head.text) for t in doc] == [
        (t.tag_, t.dep_, t.head.text) for t in expected
    ]
