"""Loading a published transformer and its tokenizer, from the hub or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch

from .bert import WEIGHTS, Bert

REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
"""The commits of the encoders that the bundled weights were trained on."""
_FILES = ("config.json", "tokenizer.json", WEIGHTS)
_ALL_FILES = ("tokenizer_config.json", *_FILES)


class Source(NamedTuple):
    name: str
    """A model on the hub, or a folder."""
    has_weights: bool = True
    """If not, the folder only describes the model, and the caller fills it."""


@contextmanager
def quietly() -> Iterator[None]:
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
    def from_pretrained(name: str, *, config: Any) -> Any:
        if Bert.fits(config) and (own := Bert(config)).fill(Path(name)):
            return own.eval()
        from transformers import AutoModel

        model, report = AutoModel.from_pretrained(
            name, output_loading_info=True, dtype=torch.float32, config=config
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {missing[0]}")
        return model


class _EmptyModel:
    @staticmethod
    def from_pretrained(name: str, *, config: Any) -> Any:
        if Bert.fits(config):
            return Bert(config).allocate().eval()
        from transformers import AutoModel

        return AutoModel.from_config(config, dtype=torch.float32)


def _from_hub(name: str) -> str:
    """The folder of a downloaded model, which needs no request to the hub; or else its name."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    revision = REVISIONS.get(name)
    cached = [try_to_load_from_cache(name, file, revision=revision) for file in _FILES]
    if all(isinstance(path, str) for path in cached):
        return str(Path(str(cached[0])).parent)
    # A mirror may hold only the latest revision. The weights' checksum tells if that will do.
    with suppress(HfHubHTTPError, LocalEntryNotFoundError):
        if revision:
            paths = [hf_hub_download(name, file, revision=revision) for file in _ALL_FILES]
            return str(Path(paths[0]).parent)
    return name


def load_encoder(origin: Source, layers: int) -> tuple[Any, Any]:
    """The tokenizer, and the model cut to its first `layers`."""
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained

    source, builder = origin.name, _CompleteModel if origin.has_weights else _EmptyModel
    config = {"num_hidden_layers": layers, "attention_probs_dropout_prob": 0.0}
    try:
        folder = source if Path(source).is_dir() else _from_hub(source)
        with quietly():
            loaded = huggingface_from_pretrained(folder, {}, config, model_cls=builder)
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
