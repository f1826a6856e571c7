"""Fitting a model's confidences to how often its links are right on a dev corpus."""

from collections.abc import Callable, Iterable

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..evaluation.metrics import right_links
from ..linking import calibration
from ..linking.decoding import Choices, resolve
from ..model.network import Network
from ..text.clusters import DEFAULT_PREFIX
from ..text.text import Text
from .gold import align


def calibrate(
    network: Network, choices: Choices, examples: Iterable[Example], read: Callable[[Doc], Text]
) -> list[bool]:
    """Returns whether each link was right. Few links move an earlier calibration little."""
    features, right = [], []
    for example in examples:
        if len(text := read(example.predicted)):
            detection, found, _ = resolve(network, text, None, choices)
            judged = right_links(
                map(sorted, found.clusters), align(example, DEFAULT_PREFIX, text).clusters
            )
            for mention, evidence in calibration.evidence(detection, found).items():
                features.append(evidence)
                right.append(judged[mention])
    if right:
        network.calibration = calibration.fit(
            np.array(features), np.array(right), network.calibration
        )
    return right
