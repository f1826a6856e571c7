"""The component's own transformer: a vector for each token."""

import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from ...text.text import Bounds, Text
from ..adapters import adapt
from ..settings import Settings
from .base import Encoder
from .cache import cached, digest
from .int8 import TYPICAL_TEXT, Int8Layers
from .loading import Source, load_encoder, quietly
from .windows import Window, encode, wordpiece_windows


class EmbeddedEncoder(Encoder):
    """The lower layers of a BERT-like model. Only the top `tuned_layers` ever change.

    Each window goes through alone and unpadded, so no result depends on a batch. With `int8`,
    which needs a CPU, layers that are not learning run in int8. With `autocast` set, those
    that are learning there multiply in bfloat16.
    """

    def __init__(self, settings: Settings, source: Source, *, int8: bool) -> None:
        tokenizer, model = load_encoder(source, settings.layers)
        skipped = getattr(model.embeddings, "padding_idx", -1) + 1  # RoBERTa's first positions
        limit = min(tokenizer.model_max_length, model.config.max_position_embeddings - skipped)
        if settings.window > limit:
            raise ValueError(
                f"window is {settings.window}, but {source.name} reads {limit} at most."
            )
        super().__init__(model.config.hidden_size)
        self.tokenizer, self.model = tokenizer, model.requires_grad_(False)
        self.autocast = False
        self._window = settings.window
        self._fixed = settings.layers - settings.tuned_layers
        tuned, rank = model.encoder.layer[self._fixed :], settings.adapter_rank
        tuned.requires_grad_(not rank)
        self.adapters = nn.ModuleList(adapt(tuned, rank) if rank else [])
        self._caches: dict[int, Path] = {}
        self.int8: Int8Layers | None = None
        typical = encode(tokenizer, TYPICAL_TEXT).ids
        if int8 and model.config.hidden_act == "gelu":
            framed = [tokenizer.cls_token_id, *typical, tokenizer.sep_token_id]
            self.int8 = Int8Layers(model, framed[: settings.window - 2])

    def prepare(self) -> None:
        if self.int8:
            self.int8.session(len(self.model.encoder.layer))

    def weights_changed(self) -> None:
        self._caches = {count: path for count, path in self._caches.items() if count <= self._fixed}
        if self.int8:
            self.int8.forget_above(self._fixed)

    def fingerprint(self) -> str:
        """Tells this published encoder from another of the same shape."""
        return digest([self.model.embeddings.word_embeddings.weight[:2000]])

    def checksum(self) -> int:
        """Of every weight that stays as it was published."""
        found = 0
        for parameter in self.model.parameters():
            if not parameter.requires_grad:
                found = zlib.crc32(parameter.detach().cpu().contiguous().numpy().data, found)
        return found

    def save(self, folder: Path, *, weights: bool) -> None:
        with quietly():
            (self.model if weights else self.model.config).save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def use_cache(self, folder: Path, *, tuning: bool) -> None:
        """Keep on disk the output of the layers that training leaves alone."""
        if self._caches:
            return
        folder /= self.fingerprint() + "-int8" * bool(self.int8)
        self._caches = {self._fixed: folder / str(self._fixed)} if self._fixed else {}
        count = len(self.model.encoder.layer)
        if not tuning and count > self._fixed:
            parts = (*self.model.parameters(), *self.adapters.parameters())
            self._caches[count] = folder / f"{count}-{digest(p for p in parts if p.requires_grad)}"

    def windows(self, text: Text) -> list[Window]:
        return wordpiece_windows(self.tokenizer, text, self._window)

    def _read(self, text: Text) -> Iterator[tuple[Bounds, Tensor]]:
        return ((window.bounds, self._pooled(window)) for window in self.windows(text))

    def _pooled(self, window: Window) -> Tensor:
        """[tokens, width]: the mean of each token's pieces."""
        layers = self.model.encoder.layer
        done = self._fixed if torch.is_grad_enabled() and self.training else len(layers)
        hidden = self._lower(window.ids, done)
        with torch.autocast("cpu", enabled=self.autocast):
            for layer in layers[done:]:
                hidden = layer(hidden).float()
        pieces = torch.as_tensor(window.pieces, device=hidden.device)
        positions = torch.arange(len(window.ids), device=hidden.device)
        members = ((positions >= pieces[:, :1]) & (positions < pieces[:, 1:])).nonzero()[:, 1]
        sizes = pieces[:, 1] - pieces[:, 0]
        return nn.functional.embedding_bag(members, hidden[0], sizes.cumsum(0) - sizes, mode="mean")

    @torch.no_grad()
    def _lower(self, ids: list[int], count: int) -> Tensor:
        """[1, pieces, width]: the output of the first `count` layers."""
        compute = partial(self._compute, ids, count)
        if folder := self._caches.get(count):
            return cached(folder, ids, compute).to(self.model.device)
        return compute()

    def _compute(self, ids: list[int], count: int) -> Tensor:
        if not count:
            return self.model.embeddings(input_ids=torch.tensor([ids], device=self.model.device))
        if self.int8:
            return self.int8.session(count)(self._lower(ids, 0))
        return self.model.encoder.layer[count - 1](self._lower(ids, count - 1))

    def train(self, mode: bool = True) -> "EmbeddedEncoder":
        super().train(False)
        self.training = mode
        self.model.encoder.layer[self._fixed :].train(mode)
        return self
