"""The mentions of a whole batch, described on the device from the attributes of their tokens."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..doc.text import Ints, Text
from ..english.lexicon import PRONOUN_CLASSES, Lexicon
from ..neural.pair_features import (
    CONTENT_WORDS,
    MentionTable,
    PairFeatures,
    is_content,
    phrase_class,
)

PLACES = ("_governor", "_above")
"""The first attributes, which count tokens from the start of their document."""
_OF_HEAD = (
    *PLACES,
    *"kind gender number speaker head_word phrase_class _addressee _stem _sentence _quote".split(),
    *"_role _special".split(),
)
_PRIME = 2**31 - 1
_FACTORS = np.random.default_rng(0).integers(1, _PRIME, 512)
"""A sequence of numbers is told from others by its product with these."""


def _spelling(word: str) -> int:
    return sum(map(int.__mul__, map(ord, word), _FACTORS[: len(word)].tolist())) % _PRIME


def token_attributes(text: Text, lexicon: Lexicon) -> NDArray[np.int32]:
    """[tokens, attributes]: what each token gives a mention as its head, and as any word of it."""
    each = np.arange(len(text))
    table = MentionTable(text, np.stack([each, each + 1], 1), each, lexicon)
    words = {
        word: (
            phrase_class(None, [word]),
            _spelling(word.replace(".", "")) * is_content(word),
            ord(word[0]),
        )
        for word in set(text.lower)
    }
    columns = [getattr(table, name) for name in (*_OF_HEAD, "_exact", "core")]
    return np.column_stack([*columns, [words[word] for word in text.lower]]).astype(np.int32)


@cache
def _constant(values: bytes, device: torch.device) -> Tensor:
    return torch.tensor(np.frombuffer(values, dtype=np.int64), device=device)


def _key(values: Tensor, counted: Tensor) -> Tensor:
    """[phrases]: equal for rows whose counted values are the same, and 0 if none count."""
    factors = _constant(_FACTORS.tobytes(), values.device)[counted.cumsum(1) - 1]
    return (values * counted * factors).sum(1) % _PRIME


class BatchTable(PairFeatures):
    """Its features are `MentionTable`'s, for any two mentions of one document."""

    def __init__(self, attributes: Tensor, bounds: Tensor, heads: Tensor, max_width: int) -> None:
        self.starts, self.ends = bounds.T
        self.heads = heads
        for name, values in zip(_OF_HEAD, attributes[heads].T, strict=False):
            setattr(self, name, values)
        places = bounds[:, :1] + torch.arange(max_width, device=bounds.device)
        inside = places < bounds[:, 1:]
        words = attributes[places.clamp(max=len(attributes) - 1), len(_OF_HEAD) :]
        word, core, opening, spelling, initial = words.unbind(2)
        self.phrase_class = self.phrase_class.where(
            self.phrase_class < len(PRONOUN_CLASSES), opening[:, 0]
        )
        self.person = (self.phrase_class + 1) * (self.phrase_class < 3)
        self._exact, self.core = _key(word, inside), _key(word, inside & (core > 0))

        content = inside & (spelling > 0)
        self._initials = _key(initial, content) * (content.sum(1) > 1)
        new = content & ~(word[:, :, None] == word[:, None]).tril(-1).any(2)
        slots = (new.cumsum(1) * new).clamp(max=CONTENT_WORDS + 1)
        slotted = spelling.new_zeros(len(heads), CONTENT_WORDS + 2).scatter(1, slots, spelling)
        self._content = slotted[:, 1:-1].T
        self._sizes = (self._content > 0).sum(0)

    @staticmethod
    def _zeros(like: Tensor) -> Tensor:
        return torch.zeros_like(like)

    @staticmethod
    def _put(array: Tensor, value: int, where: Tensor) -> None:
        array.masked_fill_(where, value)

    @staticmethod
    def _matchable(keys: Tensor) -> Tensor:
        return keys.where(keys > 0, -1)

    @staticmethod
    def _bucket(buckets: Ints, distances: Tensor) -> Tensor:
        return _constant(buckets.tobytes(), distances.device)[distances.clamp(0, len(buckets) - 1)]

    @staticmethod
    def _stack(columns: list[Tensor]) -> Tensor:
        return torch.stack(columns, 2)
