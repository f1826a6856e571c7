"""Gold labels on the tokens that the model sees. What cannot be aligned is masked."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..text.alignment import Characters
from ..text.clusters import gold_prefix, read_clusters
from ..text.text import GENRE_KEY, SPEAKERS_KEY, Bounds, Ints, Text

ALL_MENTIONS_KEY = "acncr_all_mentions"
"""A span group of every mention, singletons included, labelled with any entity type."""
PARTIAL_KEY = "acncr_partial"
"""In `user_data`: true if a span that the corpus leaves unmarked may still be a mention."""
DECIDED_KEY = "acncr_decided"
"""In a partly marked Doc, a span group of the mentions whose antecedents are all marked."""
_SAMPLED, _OPENING = 50, 250


@dataclass
class Gold:
    clusters: dict[Bounds, int] = field(default_factory=dict)
    """The cluster of each mention, from 1."""
    all_mentions: dict[Bounds, str] | None = None
    masked: set[Bounds] = field(default_factory=set)
    """The spans around gold mentions that are off token boundaries."""
    partial: bool = False
    genre: str | None = None
    singletons_unknown: bool = False
    """Other documents mark singletons and this one does not, so it cannot deny any."""
    decided: set[Bounds] = field(default_factory=set)

    def part(self, start: int, end: int) -> "Gold":
        def moved(spans: Iterable[Bounds]) -> dict[Bounds, Bounds]:
            return {(a, b): (a - start, b - start) for a, b in spans if start <= a and b <= end}

        types = self.all_mentions
        return Gold(
            {new: self.clusters[old] for old, new in moved(self.clusters).items()},
            None if types is None else {new: types[old] for old, new in moved(types).items()},
            set(moved(self.masked).values()),
            self.partial,
            self.genre,
            self.singletons_unknown,
            set(moved(self.decided).values()),
        )


def look_up(spans: Ints, labels: Mapping[Bounds, int], default: int) -> Ints:
    return np.array([labels.get((a, b), default) for a, b in spans.tolist()], dtype=np.int64)


def copy_spans(source: Doc, target: Doc, key: str) -> None:
    """Copy a span group that is an input, such as the speakers, to another tokenisation."""
    if key in source.spans and key not in target.spans:
        theirs, ours = Characters(source), Characters(target)
        moved = ((ours.covering(theirs.offsets((s.start, s.end))), s) for s in source.spans[key])
        target.spans[key] = [Span(target, a, b, label=s.label_) for (a, b), s in moved if a < b]


def align(example: Example, prefix: str, text: Text | None = None) -> Gold:
    """On the predicted Doc's tokens, or on the words of its `text`, which leaves some out."""
    reference = example.reference
    theirs, ours = Characters(reference), Characters(example.predicted)
    if len(theirs.text) != len(ours.text):
        raise ValueError(f"An example's two Docs differ in their text: {reference.text[:60]!r}")
    partial = bool(reference.user_data.get(PARTIAL_KEY))
    gold = Gold(partial=partial, genre=reference.user_data.get(GENRE_KEY))

    def move(bounds: Bounds) -> Bounds | None:
        offsets = theirs.offsets(bounds)
        moved = ours.covering(offsets)
        exact = moved[0] < moved[1] and ours.offsets(moved) == offsets
        if text is not None:
            if (words := text.locate(example.predicted[slice(*moved)])) is None:
                return None
            exact, moved = exact and text.restore(words) == moved, words
        if exact:
            return moved
        gold.masked.add(moved)
        return None

    clusters = read_clusters(reference, gold_prefix(reference, prefix))
    for number, cluster in enumerate(clusters, 1):
        for moved in filter(None, map(move, cluster)):
            gold.clusters.setdefault(moved, number)
    decided = (move((span.start, span.end)) for span in reference.spans.get(DECIDED_KEY, []))
    gold.decided = {bounds for bounds in decided if bounds in gold.clusters and bounds}
    if ALL_MENTIONS_KEY in reference.spans:
        spans = reference.spans[ALL_MENTIONS_KEY]
        gold.all_mentions = {b: s.label_ for s in spans if (b := move((s.start, s.end)))}
    elif any(len(cluster) == 1 for cluster in clusters) and not partial:
        gold.all_mentions = dict.fromkeys(gold.clusters, "")
    return gold


def is_placeholder(examples: Iterable[Example]) -> bool:
    """Whether this is what `nlp.initialize()` makes up without data, as in `spacy assemble`."""
    return [(eg.text, len(eg.reference.spans)) for eg in islice(examples, 2)] == [("x y z ", 0)]


class Survey(NamedTuple):
    genres: list[str]
    singletons: bool = False
    """Whether some clusters have one mention."""
    typed: bool = False


class GoldReader:
    """Reads examples. Each text is read once, however many epochs there are."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._texts: dict[bytes, Text] = {}
        self._has_singletons = False

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return GoldReader, (self._prefix,)

    def read(self, example: Example, read_text: Callable[[Doc], Text]) -> tuple[Text, Gold]:
        doc = example.predicted
        copy_spans(example.reference, doc, SPEAKERS_KEY)
        turns = [(span.start, span.end, span.label) for span in doc.spans.get(SPEAKERS_KEY, [])]
        content = doc.to_array(["ORTH", "SPACY", "DEP"]).tobytes() + repr(turns).encode()
        key = hashlib.sha256(content).digest()
        if key not in self._texts:
            self._texts[key] = read_text(doc)
        text = self._texts[key]
        gold = align(example, self._prefix, text)
        gold.singletons_unknown = self._has_singletons and gold.all_mentions is None
        return text, gold

    @staticmethod
    def sample(examples: Iterable[Example]) -> list[Doc]:
        """The openings of some examples from all over the start of the corpus."""
        pool = [eg.predicted for eg in islice(examples, 1000) if eg.predicted.text.strip()]
        return [doc[:_OPENING].as_doc() for doc in pool[:: 1 + len(pool) // _SAMPLED]]

    def survey(self, examples: Iterable[Example]) -> Survey:
        """Check the training data, and report what is masked."""
        singletons = typed = False
        genres, documents, empty, mentions, masked = set(), 0, 0, 0, 0
        for example in examples:
            reference = example.reference
            clusters = read_clusters(reference, gold_prefix(reference, self._prefix))
            count = len({mention for cluster in clusters for mention in cluster})
            gold = align(example, self._prefix)
            genres.add(gold.genre)
            self._has_singletons |= ALL_MENTIONS_KEY in reference.spans
            singletons |= not gold.partial and any(len(cluster) == 1 for cluster in clusters)
            typed |= any((gold.all_mentions or {}).values())
            documents += 1
            empty += not count
            mentions += count
            masked += count - len(gold.clusters)
        if not mentions:
            raise ValueError(
                f"No training document has clusters in doc.spans['{self._prefix}_clusters_1'] and "
                "so on. A corpus reader's gold_preproc or max_length erases span groups."
            )
        print(
            f"acncr: {documents} training documents, {empty} without clusters; {mentions} "
            f"mentions, {masked} masked because they are off token boundaries.",
            file=sys.stderr,
        )
        return Survey(sorted(genre for genre in genres if genre), singletons, typed)
