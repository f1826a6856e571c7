"""A model for another language than English. The sentences are model-labelled."""

import json
import shutil

import pytest
import spacy
from conftest import SMALL, acncr, texts
from spacy.cli.evaluate import evaluate
from transformers import AutoModel, AutoTokenizer

TEXT = "Anna kocht een fiets, en zij is er niet blij met het ding."
CONLLU = """# newdoc id = {}
1 Anna Entity=(e1--1)
2 kocht _
3 een Entity=(e2--2
4 fiets Entity=e2)|SpaceAfter=No
5 , _
6 en _
7 zij Entity=(e1--1)
8 is Entity=(e9--1
9 er _
10 niet _
11 blij _
12 met _
13 het _
14 ding SpaceAfter=No
15 . _

"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The corpus has a singleton, and a bracket that never closes."""
    folder = tmp_path_factory.mktemp("dutch")
    AutoModel.from_pretrained(SMALL["encoder"], num_hidden_layers=1).save_pretrained(
        folder / "bert"
    )
    AutoTokenizer.from_pretrained(SMALL["encoder"]).save_pretrained(folder / "bert")
    rows = (line.split() if line[:1].isdigit() else line for line in CONLLU.splitlines())
    lines = (
        row if isinstance(row, str) else "\t".join([*row[:2], *"_" * 7, row[2]]) for row in rows
    )
    document = "\n".join(lines) + "\n"
    (corpus := folder / "a.conllu").write_text(document.format("a") + document.format("b"))
    options = ("--lang", "nl", "--encoder", folder / "bert", "--steps", 60)
    result = acncr("train", corpus, corpus, "-o", folder / "model", *options)
    assert result.exit_code == 0 and "(e9 is never closed" in result.stderr
    yield folder
    shutil.rmtree(folder)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_blank_pipeline_runs_it_with_its_singletons_and_calibration(trained):
    nlp = spacy.blank("nl")
    pipe = nlp.add_pipe("acncr", config={"pretrained": str(trained / "model")})
    doc = nlp(TEXT)
    assert (
        texts(doc) == texts(spacy.load(trained / "model")(TEXT)) == [["Anna", "zij"], ["een fiets"]]
    )
    assert [(c.main.text, c.label) for c in doc._.coref.clusters] == [
        ("Anna", ""),
        ("een fiets", ""),
    ]
    assert pipe.network.calibration and not pipe.lang.files()


def test_spacy_evaluate_and_the_command_work_on_it(trained):
    acncr("convert", trained / "a.conllu", trained / "a.spacy")
    assert evaluate(str(trained / "model"), trained / "a.spacy")["coref_f"] == 1
    (trained / "a.txt").write_text(TEXT)
    with pytest.warns(UserWarning, match="Rewriting is for English only"):
        result = acncr(
            "resolve", trained / "a.txt", "--pretrained", trained / "model", "-f", "jsonl"
        )
    record = json.loads(result.stdout)
    assert (record["resolved"], len(record["clusters"])) == (TEXT, 2)


def test_a_word_that_looks_english_is_not_rewritten():
    doc = spacy.blank("da")("Anna bor her nu.")
    doc.spans["coref_clusters_1"] = [doc[0:1], doc[2:3]]
    with pytest.warns(UserWarning, match="English only"):
        assert (
            doc._.coref.resolve()
            == doc._.coref.chunk(doc[2:]).text.join(["Anna bor ", ""])
            == doc.text
        )


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--lang nl --pretrained en-fast", "en-fast is for en"),
        ("--encoder x --pretrained en-fast", "leave out --pretrained"),
        ("--lang qq", "xx serves any"),
    ],
)
def test_options_that_contradict_each_other(options, advice, tmp_path):
    result = acncr("train", "a.conllu", "b.conllu", "-o", tmp_path / "model", *options.split())
    assert result.exit_code == 2 and advice in result.stderr
