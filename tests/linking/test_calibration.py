"""Confidences that are the chance of being right."""

import json

import calibrate
import numpy as np
import pytest
from conftest import STORY, marked, texts, with_component
from scipy.special import expit
from spacy.tokens import DocBin

from spacy_acncr.linking import calibration
from spacy_acncr.training.corpus import make_corpus


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_finds_the_true_chances(seed):
    draw = np.random.default_rng(seed)
    features = draw.normal(size=(5000, calibration.WIDTH))
    chances = expit(features @ draw.normal(scale=0.5, size=calibration.WIDTH))
    weights = calibration.fit(features, draw.random(5000) < chances)
    assert np.abs(expit(features @ weights) - chances).mean() < 0.025


def test_calibrating_changes_confidences_but_no_link(fast, paths, tmp_path):
    calibrate.main("en-fast", paths["paths.dev"], tmp_path / "new")
    before, after = fast(STORY), with_component("acncr", pretrained=str(tmp_path / "new"))(STORY)
    assert texts(after) == texts(before)
    old, new = ([c.scores for c in doc._.coref.clusters] for doc in (before, after))
    assert new != old and all(scores[0] == 1 and min(scores) > 0 for scores in new)


def test_a_dev_text_may_look_like_markup(parser, tmp_path):
    doc = marked(parser, "# News\n\n[Tom]1 lost `all` of [his]1 **keys**.")
    DocBin(docs=[doc]).to_disk(tmp_path / "dev.spacy")
    nlp = with_component("acncr", pretrained="en-fast")
    assert nlp.get_pipe("acncr").calibrate(make_corpus(tmp_path / "dev.spacy")(nlp)) == [True]


def test_weights_without_a_calibration_give_the_scorers_own_probabilities(fast, tmp_path):
    fast.get_pipe("acncr").export(tmp_path)
    meta = json.loads((tmp_path / "meta.json").read_text())
    del meta["calibration"]
    (tmp_path / "meta.json").write_text(json.dumps(meta))
    docs = with_component("acncr", pretrained=str(tmp_path))(STORY), fast(STORY)
    raw, calibrated = (sum(sum(c.scores) for c in doc._.coref.clusters) for doc in docs)
    assert raw > calibrated
