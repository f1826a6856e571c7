"""Low-rank adapters, which tune a layer and leave its own weights as published."""

from collections.abc import Callable

from torch import Tensor, nn

_SCALE = 2.0


class Adapter(nn.Module):
    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, rank, bias=False)
        self.up = nn.Linear(rank, layer.out_features, bias=False)
        nn.init.zeros_(self.up.weight)


class AdaptedLinear(nn.Linear):
    """A linear layer plus a low-rank term. Its own parameters are only the published ones."""

    def __init__(self, layer: nn.Linear, adapter: Adapter) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        self._factors = adapter.down, adapter.up
        self.product: Callable[[Tensor], Tensor] | None = None
        """A faster way to apply the published weights, if there is one."""

    def merged(self) -> Tensor:
        """The one matrix that does the work of both terms."""
        down, up = self._factors
        return self.weight.addmm(up.weight, down.weight, alpha=_SCALE)

    def forward(self, x: Tensor) -> Tensor:
        down, up = self._factors
        output = (self.product or super().forward)(x)
        added = output.flatten(0, -2).addmm(down(x).flatten(0, -2), up.weight.T, alpha=_SCALE)
        return added.view_as(output)


def adapt(layers: nn.Module, rank: int) -> list[Adapter]:
    """Give each linear layer an adapter, which the caller is to own."""
    adapters = []
    for name, layer in list(layers.named_modules()):
        if isinstance(layer, nn.Linear):
            adapters.append(Adapter(layer, rank))
            layers.set_submodule(name, AdaptedLinear(layer, adapters[-1]))
    return adapters
