"""Coreference resolution for spaCy. docs/api.md describes the public names."""

from . import adaptive_component, component, scoring  # noqa: F401  (these register factories)
from .conversation import make_conversation
from .rewriting.edits import Edit
from .training import corpus, muon  # noqa: F401
from .view import Cluster, Coref

__all__ = ["Cluster", "Coref", "Edit", "make_conversation"]
