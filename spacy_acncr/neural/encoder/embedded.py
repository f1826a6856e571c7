"""The transformer: cutting a text into windows, and a vector for each token."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...doc.text import Bounds, Ints, Text
from ...files import replacing
from ...nn.adapters import Adapter
from ...nn.settings import Settings
from .int8 import TYPICAL_TEXT, FrozenLinear, Samples, compile_layers, linears, sample_inputs
from .loading import Source, load_encoder, quietly
from .onnx_graph import Session

MAX_PIECES_PER_TOKEN = 16
"""The rest of a longer token, such as a URL, is not read."""
_ENOUGH_TOKENS, _SPREAD = 50, 0.4
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")


class Window(NamedTuple):
    bounds: Bounds
    ids: list[int]
    pieces: Ints
    """[tokens, 2]: each token's range in `ids`."""


class Encoder(nn.Module):
    """The lower layers of a BERT-like model. Only the top `tuned_layers` ever change.

    Each window goes through alone and unpadded, so no result depends on a batch.
    """

    def __init__(self, settings: Settings, source: Source) -> None:
        super().__init__()
        self.tokenizer, self.model = load_encoder(source, settings.layers)
        self.width: int = self.model.config.hidden_size
        limit = min(self.tokenizer.model_max_length, self.model.config.max_position_embeddings)
        if settings.window > limit:
            raise ValueError(
                f"window is {settings.window}, but {source.name} reads {limit} at most."
            )
        self._budget = settings.window - 2
        self._fixed = settings.layers - settings.tuned_layers
        self.model.requires_grad_(False)
        tuned = self.model.encoder.layer[self._fixed :]
        rank = settings.adapter_rank
        self._adapted = {linear: Adapter(linear, rank) for linear in linears(tuned) if rank}
        self.adapters = nn.ModuleList(self._adapted.values())
        tuned.requires_grad_(not rank)
        self.standard = nn.Parameter(torch.tensor([[0.0], [1.0]]).repeat(1, self.width))
        """The centre and the scale of each dimension. It is saved, but gets no gradient."""
        self.caches: dict[int, Path] = {}
        self.int8 = False
        """Whether layers that are not learning run in int8, if they are on a CPU."""
        self._sessions: dict[tuple[int, int], Session] = {}
        self._frozen: dict[nn.Linear, FrozenLinear] = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_sessions": {}, "_frozen": {}}

    def _quantised(self) -> bool:
        return (
            self.int8 and self.model.device.type == "cpu" and self.model.config.hidden_act == "gelu"
        )

    def weights_changed(self) -> None:
        """Drop what was derived from the tuned layers."""
        self._sessions = {key: s for key, s in self._sessions.items() if key[0] <= self._fixed}
        self.caches = {count: path for count, path in self.caches.items() if count <= self._fixed}

    @contextmanager
    def frozen_in_int8(self) -> Iterator[None]:
        """Meanwhile, the matrices under the adapters work in int8, forwards and backwards."""
        if self._quantised() and self._adapted and not self._frozen:
            samples = self._samples(len(self.model.encoder.layer))
            self._frozen = {layer: FrozenLinear(layer, samples[layer]) for layer in self._adapted}
        for layer, forward in self._frozen.items():
            vars(layer)["forward"] = forward
        try:
            yield
        finally:
            for layer in self._frozen:
                del layer.forward

    def fingerprint(self) -> str:
        """Tells this published encoder from another of the same shape."""
        return _digest([self.model.embeddings.word_embeddings.weight[:2000]])

    def save(self, folder: Path, *, weights: bool) -> None:
        with quietly():
            (self.model if weights else self.model.config).save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def use_cache(self, folder: Path, *, tuning: bool) -> None:
        """Keep on disk the output of the layers that training leaves alone."""
        folder /= self.fingerprint() + "-int8" * self._quantised()
        self.caches = {self._fixed: folder / str(self._fixed)} if self._fixed else {}
        count = len(self.model.encoder.layer)
        if not tuning and count > self._fixed:
            parts = (*self.model.parameters(), *self.adapters.parameters())
            tuned = _digest([parameter for parameter in parts if parameter.requires_grad])
            self.caches[count] = folder / f"{count}-{tuned}"

    def windows(self, text: Text) -> list[Window]:
        """Windows of about equal size that end at sentence ends, where a sentence fits."""
        backend = self.tokenizer.backend_tokenizer
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # "<s>" in a text is text
        encoding = backend.encode(text.doc.text.translate(_PLAIN_QUOTES), add_special_tokens=False)
        offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
        chars = text.doc.to_array(["IDX", "LENGTH"]).astype(np.int64).cumsum(1)
        first = np.searchsorted(offsets[:, 1], chars[:, 0], side="right")
        last = np.searchsorted(offsets[:, 0], chars[:, 1], side="left")
        last = np.clip(last, first, first + MAX_PIECES_PER_TOKEN)
        changes = np.zeros(len(offsets) + 1, dtype=np.int64)
        np.add.at(changes, first, 1)
        np.add.at(changes, last, -1)
        read = changes.cumsum()[:-1] > 0
        ids = np.array(encoding.ids, dtype=np.int64)[read]
        pieces = np.concatenate([[0], read.cumsum()])[np.stack([first, last], 1)]

        windows = []
        for start, end in _cut(pieces, text.segments, self._budget):
            low, high = pieces[start, 0], pieces[end - 1, 1]
            framed = [self.tokenizer.cls_token_id, *ids[low:high].tolist()]
            framed.append(self.tokenizer.sep_token_id)
            windows.append(Window((start, end), framed, pieces[start:end] - low + 1))
        return windows

    @torch.no_grad()
    def standardise(self, texts: Iterable[Text]) -> None:
        """From now on, centre the token vectors and even out their dimensions, as in `texts`.

        A few of RoBERTa's dimensions are forty times the others. Dropout makes noise of those,
        which drowns the rest.
        """
        windows = [self._pooled(window) for text in texts for window in self.windows(text)]
        if sum(map(len, windows)) >= _ENOUGH_TOKENS:
            spread, self.standard[0] = torch.std_mean(torch.cat(windows), 0)
            self.standard[1] = _SPREAD / spread.clamp(min=0.01)

    def forward(self, window: Window) -> Tensor:
        """[tokens, width]: the mean of each token's pieces, standardised."""
        centre, scale = self.standard.detach()
        return (self._pooled(window) - centre) * scale

    def _pooled(self, window: Window) -> Tensor:
        layers = self.model.encoder.layer
        done = self._fixed if torch.is_grad_enabled() and self.training else len(layers)
        hidden = self._lower(window.ids, done)
        for layer in layers[done:]:
            hidden = layer(hidden)
        pieces = torch.as_tensor(window.pieces, device=hidden.device)
        positions = torch.arange(len(window.ids), device=hidden.device)
        members = ((positions >= pieces[:, :1]) & (positions < pieces[:, 1:])).nonzero()[:, 1]
        sizes = pieces[:, 1] - pieces[:, 0]
        return nn.functional.embedding_bag(members, hidden[0], sizes.cumsum(0) - sizes, mode="mean")

    @torch.no_grad()
    def _lower(self, ids: list[int], count: int) -> Tensor:
        """[1, pieces, width]: the output of the first `count` layers."""
        device, layers = self.model.device, self.model.encoder.layer
        path = self.caches.get(count)
        path = path and path / f"{_digest([torch.tensor(ids)])}.npy"
        if path and path.exists():
            return torch.from_numpy(np.load(path)).to(device, torch.float32)
        if not count:
            hidden = self.model.embeddings(input_ids=torch.tensor([ids], device=device))
        elif self._quantised():
            hidden = self._session(count)(self._lower(ids, 0))
        else:
            hidden = layers[count - 1](self._lower(ids, count - 1))
        if path:
            with replacing(path) as scratch:
                np.save(scratch, hidden.half().cpu().numpy())
            return hidden.half().float()
        return hidden

    def _samples(self, count: int) -> Samples:
        ids = self.tokenizer(TYPICAL_TEXT).input_ids[: self._budget]
        hidden = self.model.embeddings(input_ids=torch.tensor([ids]))
        return sample_inputs(self.model.encoder.layer[:count], hidden)

    def _session(self, count: int) -> Session:
        # A forked worker has one thread, and may neither use nor free its parent's threads.
        key = count, torch.get_num_threads()
        if key not in self._sessions:
            layers = self.model.encoder.layer[:count]
            self._sessions[key] = compile_layers(layers, self._samples(count), self._merged)
        return self._sessions[key]

    def _merged(self, layer: nn.Linear) -> Tensor:
        return self._adapted[layer].merged(layer.weight) if layer in self._adapted else layer.weight

    def train(self, mode: bool = True) -> "Encoder":
        super().train(False)
        self.training = mode
        self.model.encoder.layer[self._fixed :].train(mode)
        return self


def _digest(tensors: list[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().cpu().numpy().tobytes())
    return digest.hexdigest()[:20]


def _cut(pieces: Ints, segments: Ints, budget: int) -> Iterator[Bounds]:
    """Cut the tokens into runs of at most `budget` pieces, and as many tokens."""
    count, start = len(pieces), 0
    ends = np.ascontiguousarray(pieces[:, 1])
    boundaries = np.flatnonzero(np.diff(segments, append=-1)) + 1
    while start < count:
        low = pieces[start, 0]
        limit = min(int(np.searchsorted(ends, low + budget, side="right")), start + budget)
        end = limit
        a, b = np.searchsorted(boundaries, [start, limit], side="right")
        if limit < count and a < b:
            remaining = ends[-1] - low
            aim = low + remaining / max(1, math.ceil(remaining / (0.95 * budget)))
            options = boundaries[a:b]
            end = int(options[min(np.searchsorted(ends[options - 1], aim), len(options) - 1)])
        yield start, end
        start = end
