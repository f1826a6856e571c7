"""Training, from the project's commands down to awkward documents."""

import json
import shutil
import subprocess
import sys

import pytest
import spacy
from conftest import ROOT, STORY, marked, texts
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import load_config

from spacy_acncr.doc.clusters import write_clusters
from spacy_acncr.doc.reading import read_text
from spacy_acncr.training import run

SMALL = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "layers": 2, "tuned_layers": 1}
SMALL_OVERRIDES = {f"components.acncr.model.{name}": value for name, value in SMALL.items()}


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "project.yml", folder)
    shutil.copytree(ROOT / "configs", folder / "configs")
    shutil.copytree(ROOT / "assets", folder / "assets", ignore=shutil.ignore_patterns("gum"))
    command = [sys.executable, "-m", "spacy", "project", "run", "smoke"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (folder / "log").write_text(done.stdout)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def paths(smoke):
    sample = str(smoke / "corpus" / "sample.spacy")
    return {"paths.train": sample, "paths.dev": sample}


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


def test_an_interrupted_run_goes_on(paths, tmp_path, monkeypatch, capsys):
    overrides = {"training.max_steps": 6, "paths.cache": str(tmp_path / "cache")}
    config = load_config(ROOT / "configs" / "supervised.cfg", overrides | paths | SMALL_OVERRIDES)
    save, steps = run._save_progress, []

    def save_and_stop_once(nlp, optimizer, output, progress):
        save(nlp, optimizer, output, progress)
        assert max(optimizer.nr_update.values()) == progress["step"]  # it did not start anew
        steps.append(progress["step"])
        if steps == [2, 4]:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "SAVE_EVERY", 2)
    monkeypatch.setattr(run, "_save_progress", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        run.train(config, tmp_path)
    run.train(config, tmp_path)
    run.train(config, tmp_path)
    assert steps == [2, 4, 6]
    assert "Going on from step 4 of 6" in capsys.readouterr().out
    assert (tmp_path / "model-best" / "acncr" / "weights.safetensors").exists()


def test_fine_tuning_starts_from_the_bundled_weights(paths, tmp_path):
    overrides = paths | {"training.max_steps": 1, "training.batcher.size": 50}
    overrides |= {"paths.start_from": "en-fast"}
    spacy_train(ROOT / "configs" / "finetune.cfg", tmp_path, overrides=overrides)
    assert ["Maria", "She", "her", "Maria"] in texts(spacy.load(tmp_path / "model-last")(STORY))
    shutil.rmtree(tmp_path)


def test_the_adaptive_resolver_trains_with_spacy_train(paths, tmp_path):
    overrides = paths | {"training.max_steps": 10, "training.eval_frequency": 10}
    spacy_train(ROOT / "configs" / "adaptive.cfg", tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-best").meta["performance"]["coref_f"] > 0.85


def test_the_papers_settings_train(paths, tmp_path):
    overrides = paths | SMALL_OVERRIDES | {"training.max_steps": 1, "training.batcher.size": 50}
    spacy_train(ROOT / "configs" / "paper.cfg", tmp_path, overrides=overrides)
    settings = spacy.load(tmp_path / "model-last").get_pipe("acncr").network.settings
    assert (settings.window, settings.max_width, settings.lstm_width) == (128, 10, 200)


def test_a_student_inherits_its_teachers_head_and_learns_from_unlabelled_text(fast):
    nlp = spacy.load("en_core_web_sm")
    config = {"model": SMALL, "linker": "best", "objective": {"teacher": "en-fast", "dropout": 0.0}}
    pipe = nlp.add_pipe("acncr", config=config)
    examples = [Example(nlp.make_doc(STORY), nlp.make_doc(STORY))]
    spacy.util.fix_random_seed(0)
    pipe.initialize(lambda: examples)
    assert pipe.network.pairs.biaffine.weight.equal(
        fast.get_pipe("acncr").network.pairs.biaffine.weight
    )
    pipe.network.spans.cheap_output.bias.data -= 12
    assert texts(nlp(STORY)) != texts(fast(STORY))
    optimizer = pipe.create_optimizer()
    optimizer.learn_rate = 5e-4
    losses = [pipe.update(examples, sgd=optimizer)["acncr"] for _ in range(40)]
    assert losses[-1] < 0.2 * losses[0]
    assert texts(nlp(STORY)) == texts(fast(STORY))


@pytest.mark.parametrize("layers", [0, 1])
def test_training_may_go_on_with_adapters_in_more_layers(layers, tmp_path):
    nlp, pipe = small(model=SMALL | {"tuned_layers": layers})
    reference = marked(nlp.make_doc, "[Tom]1 lost [his]1 keys")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    pipe.initialize(lambda: examples)
    pipe.update(examples, sgd=pipe.create_optimizer())
    pipe.to_disk(tmp_path / "first")
    deeper = spacy.blank("en").add_pipe("acncr", config={"model": {"tuned_layers": 2}})
    deeper.initialize(lambda: examples, start_from=str(tmp_path / "first"))
    (window,) = pipe.network.encoder.windows(read_text(reference))
    first, second = (p.network.encoder.eval() for p in (pipe, deeper))
    learned = [bool(adapter.up.weight.any()) for adapter in second.adapters]
    assert learned == [False] * 6 * (2 - layers) + [True] * 6 * layers
    assert first(window).equal(second(window))


def test_token_vectors_are_standardised_once_and_stay_so_when_saved(tmp_path):
    nlp, pipe = small(precision="float32")
    reference = marked(nlp.make_doc, f"[Tom]1 lost [his]1 keys. {STORY} {STORY.lower()}")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    pipe.initialize(lambda: examples)
    encoder = pipe.network.encoder
    (window,) = encoder.windows(read_text(reference))
    vectors, standard = encoder(window), encoder.standard.clone()
    assert vectors.mean(0).abs().max() < 1e-4 and vectors.std(0).std() < 1e-4
    pipe.update(examples, sgd=pipe.create_optimizer())
    pipe.to_disk(tmp_path / "saved")
    again = spacy.blank("en").add_pipe("acncr", config={"pretrained": str(tmp_path / "saved")})
    assert again.network.encoder.standard.equal(standard)


def small(**config):
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe("acncr", config={"model": SMALL, **config})


def test_awkward_documents_train_and_what_is_masked_is_counted(capsys):
    nlp, pipe = small(objective={"max_tokens": 100})
    off = Doc(nlp.vocab, ["Ann", "ette", "lost", "her", "hat"], [False, True, True, True, False])
    write_clusters(off, [[(0, 1), (3, 4)]])
    long = marked(nlp.make_doc, "[Tom]1 lost [his]1 keys.\n" * 60 + "and so on " * 80)
    examples = [
        Example(nlp.make_doc(d.text), d)
        for d in (off, long, nlp.make_doc("Rain."), nlp.make_doc(" "))
    ]
    spacy.util.fix_random_seed(0)
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 2e-4
    report = "4 training documents, 2 without clusters; 122 mentions, 1 masked"
    assert report in capsys.readouterr().err
    losses = [nlp.update(examples, sgd=optimizer)["acncr"] for _ in range(10)]
    assert losses[-1] < 0.8 * losses[0]
    assert all(parameter.isfinite().all() for parameter in pipe.network.parameters())


@pytest.mark.parametrize("mixed", [False, True])
def test_unmarked_singletons_are_denied_only_if_no_document_marks_any(mixed):
    nlp, pipe = small(linker="best")
    plain, full = (marked(nlp.make_doc, "[Tom]1 lost [his]1 keys") for _ in range(2))
    full.spans["acncr_all_mentions"] = [full[0:1], full[2:3], full[2:4]]
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in (plain, full)[: 1 + mixed]]
    pipe.initialize(lambda: examples)
    pipe.update(examples[:1])
    corefers, is_mention = pipe.network.spans.cheap_output.bias.grad.tolist()
    assert corefers != 0 and (is_mention == 0) == mixed


def test_a_partial_document_can_teach_only_which_mention_is_meant():
    nlp, pipe = small(linker="best", objective={"partial_preferences": True})
    no_choice = marked(nlp.make_doc, "[Ann]1 met Eve, and [she]1 smiled")
    choice = marked(nlp.make_doc, "[Ann]1 met [Eve]2, and [she]1 smiled")
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in (no_choice, choice)]
    for example in examples:
        example.reference.user_data["acncr_partial"] = True
    spacy.util.fix_random_seed(0)
    pipe.initialize(lambda: examples)
    first, second = (pipe.update([example])["acncr"] for example in examples)
    assert first == 0 < second


