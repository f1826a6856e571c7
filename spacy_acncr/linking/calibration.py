"""From the scorer's probability for a link, which is too high, to the chance that it is right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit

from ..lang.traits import Kind
from ..model.network import Detection
from ..text.clusters import Prediction
from ..text.text import Bounds

Floats = NDArray[np.float64]
_GROUPS = {"i": 0, "we": 1, "you": 1, "he": 2, "she": 2, "it": 3, "they": 4}
_NAME, _OTHER = 5, 6
_EDGE = 0.0005
_SUREST = 8.0
WIDTH = _OTHER + 1 + 4
_UNCHANGED = [1.0] + [0.0] * (WIDTH - 1)


def evidence(detection: Detection, found: Prediction) -> dict[Bounds, list[float]]:
    """For each link that the scores made: its odds, those of its two spans, and its kind."""
    rows = {(start, end): row for row, (start, end) in enumerate(detection.bounds.tolist())}
    logits = detection.logits[:, 0].clamp(-_SUREST, _SUREST).tolist()
    features = {}
    for mention in (m for cluster in found.clusters for m in sorted(cluster)[1:]):
        link = found.links.get(mention)
        if link is None or link.rule or mention not in rows or link.bounds not in rows:
            continue
        row = rows[mention]
        other = _NAME if detection.table.kind[row] == Kind.NAME else _OTHER
        group = _GROUPS.get(detection.table.pronouns[row] or "", other)
        odds = logit(min(max(found.scores[mention], _EDGE), 1 - _EDGE))
        spans = logits[row], logits[rows[link.bounds]]
        kinds = (float(group == kind) for kind in range(_OTHER + 1))
        features[mention] = [odds, odds * (group < _NAME), *spans, *kinds]
    return features


def calibrated(weights: Sequence[float], detection: Detection, found: Prediction) -> Prediction:
    features = evidence(detection, found)
    chances = expit(np.reshape([*features.values()], (-1, WIDTH)) @ weights).round(3).tolist()
    return replace(found, scores=found.scores | dict(zip(features, chances, strict=True)))


def fit(
    features: Floats, right: NDArray[np.bool_], prior: Sequence[float] | None = None
) -> list[float]:
    """Logistic regression, drawn a little towards the `prior`, or towards changing nothing."""
    from scipy.optimize import minimize  # every spaCy program imports this module

    signs, start = np.where(right, 1.0, -1.0), np.array(prior or _UNCHANGED)

    def loss(weights: Floats) -> float:
        distance = np.square(weights - start).sum()
        return distance / 2 - log_expit(signs * (features @ weights)).sum()

    return minimize(loss, start).x.round(4).tolist()
