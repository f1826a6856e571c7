"""acncr as a listener of a `transformer` component."""

import shutil

import pytest
import spacy
import torch
from conftest import ROOT, STORY, texts
from spacy.cli.train import train
from transformers import AutoModel

NAME = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def folder(paths, tmp_path_factory):
    folder = tmp_path_factory.mktemp("listener")
    changes = {"max_steps": 40, "eval_frequency": 40, "batcher.size": 60}
    changes |= {"optimizer.learn_rate.warmup_steps": 2, "optimizer.learn_rate.initial_rate": 2e-4}
    overrides = paths | {f"training.{key}": value for key, value in changes.items()}
    overrides["components.transformer.model.transformer_config"] = {"num_hidden_layers": 2}
    train(ROOT / "configs" / "transformer.cfg", folder, overrides=overrides)
    yield folder / "model-last"
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def trained(folder):
    return spacy.load(folder)


def test_gradients_reach_the_transformer_and_no_second_one_is_saved(trained, folder):
    tuned, published = (
        trained.get_pipe("transformer").model.transformer,
        AutoModel.from_pretrained(NAME),
    )
    name = "encoder.layer.0.output.dense.weight"
    assert not torch.allclose(tuned.get_parameter(name), published.get_parameter(name), atol=2e-4)
    assert trained.meta["performance"]["coref_f"] > 0.3
    assert not (folder / "acncr" / "encoder").exists()


def test_replace_listeners_and_saving_change_no_result(trained, folder, tmp_path):
    nlp, text = spacy.load(folder), STORY.replace(". ", ".\n")
    nlp.replace_listeners("transformer", "acncr", ["model.tok2vec"])
    nlp.remove_pipe("transformer")
    nlp.to_disk(tmp_path)
    assert texts(nlp(text)) == texts(spacy.load(tmp_path)(text)) == texts(trained(text)) != []


def test_missing_trf_data_is_an_error(trained):
    with pytest.raises(ValueError, match=r"no doc\._\.trf_data"):
        trained(STORY, disable=["transformer"])


def test_tokens_without_a_vector_are_an_error(trained):
    with pytest.raises(ValueError, match="tokens without a vector"):
        trained(" ".join(f"zq{i}x9f7kq{i}w3" for i in range(128)))
    assert trained("Zoë \u200b met 李明 🎉.")._.coref.resolve()


def test_its_weights_cannot_be_used_alone(folder):
    with pytest.raises(ValueError, match="listen to a transformer"):
        spacy.blank("en").add_pipe("acncr", config={"pretrained": str(folder)}).load()