def test_training_without_any_cluster_is_refused():
    nlp, _ = small()
    with pytest.raises(ValueError, match="No training document has clusters"):
        nlp.initialize()


@pytest.mark.parametrize(
    ("config", "learning"),
    [
        ({}, {"encoder", "spans", "detector", "pairs", "actor", "critic"}),
        ({"linker": "best"}, {"encoder", "spans", "detector", "pairs"}),
        ({"linker": "supervised"}, {"encoder", "spans", "detector", "pairs", "actor"}),
        (
            {"objective": {"detection_weight": 0.0}},
            {"encoder", "spans", "pairs", "actor", "critic"},
        ),
        (
            {"objective": {"train_encoder": False}},
            {"spans", "detector", "pairs", "actor", "critic"},
        ),
        ({"objective": {"train_scorer": False}}, {"actor", "critic"}),
    ],
)
def test_the_switches_decide_what_learns(config, learning):
    nlp, pipe = small(**config)
    reference = marked(nlp.make_doc, "[Tom]1 lost [his]1 keys")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    spacy.util.fix_random_seed(0)
    nlp.initialize(lambda: examples)
    network = pipe.network
    network.spans.cheap_output.bias.data.zero_()  # so that the actor has candidates to walk
    pipe.update(examples)
    parts = {"encoder": network.encoder, "spans": network.spans, "pairs": network.pairs}
    parts |= dict(network.policy.named_children())
    found = {n for n, part in parts.items() if any(p.grad is not None for p in part.parameters())}
    # Only the detection loss reaches the output for "is any mention".
    gradient = network.spans.cheap_output.bias.grad
    assert found | ({"detector"} if gradient is not None and gradient[1] else set()) == learning
