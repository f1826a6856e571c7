"""Loading a published transformer and its tokenizer, from the hub or a folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch

from .hub import fetch

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "electra", "ernie", "data2vec-text")
"""Their layers are BERT's, and run one by one. Others need masks or positions passed along."""


class UnsupportedEncoder(ValueError):
    pass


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


def _filled(folder: Path, config: Any) -> Any:
    from transformers import AutoModel

    model, report = AutoModel.from_pretrained(
        folder, output_loading_info=True, dtype=torch.float32, config=config
    )
    # Those would be random numbers.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"it has no weights for {missing[0]}")
    return model


def _empty(config: Any) -> Any:
    from transformers import AutoModel
    from transformers.initialization import no_init_weights

    with no_init_weights():
        return AutoModel.from_config(config, dtype=torch.float32)


def _check_family(folder: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if (
        config.get("model_type") not in _FAMILIES
        or config.get("position_embedding_type", "absolute") != "absolute"
        or config.get("embedding_size") not in (None, config.get("hidden_size"))
        or config.get("is_decoder")
    ):
        raise UnsupportedEncoder(config.get("model_type"))


@contextmanager
def _opened(source: str) -> Iterator[Path]:
    """The folder of an encoder that we can run. An error meanwhile names it, and the cure."""
    try:
        folder = Path(source) if Path(source).is_dir() else fetch(source, _check_family)
        _check_family(folder)
        with quietly():
            yield folder
    except UnsupportedEncoder as error:
        raise ValueError(
            f"The encoder {source!r} is a {error} model that acncr cannot run. It needs BERT's own "
            f"layers and positions, as in the families {', '.join(_FAMILIES)}. Any other can "
            "serve through a listener: see configs/transformer.cfg."
        ) from None
    except Exception as error:  # transformers, the hub and safetensors share no base class
        raise OSError(
            f"Cannot load the encoder {source!r}: {error}\nAn encoder is downloaded from "
            "huggingface.co on first use. Without a connection, name a folder that holds a "
            'copy: config={"model": {"encoder": "/path/to/folder"}}.'
        ) from error


def depth_of(source: str) -> int:
    from transformers import AutoConfig

    with _opened(source) as folder:
        return int(AutoConfig.from_pretrained(folder).num_hidden_layers)


def load_encoder(source: Source, layers: int) -> tuple[Any, Any]:
    """The tokenizer, and the model cut to its first `layers`, on the CPU."""
    from transformers import AutoConfig, AutoTokenizer

    with _opened(source.name) as folder:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        config = AutoConfig.from_pretrained(
            folder, num_hidden_layers=layers, attention_probs_dropout_prob=0.0
        )
        model = _filled(folder, config) if source.has_weights else _empty(config)
    model.pooler = None
    if Path(source.name).is_dir() and source.has_weights:
        # The weights are mapped from their file, and Windows would not let a save replace that.
        for parameter in model.parameters():
            parameter.data = parameter.data.clone()
    return tokenizer, model.eval()
