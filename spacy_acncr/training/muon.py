"""An optimizer that fits the scorers in far fewer steps than Adam does."""

import math
from typing import Any

import torch
from spacy.util import registry
from thinc.api import Optimizer, torch2xp
from thinc.backends import get_array_ops
from thinc.optimizers import FloatOrSeq
from torch import Tensor

_NARROWEST = 32
_RIDGE = 1e-5


def orthogonalise(matrix: Tensor) -> Tensor:
    """The matrix with all but its negligible singular values set to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    squares, basis = torch.linalg.eigh(matrix @ matrix.T)
    scales = (squares.clamp(min=0) + _RIDGE * squares[-1] + 1e-20).rsqrt()
    return (basis * scales) @ basis.T @ matrix


class Muon(Optimizer):
    """Muon for the matrices of layers, and Adam for all else.

    `torch.optim.Muon` works in bfloat16, which most CPUs lack.
    """

    adam_scale = 1.0

    def __call__(
        self, key: tuple[int, str], weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[Any, Any]:
        if (
            not (key[1].endswith(".weight") and weights.ndim == 2)
            or min(weights.shape) < _NARROWEST
        ):
            return super().__call__(key, weights, gradient, lr_scale=lr_scale * self.adam_scale)
        ops = get_array_ops(weights)
        if self.grad_clip:
            gradient = ops.clip_gradient(gradient, self.grad_clip)
        momentum = self.mom1.setdefault(key, ops.alloc1f(weights.size)).reshape(weights.shape)
        momentum += (1 - self.b1) * (gradient - momentum)
        # from_dlpack leaves the array where it is. xp2torch would move it to MPS, which lacks eigh.
        direction = orthogonalise(torch.from_dlpack(self.b1 * momentum + (1 - self.b1) * gradient))
        rate = lr_scale * self.learn_rate
        weights *= 1 - rate * self.L2
        # With this factor, `rate` is the root mean square of the step, whatever the shape.
        weights -= rate * math.sqrt(max(weights.shape)) * torch2xp(direction.contiguous())
        gradient *= 0
        return weights, gradient


@registry.optimizers("acncr.Muon.v1")
def make_muon(
    learn_rate: FloatOrSeq,
    adam_scale: float = 15.0,
    weight_decay: float = 0.01,
    grad_clip: float = 1.0,
) -> Muon:
    """Adam's rate is `adam_scale` times Muon's: rare features need large steps."""
    optimizer = Muon(
        learn_rate, L2=weight_decay, beta2=0.99, grad_clip=grad_clip, use_averages=False
    )
    optimizer.adam_scale = adam_scale
    return optimizer
