"""Token vectors that come with the Text, from a transformer elsewhere in the pipeline."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from ...text.text import Bounds, Text
from .base import Encoder
from .windows import cut


class SharedEncoder(Encoder):
    """Its windows, of `window` tokens, only bound the search for mentions."""

    def __init__(self, width: int, window: int) -> None:
        super().__init__(width)
        self._window = window

    def _read(self, text: Text) -> Iterator[tuple[Bounds, Tensor]]:
        if text.vectors.shape[1] != self.width:
            raise ValueError(
                f"The weights were trained on token vectors of width {self.width}, and "
                f"model.tok2vec gives {text.vectors.shape[1]}. Use the transformer that they had."
            )
        one_each = np.arange(len(text))[:, None] + np.arange(2)
        for start, end in cut(one_each, text.segments, self._window):
            yield (start, end), text.vectors[start:end]
