"""The transformer: loading it, cutting a text into windows, and a vector for each token."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .files import replacing
from .nn.adapters import Adapter
from .settings import Settings
from .text import Bounds, Ints, Text

MAX_PIECES_PER_TOKEN = 16
"""The rest of a longer token, such as a URL, is not read."""
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")


class Window(NamedTuple):
    bounds: Bounds
    ids: list[int]
    pieces: Ints
    """[tokens, 2]: each token's range in `ids`."""


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers reports the layers that we leave out, and draws progress bars."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


class _CompleteModel:
    """Stands for AutoModel, which fills missing weights with random numbers."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Any:
        from transformers import AutoModel

        model, report = AutoModel.from_pretrained(
            name, output_loading_info=True, dtype=torch.float32, **options
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        return model


def _load(source: str, layers: int) -> tuple[Any, Any]:
    from huggingface_hub import try_to_load_from_cache
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained

    config = {"num_hidden_layers": layers, "attention_probs_dropout_prob": 0.0}
    try:
        folder = source
        if not Path(source).is_dir():
            # Once downloaded, the encoder loads with no request to the hub.
            needed = ("model.safetensors", "tokenizer.json", "config.json")
            cached = [try_to_load_from_cache(source, name) for name in needed]
            if all(isinstance(path, str) for path in cached):
                folder = str(Path(str(cached[0])).parent)
        with _quietly():
            loaded = huggingface_from_pretrained(folder, {}, config, model_cls=_CompleteModel)
    except Exception as error:  # transformers, the hub and safetensors share no base class
        raise OSError(
            f"Cannot load the encoder {source!r}: {error}\nAn encoder is downloaded from "
            "huggingface.co on first use. Without a connection, name a folder that holds a "
            'copy: config={"model": {"encoder": "/path/to/folder"}}.'
        ) from error
    model: Any = loaded.transformer
    if not hasattr(getattr(model, "encoder", None), "layer"):
        raise ValueError(f"The encoder {source!r} is not of the BERT or RoBERTa family.")
    model.pooler = None
    return loaded.tokenizer, model


class Encoder(nn.Module):
    """The lower layers of a BERT-like model. Only the top `tuned_layers` ever change.

    Each window goes through alone and unpadded, so no result depends on a batch.
    """

    def __init__(self, settings: Settings, source: str) -> None:
        super().__init__()
        self.tokenizer, self.model = _load(source, settings.layers)
        self.width: int = self.model.config.hidden_size
        limit = min(self.tokenizer.model_max_length, self.model.config.max_position_embeddings)
        if settings.window > limit:
            raise ValueError(f"window is {settings.window}, but {source} reads {limit} at most.")
        self._budget = settings.window - 2
        self._fixed = settings.layers - settings.tuned_layers
        self.model.requires_grad_(False)
        tuned = self.model.encoder.layer[self._fixed :]
        rank = settings.adapter_rank
        linears = [module for module in tuned.modules() if isinstance(module, nn.Linear)]
        self.adapters = nn.ModuleList(Adapter(linear, rank) for linear in linears if rank)
        tuned.requires_grad_(not rank)
        self.caches: dict[int, Path] = {}

    def fingerprint(self) -> str:
        """Tells this published encoder from another of the same shape."""
        return _digest([self.model.embeddings.word_embeddings.weight[:2000]])

    def save(self, folder: Path) -> None:
        with _quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def use_cache(self, folder: Path, *, tuning: bool) -> None:
        """Keep on disk the output of the layers that training leaves alone."""
        folder /= self.fingerprint()
        self.caches = {self._fixed: folder / str(self._fixed)}
        if not tuning:
            count = len(self.model.encoder.layer)
            tuned = _digest(
                [parameter for parameter in self.parameters() if parameter.requires_grad]
            )
            self.caches[count] = folder / f"{count}-{tuned}"

    def windows(self, text: Text) -> list[Window]:
        """Windows of about equal size that end at sentence ends, where a sentence fits."""
        backend = self.tokenizer.backend_tokenizer
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # "<s>" in a text is text
        encoding = backend.encode(text.doc.text.translate(_PLAIN_QUOTES), add_special_tokens=False)
        offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
        chars = np.array([(token.idx, token.idx + len(token)) for token in text.doc])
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

    def forward(self, window: Window) -> Tensor:
        """[tokens, width]: the mean of each token's pieces."""
        layers = self.model.encoder.layer
        done = max(self.caches, default=self._fixed)
        hidden = self._lower(window.ids, done)
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.training):
            for layer in layers[done:]:
                hidden = layer(hidden)
        pieces = torch.as_tensor(window.pieces, device=hidden.device)
        positions = torch.arange(len(window.ids), device=hidden.device)
        members = ((positions >= pieces[:, :1]) & (positions < pieces[:, 1:])).to(hidden.dtype)
        return members / members.sum(1, keepdim=True).clamp(min=1) @ hidden[0]

    @torch.no_grad()
    def _lower(self, ids: list[int], count: int) -> Tensor:
        """[1, pieces, width]: the output of the first `count` layers."""
        device, layers = self.model.device, self.model.encoder.layer
        path = self.caches.get(count)
        path = path and path / f"{_digest([torch.tensor(ids)])}.npy"
        if path and path.exists():
            return torch.from_numpy(np.load(path)).to(device, torch.float32)
        if count:
            hidden = layers[count - 1](self._lower(ids, count - 1))
        else:
            hidden = self.model.embeddings(input_ids=torch.tensor([ids], device=device))
        if path:
            with replacing(path) as scratch:
                np.save(scratch, hidden.half().cpu().numpy())
            return hidden.half().float()
        return hidden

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
