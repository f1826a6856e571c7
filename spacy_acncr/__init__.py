"""Coreference resolution for spaCy. docs/api.md describes the public names."""

from .evaluation import scorer  # noqa: F401  (these register factories and functions)
from .pipeline import adaptive as _adaptive  # noqa: F401
from .pipeline import neural as _neural  # noqa: F401
from .text.conversation import make_conversation
from .training import config_parts, corpus, muon  # noqa: F401
from .views.cluster import Cluster
from .views.coref import Chunk, Coref, Quote
from .views.rewriting.edits import Edit

__all__ = ["Chunk", "Cluster", "Coref", "Edit", "Quote", "make_conversation"]
