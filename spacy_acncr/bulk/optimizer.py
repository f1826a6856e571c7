"""Muon and Adam for one network, with all matrices of one shape stepping together."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from ..training.muon import is_matrix
from .recipe import Learner

_MOMENTUM, _DECAY = 0.9, 0.01
_ENCODER_ADAM = 2.0
"""Adam's rate for an encoder's embeddings and biases, in multiples of its matrices'."""


def orthogonalise(matrices: Tensor) -> Tensor:
    """[count, rows, columns]: Jordan's five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        square = x @ x.mT
        x = x.baddbmm(square.baddbmm(square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


class Stepper:
    def __init__(self, parameters: dict[str, nn.Parameter], learner: Learner) -> None:
        self._matrices: dict[tuple[float, torch.Size], list[Tensor]] = defaultdict(list)
        others = defaultdict(list)
        for name, parameter in parameters.items():
            encoder = name.startswith("encoder.")
            if is_matrix(name, parameter) and "embeddings" not in name:
                rate = learner.encoder_rate if encoder else learner.rate
                self._matrices[rate, parameter.shape].append(parameter)
            else:
                rate = _ENCODER_ADAM * learner.encoder_rate if encoder else learner.table_rate
                others[rate].append(parameter)
        self._rates = list(others)
        groups = [{"params": group} for group in others.values()]
        self._adam = torch.optim.Adam(groups, betas=(_MOMENTUM, 0.99), fused=True)
        self._momenta = [torch.zeros_like(torch.stack(g)) for g in self._matrices.values()]

    @torch.no_grad()
    def step(self, scale: float) -> None:
        for options, rate in zip(self._adam.param_groups, self._rates, strict=True):
            options["lr"] = rate * scale
        self._adam.step()
        self._adam.zero_grad()
        for ((rate, shape), group), momentum in zip(
            self._matrices.items(), self._momenta, strict=True
        ):
            gradients = torch.stack(
                [torch.zeros_like(p) if p.grad is None else p.grad for p in group]
            )
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            directions = orthogonalise(gradients.lerp(momentum, _MOMENTUM)).contiguous()
            torch._foreach_mul_(group, 1 - rate * scale * _DECAY)
            size = rate * scale * math.sqrt(max(shape))
            torch._foreach_add_(group, directions.unbind(), alpha=-size)
            for parameter in group:
                parameter.grad = None

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._momenta = state["momenta"]
