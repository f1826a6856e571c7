"""The optimizer."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import Adam

from spacy_acncr.training.muon import make_muon, orthogonalise


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@given(st.integers(1, 12), st.booleans(), st.sampled_from([1e-4, 1.0, 1e4]), st.integers(0, 99))
def test_orthogonalising_equals_dropping_the_singular_values(rows, tall, size, seed):
    matrix = size * torch.from_numpy(noise(seed, rows, 40))
    matrix = matrix.T if tall else matrix
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.allclose(orthogonalise(matrix), left @ right, atol=1e-3)


def test_no_gradient_makes_no_step():
    assert not orthogonalise(torch.zeros(3, 5)).any()


@pytest.mark.parametrize("shape", [(32, 200), (300, 64)])
def test_a_matrix_moves_downhill_by_the_learning_rate(shape):
    gradient = noise(0, *shape)
    step, _ = make_muon(0.01)((0, "a.weight"), np.zeros_like(gradient), gradient.copy())
    assert np.sqrt(np.mean(step**2)) == pytest.approx(0.01, rel=0.01)
    assert np.sum(step * gradient) < 0


@pytest.mark.parametrize(
    ("name", "shape"), [("a.bias", (64,)), ("a.weight", (2, 64)), ("a.table", (64, 64))]
)
def test_all_else_takes_adams_steps(name, shape):
    results = []
    for optimizer in (make_muon(0.01, adam_scale=3), Adam(0.03, beta2=0.99, L2=0.01)):
        weights = noise(0, *shape)
        for seed in (1, 2, 3):
            weights, _ = optimizer((0, name), weights, noise(seed, *shape))
        results.append(weights)
    assert np.allclose(*results, atol=1e-6)
