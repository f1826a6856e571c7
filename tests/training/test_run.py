"""Resumable runs, `acncr train`, and spaCy's own commands on our configs."""

import json
import shutil

import pytest
import safetensors.torch
import spacy
from conftest import ROOT, SMALL_OVERRIDES, STORY, texts, with_component
from spacy.cli._util import app as spacy_app
from spacy.cli.init_config import init_config
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.util import load_config
from typer.testing import CliRunner

from spacy_acncr.cli import app
from spacy_acncr.training import checkpoint, run
from spacy_acncr.training.config_parts import make_ordered_batcher, one_pass
from spacy_acncr.training.corpus import make_corpus

CONFIGS = sorted((ROOT / "configs").glob("*.cfg"))
SAMPLE = ROOT / "assets" / "sample.conllu"


@pytest.fixture
def stop_once(monkeypatch):
    """Interrupts the run just after its checkpoint of step 4."""
    save, steps = checkpoint.save, []

    def save_and_stop(folder, progress, *rest):
        save(folder, progress, *rest)
        steps.append(progress.steps)
        if progress.steps == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "SAVE_EVERY", 2)
    return lambda: (monkeypatch.setattr(checkpoint, "save", save_and_stop), steps)[1]


def config_of(name, paths, **training):
    changes = {f"training.{key}": value for key, value in training.items()}
    changes |= {"training.batcher.size": 120, "training.optimizer.learn_rate.warmup_steps": 1}
    return load_config(ROOT / "configs" / f"{name}.cfg", paths | SMALL_OVERRIDES | changes)


def weights_in(folder):
    return safetensors.torch.load_file(folder / "model-last" / "acncr" / "weights.safetensors")


@pytest.mark.parametrize("averages", [False, True], ids=["muon", "adam with averages"])
def test_a_resumed_run_ends_as_if_it_had_never_stopped(
    paths, tmp_path, stop_once, capsys, averages
):
    paths = paths | {"paths.cache": str(tmp_path / "cache")}
    config = config_of("supervised", paths, max_steps=7, eval_frequency=5, accumulate_gradient=2)
    if averages:
        config["training"]["optimizer"] |= {"@optimizers": "Adam.v1", "use_averages": True}
        config["components"]["acncr"]["linker"] = "actor-critic"
    run.train(config, tmp_path / "whole")
    steps = stop_once()
    with pytest.raises(KeyboardInterrupt):
        run.train(config, tmp_path / "cut")
    run.train(config, tmp_path / "cut")
    run.train(config, tmp_path / "cut")
    assert steps == [1, 2, 4, 6, 8]
    printed = capsys.readouterr().out
    assert "Going on from step 4" in printed and "already trained" in printed
    whole, cut = weights_in(tmp_path / "whole"), weights_in(tmp_path / "cut")
    assert all(tensor.equal(cut[name]) for name, tensor in whole.items())
    shutil.rmtree(tmp_path)


def test_with_no_limit_on_the_steps_patience_ends_the_run(paths, tmp_path):
    config = config_of("warm", paths, max_epochs=0, max_steps=0, eval_frequency=1, patience=2)
    config["training"]["optimizer"]["learn_rate"] = 0.0
    progress = checkpoint.Progress("new")
    steps = run.Run(config, tmp_path / "checkpoint", progress).steps(lambda which: None)
    assert [info["step"] for info in steps] == [0, 1, 2]


def test_averages_stand_in_for_the_weights_meanwhile(fast):
    pipe = fast.get_pipe("acncr").load()
    bias = pipe.network.spans.cheap_output.bias
    with fast.use_params({(pipe.model.id, "spans.cheap_output.bias"): bias.detach().numpy() - 99}):
        assert texts(fast(STORY)) == []
    assert texts(fast(STORY)) != []


