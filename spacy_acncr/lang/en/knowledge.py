"""The word lists and the language model, which both components use and save."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from smart_open import open as open_compressed

from ...storage import PRETRAINED
from .lexicon import Lexicon
from .lm import LanguageModel

_WORDS, _LM = "words.json.gz", "contexts.kenlm"


@cache
def bundled_lexicon() -> Lexicon:
    """For the views, which have a Doc but no component."""
    return Lexicon.from_bytes((PRETRAINED / "english" / _WORDS).read_bytes())


@dataclass(frozen=True)
class Knowledge:
    lexicon: Lexicon
    lm: LanguageModel

    @classmethod
    def load(cls, folder: Path | None = None, lm: str | None = None) -> "Knowledge":
        """Each file from the folder, or else the bundled one; `lm` replaces the model."""
        words, model = (
            folder / name if folder and (folder / name).exists() else PRETRAINED / "english" / name
            for name in (_WORDS, _LM)
        )
        try:
            lexicon = Lexicon.from_bytes(words.read_bytes())
        except (OSError, EOFError, zlib.error, ValueError, TypeError) as error:
            raise ValueError(f"The word lists {words} are missing or damaged: {error}") from error
        model = Path(lm) if lm else model
        with open_compressed(model, "rb") as file:
            return cls(lexicon, LanguageModel(file.read(), str(model)))

    def files(self) -> dict[str, bytes]:
        return {_WORDS: self.lexicon.to_bytes(), _LM: self.lm.data}
