"""From the syntax heads' scores to a window's sentences, tags, tree and entities."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..text.annotation import with_entities
from ..text.text import COLUMNS, Column, Ints, Matrix, Text
from .syntax import SyntaxHeads
from .trees import best_trees

FEATURE_SIZES = (16_381, 4_093, 2_039, 509, 8)
"""Rows for the word's two hashes, its suffix and its shape; and for the layout around it."""


def word_features(text: Text) -> Ints:
    """[words, features]: what an uncased encoder that is shown no line breaks cannot know."""
    doc = text.doc
    hashes = doc.to_array(["LOWER", "LOWER", "SUFFIX", "SHAPE"])
    layout = doc.to_array("SPACY").astype(np.int64)
    layout[-1:] = 1
    layout[text.breaks] += 2
    layout += 4 * (np.diff(text.segments, prepend=0) > 0)
    rows = hashes % np.array(FEATURE_SIZES[:-1], dtype=np.uint64)
    return np.column_stack([rows.astype(np.int64), layout])


@lru_cache(maxsize=1 << 14)
def _lemma(word: str, cased: bool, ending: str, new: str) -> str:
    word = word if cased else word.lower()
    return (word.removesuffix(ending) + new if word.endswith(ending) else word) or word


@torch.no_grad()
def parse(heads: SyntaxHeads, text: Text, vectors: Tensor) -> Matrix:
    """The annotation of one window. The sentence starts and entities that its Text has hold."""
    settings, add = heads.settings, text.doc.vocab.strings.add
    features = torch.as_tensor(word_features(text), device=vectors.device)
    scores = heads(vectors[None], features[None])
    starts, analyses, edits, entities, arcs = (part[0].cpu().numpy() for part in scores[:5])
    given = text.annotation[:, Column.SENT_START].astype(np.int64)
    starts = np.where(given == 0, starts > 0, given == 1)
    starts[0] = True
    above = best_trees(arcs, starts.cumsum())
    relations = heads.relations(scores.hidden, torch.as_tensor(above, device=vectors.device)[None])
    is_root = above == np.arange(len(text))

    matrix = np.zeros((len(text), len(COLUMNS)), dtype=np.uint64)
    matrix[:, Column.HEAD] = above - np.arange(len(text))
    roles = np.where(is_root, 0, 1 + relations[0, :, 1:].argmax(1).cpu().numpy())
    matrix[:, Column.DEP] = _keys(roles, settings.relations, add)
    matrix[:, [Column.TAG, Column.POS, Column.MORPH]] = _keys(
        analyses.argmax(1), settings.analyses, lambda names: [add(name or "_") for name in names]
    )
    chosen = (settings.lemma_edits[i] for i in edits.argmax(1).tolist())
    matrix[:, Column.LEMMA] = [
        add(_lemma(w, *edit)) for w, edit in zip(text.words, chosen, strict=True)
    ]
    types, matrix[:, Column.ENT_IOB] = _entities(entities, starts)
    matrix[:, Column.ENT_TYPE] = _keys(types, ["", *settings.entities], add)
    return with_entities(matrix, text.annotation)


def _keys(classes: Ints, names: Sequence[Any], key: Callable[[Any], Any]) -> Matrix:
    used, rows = np.unique(classes, return_inverse=True)
    return np.array([key(names[i]) for i in used.tolist()], dtype=np.uint64)[rows]


def _entities(scores: Any, starts: Any) -> tuple[Ints, Ints]:
    """Each word's type, from 1, and its IOB code. An entity's words choose their type together."""
    odds = np.exp(scores - scores.max(1, keepdims=True))
    odds /= odds.sum(1, keepdims=True)
    begun, going_on = np.split(odds[:, 1:], 2, axis=1)
    inside = odds[:, 0] < 0.5
    goes_on = inside & np.roll(inside, 1) & ~starts & (going_on.sum(1) > begun.sum(1))
    votes = np.add.reduceat(begun + going_on, np.flatnonzero(~goes_on))
    return (1 + votes.argmax(1))[np.cumsum(~goes_on) - 1] * inside, np.where(goes_on, 1, 2 + inside)
