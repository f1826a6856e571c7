"""Fetching a published encoder: the only requests that this package makes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
"""The commits of the encoders that the bundled weights were trained on."""
_CONFIG = "config.json"
_OPTIONAL = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
_TOKENIZERS = ("tokenizer.json", "vocab.txt", "sentencepiece.bpe.model", "vocab.json merges.txt")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_HEADERS = {"user-agent": "spacy-acncr"}
_PATIENCE = 8
"""Seconds for the hub's first answer."""


def fetch(name: str, check: Callable[[Path], object]) -> Path:
    """The folder of a model in the hub's cache. `check` sees it once it has the config.

    transformers is only ever given that folder. Given the name, it would make requests of its
    own, and ask the hub to convert a model that has no safetensors.
    """
    from huggingface_hub import hf_hub_download

    if folder := _cached(name, REVISIONS.get(name)):
        return folder
    with _no_telemetry():
        revision, token = _locate(name)
        if folder := _cached(name, revision):
            return folder

        def download(files: str) -> Path | None:
            options: Any = {"revision": revision, "token": token, "headers": _HEADERS}
            try:
                paths = [hf_hub_download(name, file, **options) for file in files.split()]
            except OSError as error:
                if _status(error) != 404 or files == _CONFIG:
                    raise
                return None
            return Path(paths[0]).parent

        folder = download(_CONFIG)
        assert folder is not None
        check(folder)
        for file in _OPTIONAL:
            download(file)
        for choices in (_TOKENIZERS, _WEIGHTS):
            if not any(map(download, choices)):
                raise FileNotFoundError(f"it has no {choices[0]}")
        return folder


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(config := try_to_load_from_cache(name, _CONFIG, revision=revision), str):
        return None
    folder = Path(config).parent

    def present(files: str) -> bool:
        return all((folder / file).is_file() for file in files.split())

    return folder if any(map(present, _TOKENIZERS)) and any(map(present, _WEIGHTS)) else None


def _locate(name: str) -> tuple[str | None, Any]:
    """The revision and the token to ask with. A download would retry for a minute; this does not.

    The user's token goes only to a hub that refuses without it. A mirror may say that it lacks
    the pinned revision, and the weights' checksum then tells whether its latest will do.
    """
    from huggingface_hub import get_hf_file_metadata, get_token, hf_hub_url

    revision, token = REVISIONS.get(name), False
    while True:
        try:
            url = hf_hub_url(name, _CONFIG, revision=revision)
            get_hf_file_metadata(url, token=token, timeout=_PATIENCE, headers=_HEADERS)
            return revision, token
        except OSError as error:
            if _status(error) == 404 and revision:
                revision = None
            elif _status(error) in (401, 403, 404) and token is False and get_token():
                token = None  # type: ignore[assignment]  # which means the user's own
            else:
                raise


def _status(error: OSError) -> int | None:
    """None unless a server answered."""
    answers = (getattr(raised, "response", None) for raised in (error, error.__cause__))
    return next((answer.status_code for answer in answers if answer is not None), None)


@contextmanager
def _no_telemetry() -> Iterator[None]:
    """The library reads HF_HUB_DISABLE_TELEMETRY into this constant when it is imported."""
    from huggingface_hub import constants

    before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before
