"""Saving and loading: whole, offline, and never with a random head."""

import json
import os
import pickle
import shutil
import subprocess
import sys

import psutil
import pytest
import safetensors.torch
import spacy
from conftest import ROOT, STORY, texts, with_component

from spacy_acncr.files import replacing
from spacy_acncr.lang.constraints import NO_CONSTRAINTS
from spacy_acncr.lang.en.neutral import NeutralPronouns
from spacy_acncr.storage import FORMAT_VERSION, PRETRAINED
from spacy_acncr.text.reading import read_text

ARPA = """\\data\\
ngram 1=6
ngram 2=2

\\1-grams:
-1\t<unk>\t0
-9\t<s>\t0
-1\t</s>\t0
-1\tcourt\t-3
-1\tcase\t0
-2\t's\t0

\\2-grams:
-0.1\tcase 's
-1\t<s> case

\\end\\
"""


def offline(code, tmp_path):
    """Run with an empty model cache and no hub."""
    env = os.environ | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    env.pop("HF_HUB_CACHE", None)
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def saved(nlp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    nlp.to_disk(folder / "first")
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture
def bundled(tmp_path):
    return shutil.copytree(PRETRAINED / "en-base", tmp_path / "weights")


def test_a_moved_pipeline_loads_offline(nlp, saved, tmp_path):
    done = offline(f"import spacy; print(spacy.load({str(saved)!r})({STORY!r})._.coref)", tmp_path)
    assert (done.stdout, done.stderr) == (f"{nlp(STORY)._.coref}\n", "")


def test_a_loaded_pipeline_keeps_none_of_its_files_mapped(saved):
    nlp = spacy.load(saved)
    assert texts(nlp(STORY))
    assert not [m.path for m in psutil.Process().memory_maps() if m.path.startswith(str(saved))]


def test_an_unreachable_hub_is_a_clear_error(tmp_path):
    done = offline("import spacy; spacy.blank('en').add_pipe('acncr').load()", tmp_path)
    assert "OSError: Cannot load the encoder 'FacebookAI/roberta-base'" in done.stderr
    assert "name a folder" in done.stderr


def test_the_encoder_may_be_a_folder_but_not_another_model(nlp, saved):
    local = with_component("acncr", model={"encoder": str(saved / "acncr" / "encoder")})
    assert texts(local(STORY)) == texts(nlp(STORY))
    other = {"model": {"encoder": "sentence-transformers/all-MiniLM-L6-v2"}}
    with pytest.raises(OSError, match="has no weights for"):
        spacy.blank("en").add_pipe("acncr", config=other).load()


def test_a_copy_of_the_encoder_with_one_other_weight_is_refused(saved, nlp, tmp_path):
    nlp.get_pipe("acncr").export(tmp_path / "export")
    copy = shutil.copytree(saved / "acncr" / "encoder", tmp_path / "copy")
    tensors = safetensors.torch.load_file(copy / "model.safetensors")
    tensors["encoder.layer.1.output.dense.weight"][5, 5] += 1
    safetensors.torch.save_file(tensors, copy / "changed", {"format": "pt"})
    (copy / "changed").replace(copy / "model.safetensors")
    config = {"pretrained": str(tmp_path / "export"), "model": {"encoder": str(copy)}}
    with pytest.raises(ValueError, match="has other weights"):
        spacy.blank("en").add_pipe("acncr", config=config).load()


@pytest.fixture(params=["fast", "adaptive"])
def small(request):
    return request.getfixturevalue(request.param)


def test_pickling_the_pipeline(small):
    expected = texts(small(STORY))
    assert texts(pickle.loads(pickle.dumps(small))(STORY)) == expected


def test_to_bytes(small):
    name = small.pipe_names[-1]
    fresh = with_component(name, pretrained=None)
    with pytest.raises(ValueError, match="has no weights"):
        fresh(STORY)
    fresh.get_pipe(name).from_bytes(small.get_pipe(name).to_bytes())
    assert texts(fresh(STORY)) == texts(small(STORY))


def test_en_fast_and_its_export_need_no_hub(fast, tmp_path):
    fast.get_pipe("acncr").export(tmp_path / "mine")
    code = f"""
import spacy
for name in ("en-fast", {str(tmp_path / "mine")!r}):
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("acncr", config={{"pretrained": name}})
    print(nlp({STORY!r})._.coref)
"""
    done = offline(code, tmp_path)
    assert (done.stdout, done.stderr) == (f"{fast(STORY)._.coref}\n" * 2, "")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_weights_of_an_earlier_format_give_the_clusters_that_they_gave(version, tmp_path):
    folder = ROOT / "tests" / "cases" / f"format-{version}"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    # The rules that came with format 4 correct some links of the earlier weights.
    rules = {"@misc": "acncr.Constraints.v1"} | vars(NO_CONSTRAINTS) | {"identity": True}
    config = {"precision": "float32"} | ({"constraints": rules} if version < 4 else {})
    nlp = with_component("acncr", "en_core_web_sm", pretrained=str(folder), **config)
    nlp.get_pipe("acncr").to_disk(tmp_path / "again")
    for pipeline in (
        nlp,
        with_component("acncr", "en_core_web_sm", pretrained=str(tmp_path / "again"), **config),
    ):
        assert texts(pipeline(expected["text"])) == expected["clusters"]
    scores = [score for c in nlp(expected["text"])._.coref.clusters for score in c.scores]
    assert scores == pytest.approx(expected["scores"], abs=0.005)
    if "tags" in expected:
        blank = with_component("acncr", pretrained=str(folder), **config)
        assert [token.tag_ for token in blank(expected["text"])] == expected["tags"]


def edit_meta(folder, **changes):
    path = folder / "meta.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "weights.safetensors").unlink(), "weights.safetensors is missing"),
        (lambda f: os.truncate(f / "weights.safetensors", 999), "safetensors fails its checksum"),
        (lambda f: (f / "meta.json").write_text("{"), "meta.json is not a JSON object"),
        (lambda f: edit_meta(f, format_version=99), "format version 99"),
        (lambda f: edit_meta(f, encoder_fingerprint="0"), "has other weights"),
        (lambda f: edit_meta(f, encoder_files=["encoder/config.json"]), "config.json is missing"),
        (shutil.rmtree, "No weights named"),
    ],
)
def test_missing_or_damaged_weights(bundled, damage, message):
    damage(bundled)
    nlp = spacy.blank("en")
    nlp.add_pipe("acncr", config={"pretrained": str(bundled)})
    for _ in range(2):
        with pytest.raises((ValueError, OSError), match=message):
            nlp(STORY)


