"""Probabilities and log odds."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import special

from spacy_acncr.model.odds import expit, logit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@given(st.floats(0, 1))
@example(0.0)
@example(1.0)
def test_logit_is_that_of_scipy(probability):
    assert logit(probability) == pytest.approx(special.logit(probability))


@given(st.lists(st.floats(allow_nan=False, width=32)))
@example([-1e4, 0.0, 1e4])
def test_expit_is_that_of_scipy_and_keeps_the_precision(odds):
    odds = np.array(odds, dtype=np.float32)
    assert expit(odds).dtype == np.float32
    np.testing.assert_allclose(expit(odds), special.expit(odds), atol=2e-7)
