"""All that training needs of one document, as arrays that no weight has a part in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..doc.text import Ints, Text
from ..english.knowledge import Knowledge
from ..english.neutral import NeutralPronouns
from ..english.spans import SpanFeatures
from ..neural.encoder.windows import wordpiece_windows
from ..neural.objective import are_joined, detection_labels
from ..nn.settings import Settings
from ..training.gold import Gold, look_up
from .table import token_attributes

Record = dict[str, NDArray[Any]]
"""
| tokens | [tokens, features] for the span scorer |
| attributes | [tokens, attributes] for `BatchTable` |
| spans | [spans, 3]: start, end and head |
| described | [spans, features] |
| pairs, neutral | [pairs, 2]: a neutral pronoun and a head; their salience and compatibility |
| labels | [spans, 5]: three of `detection_labels`, the entity, and the span's `role` |
| READING.ids, READING.sizes | the pieces of all windows, and how many each window has |
| READING.pieces | [tokens, 2]: each token's range in the ids |
"""
WHOLE, IDLE, MARKED, DECIDED = range(4)
"""Roles: any span of a wholly labelled document; in another, a span that is only a candidate, a
marked mention, or one whose antecedents are all marked."""
VERB = -2
"""The entity of a span that a decision says nothing about."""


def reading(settings: Settings) -> str:
    """Names the way that a model cuts a text into pieces."""
    return f"{settings.encoder}:{settings.window}"


def make_record(
    text: Text, gold: Gold | None, knowledge: Knowledge, tokenizers: Mapping[Settings, Any]
) -> Record:
    features = SpanFeatures(text)
    spans = features.enumerate((0, len(text)), min(s.max_width for s in tokenizers))
    heads, described = features.describe(spans)
    record: Record = {
        "tokens": features.tokens.astype(np.uint8),
        "attributes": token_attributes(text, knowledge.lexicon),
        "spans": np.column_stack([spans, heads]).astype(np.int16),
        "described": described.astype(np.uint8),
        **_neutral(text, knowledge),
    }
    if gold:
        record["labels"] = _labels(text, gold, spans, heads).astype(np.int16)
    for settings, tokenizer in tokenizers.items():
        windows, name = wordpiece_windows(tokenizer, text, settings.window), reading(settings)
        sizes = np.array([len(window.ids) for window in windows], dtype=np.int32)
        pieces = [w.pieces + at for w, at in zip(windows, sizes.cumsum() - sizes, strict=True)]
        record[f"{name}.ids"] = np.concatenate([w.ids for w in windows], dtype=np.int32)
        record[f"{name}.sizes"] = sizes
        record[f"{name}.pieces"] = np.concatenate(pieces, dtype=np.int32)
    return record


def _neutral(text: Text, knowledge: Knowledge) -> Record:
    """Paired with itself, a pronoun has the values of any head that is not listed.

    No links are known yet, so an earlier pronoun stands for its most salient candidate.
    """
    pronouns = NeutralPronouns(text, knowledge.lexicon, knowledge.lm)
    nouns: dict[int, int] = {}
    rows = []
    for index in range(len(text)):
        if (pronoun := pronouns.at(index)) is None:
            continue
        for head in sorted([*pronoun.ranks, index]):
            fit = pronoun.compatibility([head], nouns.get(head))
            rows.append((index, head, pronoun.salience([head]), np.nan if fit is None else fit))
        for head in list(pronoun.ranks)[:1]:
            nouns[index] = nouns.get(head, head)
    table = np.array(rows, dtype=np.float32).reshape(-1, 4)
    return {"pairs": table[:, :2].astype(np.int16), "neutral": table[:, 2:].copy()}


def _labels(text: Text, gold: Gold, spans: Ints, heads: Ints) -> Ints:
    """Corpora differ in what a phrase takes in, so a partly marked one only marks its head."""
    clusters = look_up(spans, dict.fromkeys(gold.masked, -1) | gold.clusters, 0)
    if not gold.partial:
        return np.column_stack([detection_labels(spans, gold), clusters, clusters * 0 + WHOLE])
    marked, phrases = clusters > 0, 2 * heads + are_joined(text, spans)
    verbs = [VERB if token.tag_.startswith("VB") else 0 for token in text.doc]
    entities = np.repeat(verbs, 2)
    entities[phrases[marked]] = clusters[marked]
    roles = np.where(marked, MARKED, IDLE)
    roles[look_up(spans, dict.fromkeys(gold.decided, 1), 0) > 0] = DECIDED
    return np.column_stack([np.full((len(spans), 3), -1), entities[phrases], roles])
