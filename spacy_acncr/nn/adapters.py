"""Low-rank adapters, which tune a layer and leave its own weights as published."""

from typing import Any

from torch import Tensor, nn

_SCALE = 2.0


class Adapter(nn.Module):
    """Hooks into a linear layer and adds a low-rank term to its output."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, rank, bias=False)
        self.up = nn.Linear(rank, layer.out_features, bias=False)
        nn.init.zeros_(self.up.weight)
        layer.register_forward_hook(self._add)

    def merged(self, weight: Tensor) -> Tensor:
        """The one matrix that does the work of the layer's `weight` and this adapter."""
        return weight.addmm(self.up.weight, self.down.weight, alpha=_SCALE)

    def _add(self, layer: nn.Module, inputs: tuple[Any, ...], output: Tensor) -> Tensor:
        low = self.down(inputs[0]).flatten(0, -2)
        added = output.flatten(0, -2).addmm(low, self.up.weight.T, alpha=_SCALE)
        return added.view_as(output)
