"""Between probabilities and log odds, as in scipy.special, which is slow to import."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def expit(odds: ArrayLike) -> Any:
    return 0.5 + 0.5 * np.tanh(np.multiply(odds, 0.5))


def logit(probability: float) -> float:
    """Infinite at 0 and at 1."""
    with np.errstate(divide="ignore"):
        return float(np.log(probability) - np.log1p(-probability))
