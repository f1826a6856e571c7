"""The reader of the model-labelled training texts."""

import convert_labelled
import pytest
import spacy
from conftest import ROOT, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_acncr.formats.records import FormatError

NLP = spacy.blank("en")
SAMPLE = """# oven
@Dana [I|dana]'m told that [the oven in [my|dana] flat|oven] is [broken|once].
@Luis Is [it|oven] [[your|dana] landlord's|owner] fault? Ask [him|owner].

# second
[Bees|oven] hum. [They|oven] work.
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labelled") / "texts.txt"

    def read(text):
        path.write_bytes(text.encode(errors="surrogateescape"))
        return list(convert_labelled.read(NLP, path))

    return read


@pytest.mark.parametrize(
    "saved", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", " \r\n"), SAMPLE.replace("] ", "]  ").strip()]
)
def test_mentions_nest_and_names_hold_within_one_document(read, saved):
    talk, prose = read(saved)
    assert texts(talk) == [
        ["I", "my", "your"],
        ["the oven in my flat", "it"],
        ["your landlord's", "him"],
    ]
    assert [(turn.label_, turn.text) for turn in talk.spans["speakers"]] == [
        ("Dana", "I'm told that the oven in my flat is broken."),
        ("Luis", "Is it your landlord's fault? Ask him."),
    ]
    assert texts(prose) == [["Bees", "They"]] and "speakers" not in prose.spans


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(["", "a", "b"]), min_size=1, max_size=12))
def test_marks_leave_the_text_as_it_was(read, names):
    words = [f"word{i}" for i in range(len(names))]
    pairs = list(zip(words, names, strict=True))
    (doc,) = read("# x\n" + " ".join(f"[{word}|{name}]" if name else word for word, name in pairs))
    clusters = [[word for word, name in pairs if name == entity] for entity in "ab"]
    assert doc.text == " ".join(words)
    assert sorted(texts(doc)) == sorted(cluster for cluster in clusters if len(cluster) > 1)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Bees hum.", "1: a document must start"),
        ("# x\n\n[Bees hum.", "3: the mention at 'Bees hum.' is never closed"),
        ("# x\nBees|b] hum.", "2: .* closes no mention"),
        ("# x\n[Bees] hum.", "2: .* closes no mention"),
        ("# x\n[|b] hum.", "2: .* closes no mention"),
        ("# x\nA caf\udce9.", "2: 'utf-8' codec can't decode"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(read, text, problem):
    with pytest.raises(FormatError, match=f"texts.txt:{problem}"):
        read(text)


@pytest.mark.parametrize("path", sorted((ROOT / "assets" / "model-labelled").glob("*-01.txt")))
def test_the_projects_own_texts_have_clusters(path):
    counts = [len(texts(doc)) for doc in convert_labelled.read(NLP, path)]
    if path.name.startswith("short"):  # some are there to show that nothing corefers
        assert sum(map(bool, counts)) > len(counts) / 2
    else:
        assert min(counts) > 1
