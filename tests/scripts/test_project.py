"""project.yml, run as a user runs it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
import srsly
from conftest import ROOT, SMALL_OVERRIDES, texts
from spacy.tokens import DocBin
from spacy.training import Example
from weasel.util import load_project_config


def project_in(folder):
    shutil.copy(ROOT / "project.yml", folder)
    for name in ("configs", "scripts", "assets"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("gum", "data"))

    def run(name, *options, **env):
        command = [sys.executable, "-m", "weasel", "run", name, ".", *options]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, env=os.environ | env
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "log").write_text(project_in(folder)("smoke"))
    yield folder
    shutil.rmtree(folder)


def test_the_smoke_run_learns_its_sample_and_prints_the_metrics(smoke):
    assert all(name in (smoke / "log").read_text() for name in ("MUC", "B3", "CEAFe", "CoNLL"))
    scores = json.loads((smoke / "metrics" / "smoke.json").read_text())["spans_sc_per_type"]
    assert min(scores[name]["f"] for name in ("CoNLL", "LEA", "Mentions")) > 0.9
    nlp = spacy.load(smoke / "training" / "smoke" / "model-best")
    assert ["Tom", "his", "He"] in texts(nlp("Tom lost his keys again. He looked for them."))


def test_the_actor_critic_stage_learns_from_a_random_start(smoke, paths):
    """The scorer is the smoke run's; the policy is new, and is not given its prior."""
    nlp = spacy.load(smoke / "training" / "smoke" / "supervised" / "model-best")
    pipe = nlp.get_pipe("acncr")
    pipe.linker, pipe.objective = "actor-critic", type(pipe.objective)(train_scorer=False)
    pipe.network.policy.use_prior = False
    docs = DocBin().from_disk(paths["paths.train"]).get_docs(nlp.vocab)
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    spacy.util.fix_random_seed(0)
    pipe.threshold, optimizer = 0.8, pipe.create_optimizer()
    optimizer.learn_rate = 0.01
    before = nlp.evaluate(examples)["coref_f"]
    for _ in range(12):
        pipe.update(examples, sgd=optimizer)
    assert before < 0.5 and nlp.evaluate(examples)["coref_f"] > 0.9


def test_train_runs_end_to_end_and_then_skips_what_is_done(data, tmp_path):
    tiny = SMALL_OVERRIDES | {"training.max_steps": 1}
    options = "".join(f" --{key} {value}" for key, value in tiny.items())
    run, variables = project_in(tmp_path), ("--vars.documents", "1", "--vars.options", options)
    assert "Skipping" not in run("train", *variables, ACNCR_DATA=str(data))
    assert "CoNLL" in json.loads((tmp_path / "metrics" / "gold-tokens.json").read_text())
    assert "coref_f" in json.loads((tmp_path / "metrics" / "raw-text.json").read_text())
    assert run("train", *variables, ACNCR_DATA=str(data)).count("Skipping") == 4
    shutil.rmtree(tmp_path)


def test_the_recipe_stays_readable():
    commands = srsly.read_yaml(ROOT / "project.yml")["commands"]
    assert len(commands) <= 18 and all(c["deps"] and c["outputs"] for c in commands)
    filled = load_project_config(ROOT)["commands"]
    for key in ("script", "deps", "outputs"):
        assert [len(c[key]) for c in filled] == [len(c[key]) for c in commands]
    assert max(map(len, (ROOT / "project.yml").read_text().splitlines())) <= 220


def test_each_stage_of_the_bundled_weights_runs_once_and_after_what_it_reads(tmp_path):
    commands = {command["name"]: command for command in load_project_config(ROOT)["commands"]}
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    (tmp_path / "corpus" / "mixed").mkdir(parents=True)
    (tmp_path / "corpus" / "partial").mkdir()
    for name in ("decisions", "labelled", "mixed/first", "mixed/last-a", "mixed/last-b"):
        (tmp_path / "corpus" / f"{name}.spacy").touch()
    dry = [*shlex.split(commands["train-mixed"]["script"][0]), "--dry-run", "--no-print-directory"]
    done = subprocess.run(dry, cwd=tmp_path, capture_output=True, text=True, check=True)

    made = {"corpus/dev.spacy", "corpus/train-commercial.spacy"}
    for line in done.stdout.splitlines():
        inputs = list(map(Path, re.findall(r"(?<!\S)(?:training|corpus)/\S+", line)))
        output = inputs.pop(3 if "mix_corpora" in line else 0)
        for path in [*inputs, *map(Path, re.findall(r"configs/\S+", line))]:
            assert {str(path), str(path.parent)} & made or (tmp_path / path).exists(), line
        assert str(output) not in made
        made.add(str(output))
    assert {str(Path(path).parent) for path in commands["train-mixed"]["outputs"]} <= made