def test_a_config_that_contradicts_the_weights(saved):
    with pytest.raises(ValueError, match=r"model\.window to 128"):
        spacy.load(saved, config={"components.acncr.model.window": 128})


def test_a_users_language_model_is_used_and_saved(tmp_path):
    def fits(nlp):
        doc = nlp("A case came to the court. Its authority was clear.")
        pipe = nlp.get_pipe("acncr_adaptive")
        its = NeutralPronouns(read_text(doc), pipe.lang.lexicon, pipe.lang.lm).at(7)
        return its.compatibility([1]), its.compatibility([5])

    assert fits(with_component("acncr_adaptive")) == (0, 1)
    (tmp_path / "mine.arpa").write_text(ARPA)
    with_component("acncr_adaptive", lm=str(tmp_path / "mine.arpa")).to_disk(tmp_path / "nlp")
    (tmp_path / "mine.arpa").write_text("not a model")
    assert fits(spacy.load(tmp_path / "nlp")) == (1, 0)
    with pytest.raises(ValueError, match=r"mine\.arpa is not an ARPA or binary KenLM model"):
        with_component("acncr_adaptive", lm=str(tmp_path / "mine.arpa"))(STORY)


def test_export_replaces_no_other_folder(adaptive, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="not an earlier export"):
        adaptive.get_pipe("acncr_adaptive").export(tmp_path)
    adaptive.get_pipe("acncr_adaptive").export(tmp_path / "weights")
    exported = with_component("acncr_adaptive", pretrained=str(tmp_path / "weights"))
    assert texts(exported(STORY)) == texts(adaptive(STORY))
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_saving_touches_only_our_own_files(adaptive, fast, tmp_path):
    (tmp_path / "encoder").mkdir()
    for name in ("notes.txt", "encoder/notes.txt"):
        (tmp_path / name).write_text("mine")
    pipe = fast.get_pipe("acncr")
    pipe.to_disk(tmp_path)
    pipe.export(tmp_path)
    assert not (tmp_path / "encoder" / "model.safetensors").exists()
    with pytest.raises(FileExistsError, match="is not part of a saved acncr_adaptive"):
        adaptive.get_pipe("acncr_adaptive").to_disk(tmp_path)
    assert texts(with_component("acncr", pretrained=str(tmp_path))(STORY)) == texts(fast(STORY))
    assert [path.read_text() for path in tmp_path.rglob("notes.txt")] == ["mine"] * 2
    assert not list(tmp_path.glob(".*"))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyError), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyError
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.txt", "old")]


def test_the_bundled_files_are_within_their_budgets():
    def megabytes(name):
        return sum(path.stat().st_size for path in (PRETRAINED / name).rglob("*")) / 1e6

    assert megabytes("en-base") <= 35
    assert megabytes("en-large") <= 25
    assert megabytes("en-fast") <= 28
    assert megabytes("english") <= 20


def test_the_large_weights_fit_their_published_encoder(nlp):
    large = with_component("acncr", pretrained="en-large")
    assert texts(large(STORY)) == texts(nlp(STORY))
    assert large.get_pipe("acncr").network.calibration
