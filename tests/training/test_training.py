"""What the components learn, and from which documents."""

import shutil
from contextlib import nullcontext

import pytest
import spacy
from conftest import ROOT, SMALL, SMALL_OVERRIDES, STORY, marked, texts
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.training import Example

from spacy_acncr.text.clusters import write_clusters
from spacy_acncr.text.reading import read_text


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
    first, second = (p.network.encoder.eval() for p in (pipe, deeper))
    learned = [bool(adapter.up.weight.any()) for adapter in second.adapters]
    assert learned == [False] * 6 * (2 - layers) + [True] * 6 * layers
    assert vectors_of(first, reference).equal(vectors_of(second, reference))


def test_training_may_go_on_with_pruning(tmp_path):
    nlp, pipe = small()
    reference = marked(nlp.make_doc, "[Tom]1 lost [his]1 keys")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    pipe.initialize(lambda: examples)
    pipe.to_disk(tmp_path / "first")
    later = spacy.blank("en").add_pipe("acncr", config={"model": {"prune": True}})
    later.initialize(lambda: examples, start_from=str(tmp_path / "first"))
    assert later.network.settings.prune and not pipe.network.settings.prune


def test_token_vectors_are_standardised_once_and_stay_so_when_saved(tmp_path):
    nlp, pipe = small(precision="float32")
    reference = marked(nlp.make_doc, f"[Tom]1 lost [his]1 keys. {STORY} {STORY.lower()}")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    pipe.initialize(lambda: examples)
    encoder = pipe.network.encoder
    vectors, standard = vectors_of(encoder, reference), encoder.standard.clone()
    assert vectors.mean(0).abs().max() < 1e-4 and vectors.std(0).std() < 1e-4
    pipe.update(examples, sgd=pipe.create_optimizer())
    pipe.to_disk(tmp_path / "saved")
    again = spacy.blank("en").add_pipe("acncr", config={"pretrained": str(tmp_path / "saved")})
    assert again.load().network.encoder.standard.equal(standard)


def vectors_of(encoder, doc):
    ((_, vectors),) = encoder(read_text(doc))
    return vectors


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
    losses = [nlp.update(examples, sgd=optimizer)["acncr"] for _ in range(16)]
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
        nlp.initialize(lambda: [Example(nlp.make_doc(STORY), nlp.make_doc(STORY))])


def test_new_genres_are_added_to_the_starting_weights(capsys):
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("acncr", config={"linker": "best"})
    reference = marked(nlp.make_doc, "[Tom]1 lost [his]1 keys")
    reference.user_data["acncr_genre"] = "lease"
    examples = [Example(nlp.make_doc(reference.text), reference)]
    pipe.initialize(lambda: examples, start_from="en-fast")
    assert "adding the genres lease" in capsys.readouterr().err
    assert pipe.network.genres[0] == "academic" and pipe.network.genres[-1] == "lease"
    table = pipe.network.pairs.genre.table
    assert table[-1].equal(table[0])
    spacy.util.fix_random_seed(0)
    pipe.update(examples * 12)
    assert table.grad[-1].any()


@pytest.mark.parametrize(("setting", "refused"), [("lstm_width", False), ("span_width", True)])
def test_a_new_policy_frees_only_the_policys_settings(setting, refused):
    pipe = spacy.blank("en").add_pipe("acncr", config={"model": {setting: 16}})
    reference = marked(spacy.blank("en"), "[Tom]1 lost [his]1 keys")
    with pytest.raises(ValueError, match=f"model.{setting} to 16") if refused else nullcontext():
        pipe.initialize(
            lambda: [Example(reference, reference)], start_from="en-fast", new_policy=True
        )
        assert pipe.network.policy.actor.lstm.hidden_size == 16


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


def test_an_update_changes_the_weights_in_their_own_storage():
    nlp, pipe = small()
    reference = marked(nlp.make_doc, f"[Tom]1 lost [his]1 keys. {STORY}")
    examples = [Example(nlp.make_doc(reference.text), reference)]
    optimizer = nlp.initialize(examples.copy)
    parameters = pipe.network.trained_parameters().values()
    before = [(p.untyped_storage(), p.detach().clone()) for p in parameters]
    pipe.update(examples, sgd=optimizer)
    pairs = list(zip(parameters, before, strict=True))
    assert all(p.untyped_storage() is storage for p, (storage, _) in pairs)
    assert any(not p.equal(old) for p, (_, old) in pairs)


def test_bfloat16_gives_nearly_the_gradients_of_float32():
    gradients = []
    for bfloat16 in (False, True):
        nlp, pipe = small(model=SMALL | {"adapter_rank": 0}, objective={"bfloat16": bfloat16})
        reference = marked(nlp.make_doc, f"[Tom]1 lost [his]1 keys. {STORY}")
        examples = [Example(nlp.make_doc(reference.text), reference)]
        spacy.util.fix_random_seed(0)
        pipe.initialize(examples.copy)
        pipe.update(examples)
        gradients.append(pipe.network.encoder.model.encoder.layer[-1].output.dense.weight.grad)
    exact, rounded = gradients
    assert 0 < (exact - rounded).norm() < 0.2 * exact.norm()
