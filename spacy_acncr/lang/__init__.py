"""What the resolvers know of a language: English, and a default that knows no words."""

from .base import Lang
from .en.english import English


def lang_class(code: str) -> type[Lang]:
    return English if code == "en" else Lang
