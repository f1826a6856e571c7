"""Averaging the weights of models."""

import average
import pytest
import spacy
import torch


def load(weights):
    return spacy.blank("en").add_pipe("acncr", config={"pretrained": str(weights)}).load()


def test_the_result_lies_halfway(tmp_path):
    pipe = load("en-base")
    before = {name: p.detach().clone() for name, p in pipe.network.trained_parameters().items()}
    for parameter in pipe.network.trained_parameters().values():
        parameter.data *= 2
    pipe.export(tmp_path / "doubled")
    average.main(tmp_path / "mean", ["en-base", str(tmp_path / "doubled")])
    for name, parameter in load(tmp_path / "mean").network.trained_parameters().items():
        assert torch.allclose(parameter, 1.5 * before[name], rtol=1e-3, atol=1e-6)


def test_unlike_models_are_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(SystemExit, match="en-fast has other settings or genres than en-base"):
        average.main(tmp_path / "mean", ["en-base", "en-fast"])
    assert not list(tmp_path.iterdir())