def test_one_pass_keeps_the_order_and_ends_with_the_corpus(paths):
    examples = list(make_corpus(paths["paths.train"])(spacy.blank("en")))
    batches = list(make_ordered_batcher(60)(examples[::-1]))
    assert [example for batch in batches for example in batch] == examples
    rates = one_pass(paths["paths.train"], 60, 1.0, 2)
    found = [next(rates) for _ in range(len(batches) + 1)]
    assert found[:3] == [0, 0.5, 1] and found[-2] > found[-1] == 0


def acncr(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_acncr_train_resumes_and_leaves_weights_to_name(tmp_path, stop_once):
    """The corpus has a scheme of its own, in which "his" are the keys of the other man."""
    record = {
        "tokens": "Tom hid from Bob and lost his keys .".split(),
        "clusters": [[[3, 3], [6, 6]]],
    }
    (tmp_path / "a.jsonl").write_text((json.dumps(record) + "\n") * 2)
    corpus, output = tmp_path / "a.jsonl", tmp_path / "mine"
    arguments = ("train", corpus, corpus, "-o", output, "--pretrained", "en-fast", "--steps", 16)
    stop_once()
    assert acncr(*arguments).exit_code != 0 and not output.exists()
    result = acncr(*arguments)
    assert "Going on from step 4" in result.stderr and "16/16" in result.stderr
    assert "before: 100" not in result.stdout and "F1 after: 100.0" in result.stdout
    assert acncr(*arguments).stdout == result.stdout
    nlp = with_component("acncr", pretrained=str(output))
    assert texts(nlp("Tom hid from Bob and lost his keys .")) == [["Bob", "his"]]


def test_acncr_train_refuses_a_corpus_without_clusters_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "init_nlp", None)
    (tmp_path / "a.jsonl").write_text('{"text": "It rains.", "clusters": []}')
    with pytest.raises(ValueError, match=r"a\.jsonl: no document has a cluster"):
        acncr("train", tmp_path / "a.jsonl", SAMPLE, "-o", tmp_path / "mine")
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def spacy_command(*arguments, **overrides):
    options = [part for key, value in overrides.items() for part in (f"--{key}", value)]
    result = CliRunner().invoke(spacy_app, list(map(str, [*arguments, *options])))
    assert result.exit_code == 0, (result.output, result.exception)
    return result.output


@pytest.mark.parametrize("config", CONFIGS, ids=[path.stem for path in CONFIGS])
def test_debug_config(config, paths):
    assert "Config is valid" in spacy_command("debug", "config", config, **paths)


@pytest.mark.parametrize("name", ["finetune", "adaptive", "transformer"])
def test_debug_data_and_assemble(name, paths, tmp_path):
    config = ROOT / "configs" / f"{name}.cfg"
    start = {"paths.start_from": "en-fast"} if name == "finetune" else {}
    docs = list(DocBin().from_disk(paths["paths.train"]).get_docs(spacy.blank("en").vocab))
    DocBin(docs=docs * 13).to_disk(tmp_path / "train.spacy")  # spaCy asks for a hundred
    paths = paths | {"paths.train": tmp_path / "train.spacy"}
    assert "can be initialized" in spacy_command("debug", "data", config, **paths | start)
    spacy_command("assemble", config, tmp_path, **start)
    if name == "transformer":  # no weights fit it
        with pytest.raises(ValueError, match="initialised without data"):
            spacy.load(tmp_path)(STORY)
    else:
        assert texts(spacy.load(tmp_path)("Tom lost his keys.")) == [["Tom", "his"]]
    shutil.rmtree(tmp_path)


def test_initialising_without_data_takes_the_pretrained_weights(fast):
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("acncr", config={"pretrained": "en-fast"})
    nlp.initialize()
    assert texts(pipe(fast(STORY))) == texts(fast(STORY))


def test_the_config_of_spacy_init_config_is_stopped_with_advice(paths):
    config = init_config(lang="en", pipeline=["acncr"], optimize="efficiency", gpu=False)
    config["paths"] |= {key.split(".")[1]: value for key, value in paths.items()}
    with pytest.raises(ValueError, match=r"(?s)acncr train TRAIN.*finetune\.cfg"):
        init_nlp(config)
