"""What the network asks of any source of token vectors."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from ...text.text import Bounds, Text

_ENOUGH_TOKENS, _SPREAD = 50, 0.4


class Encoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.standard = nn.Parameter(torch.tensor([[0.0], [1.0]]).repeat(1, width))
        """The centre and the scale of each dimension. It is saved, but gets no gradient."""

    def _read(self, text: Text) -> Iterator[tuple[Bounds, Tensor]]:
        raise NotImplementedError

    def forward(self, text: Text) -> Iterator[tuple[Bounds, Tensor]]:
        """The bounds of each window, and [tokens, width]: its standardised vectors."""
        centre, scale = self.standard.detach()
        return ((bounds, (vectors - centre) * scale) for bounds, vectors in self._read(text))

    @torch.no_grad()
    def standardise(self, texts: Iterable[Text]) -> None:
        """From now on, centre the token vectors and even out their dimensions, as in `texts`.

        A few of RoBERTa's dimensions are forty times the others. Dropout makes noise of those,
        which drowns the rest.
        """
        windows = [vectors for text in texts for _, vectors in self._read(text)]
        if sum(map(len, windows)) >= _ENOUGH_TOKENS:
            spread, self.standard[0] = torch.std_mean(torch.cat(windows), 0)
            self.standard[1] = _SPREAD / spread.clamp(min=0.01)

    def prepare(self) -> None:
        """Do now what the first text would otherwise wait for."""

    def weights_changed(self) -> None:
        """Drop what was derived from the trained weights."""
