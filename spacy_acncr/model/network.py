"""From a Text to scored candidates: token vectors → syntax → mentions → pair scores."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..lang.base import Lang, Neutral
from ..lang.traits import PRONOUN_CLASSES, Kind
from ..text.text import Bounds, Ints, Text
from .encoder.base import Encoder
from .pair_features import PAIR_SIZES, MentionTable
from .pairs import PairScorer
from .parsing import parse
from .policy import IMPOSSIBLE, Policy
from .settings import Settings
from .span_features import SPAN_SIZES, TOKEN_SIZES, SpanFeatures
from .spans import Mentions, Spans, SpanScorer
from .syntax import SyntaxHeads

ROWS_AT_ONCE = 128
HOPELESS, FAR_BEHIND = -4.0, 7.0
"""Among pruned mentions, a pair is not rescored if it scores below the first, or is the second
behind the mention's best."""
GIVEN_FLOOR = 0.0
"""The least mention score of a given mention: it is one, whatever the detector thinks."""


class Detection(NamedTuple):
    """The kept spans of a text, in text order."""

    text: Text
    """With the syntax that the mentions' features came from."""
    table: MentionTable
    bounds: Ints  # [mentions, 2]
    vectors: Tensor  # [mentions, span_width]
    logits: Tensor  # [mentions, 2]
    types: Tensor  # [mentions, entity types]
    all_spans: list[tuple[Ints, Tensor]]
    """While learning, the bounds and cheap logits of every span of each window."""
    singletons: list[Bounds]
    """Likely mentions that were pruned, since they surely do not corefer."""
    pruned: bool


class Ranking(NamedTuple):
    """Scores for a run of mentions. Missing candidates are -1, and score IMPOSSIBLE."""

    rows: Ints
    coarse_candidates: Ints  # [rows, antecedents + memory]
    coarse: Tensor
    candidates: Ints  # [rows, settings.candidates]
    scores: Tensor
    neutral: NDArray[np.float32]
    """[rows, candidates, 2]: salience and compatibility; NaN where one does not apply."""

    def stages(self) -> list[tuple[Ints, Tensor]]:
        """The candidates with their scores, before rescoring and after."""
        return [(self.coarse_candidates, self.coarse), (self.candidates, self.scores)]


class Network(nn.Module):
    def __init__(self, settings: Settings, genres: Sequence[str], encoder: Encoder) -> None:
        super().__init__()
        self.settings = settings
        self.genres = list(genres)
        self.encoder = encoder
        self.spans = SpanScorer(settings, self.encoder.width, TOKEN_SIZES, SPAN_SIZES)
        self.pairs = PairScorer(settings, PAIR_SIZES, len(genres) + 1)
        self.policy = Policy(settings)
        self.syntax: SyntaxHeads | None = None
        self.calibration: list[float] | None = None
        self.singletons = False
        """Whether it learned from a corpus that has them as clusters."""
        self.typed = True
        """Whether it learned the types of entities."""

    def __getstate__(self) -> Any:
        """As bytes: multiprocessing would pass each tensor as an open file, and run out of them."""
        return pickle.dumps(super().__getstate__())

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(pickle.loads(state))

    def tensor(self, array: object) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(array), device=self.encoder.standard.device)

    def to_inference(self) -> None:
        """`eval`, at no cost if it is so already."""
        if self.training:
            self.eval()

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        """All but the encoder's published weights."""
        return {name: p for name, p in self.named_parameters() if p.requires_grad}

    def add_genres(self, genres: Sequence[str]) -> None:
        """Each starts as the unknown genre, so that no score changes."""
        table = self.pairs.genre.table.detach()
        self.pairs.genre.table = nn.Parameter(torch.cat([table, table[[0] * len(genres)]]))
        self.genres += genres

    def detect(
        self,
        text: Text,
        lang: Lang,
        required: Sequence[Bounds] = (),
        *,
        search: bool = True,
        learning: bool = False,
        parsing: bool = True,
    ) -> Detection:
        """Keep the `required` spans and, with `search`, the likeliest others of each window.

        A scorer that is `learning` needs even the spans that surely do not corefer. With
        `parsing`, a text that has no tree gets that of the syntax heads, if there are any.
        """
        prune = self.settings.prune and not learning
        syntax = self.syntax if parsing and not text.parsed else None
        whole, readings = None if syntax else SpanFeatures(text, lang), []
        wanted = np.array(sorted(set(required)), dtype=np.int64).reshape(-1, 2)
        found, bounds, heads, all_spans, singletons = [], [], [], [], []
        for window, token_vectors in self.encoder(text):
            low, high = np.searchsorted(wanted[:, 0], window)
            if syntax:  # window by window, so that no book's vectors are ever held
                part, shift = text.part(*window), window[0]
                readings.append(parse(syntax, part, token_vectors.detach()))
                features = SpanFeatures(part := part.annotated(readings[-1]), lang)
            else:
                assert whole is not None
                features, shift = whole, 0
            within = window[0] - shift, window[1] - shift
            spans, span_heads, mentions = self._detect_in(
                within, token_vectors, features, wanted[low:high] - shift, search, prune
            )
            spans, span_heads = spans + shift, span_heads + shift
            kept = mentions.kept.cpu().numpy()
            bounds.append(spans[kept])
            heads.append(span_heads[kept])
            found.append((mentions.vectors, mentions.logits, mentions.types))
            singletons += [(a, b) for a, b in spans[mentions.singletons.cpu().numpy()].tolist()]
            if learning:
                all_spans.append((spans, mentions.cheap_logits))
        vectors, logits, types = (torch.cat(parts) for parts in zip(*found, strict=True))
        if not search:
            logits = logits.clamp(min=GIVEN_FLOOR)
        if readings:
            text = part if len(readings) == 1 else text.annotated(np.concatenate(readings))
        kept_bounds = np.concatenate(bounds)
        table = MentionTable(text, kept_bounds, np.concatenate(heads), lang)
        return Detection(
            text, table, kept_bounds, vectors, logits, types, all_spans, singletons, prune
        )

    def _detect_in(
        self,
        window: Bounds,
        vectors: Tensor,
        features: SpanFeatures,
        wanted: Ints,
        search: bool,
        prune: bool,
    ) -> tuple[Ints, Ints, Mentions]:
        start, end = window
        spans = features.enumerate(window, self.settings.max_width) if search else wanted
        rows = np.zeros(0, dtype=np.int64)
        if len(wanted):
            flip = np.array([1, -1])  # by start, longest first
            merged = np.concatenate([wanted, spans]) * flip
            spans, rows = np.unique(merged, axis=0, return_inverse=True)
            spans, rows = spans * flip, rows.ravel()[: len(wanted)]
        # A required span that outruns the window or the widest span is read up to there.
        read = spans.copy()
        read[:, 1] = np.minimum(spans[:, 1], np.minimum(end, spans[:, 0] + self.settings.max_width))
        heads, described = features.describe(read)
        inputs = Spans(*map(self.tensor, (read - start, heads - start, described)))
        tokens = self.tensor(features.tokens[start:end])
        mentions = self.spans(
            vectors, tokens, inputs, self.tensor(rows), search=search, prune=prune
        )
        return spans, heads, mentions

    def rank(self, detection: Detection, lang: Lang, genre: str | None) -> Iterator[Ranking]:
        """Score each mention against a window of recent ones and a memory of older ones."""
        table, vectors, settings = detection.table, detection.vectors, self.settings
        mention_scores = detection.logits[:, 0]
        likely = (mention_scores > -2).cpu().numpy()
        remembered = table.remember(likely, settings.antecedents)
        pronouns = lang.neutral_pronouns(detection.text)
        nouns = np.where(table.kind == Kind.PRONOUN, -1, table.heads)
        genre_id = self.tensor([[self.genres.index(genre) + 1 if genre in self.genres else 0]])
        back = np.arange(1, min(settings.antecedents, len(table)) + 1)
        for first in range(0, len(table), ROWS_AT_ONCE):
            rows = np.arange(first, min(first + ROWS_AT_ONCE, len(table)))
            pool = np.concatenate([np.maximum(rows[:, None] - back, -1), remembered[rows]], 1)
            features = self.tensor(table.features(rows, pool.clip(0)))
            own, others = self.tensor(rows), self.tensor(pool.clip(0))
            coarse = self.pairs.coarse(vectors, mention_scores, own, others, features)
            coarse = coarse.masked_fill(self.tensor(pool < 0), IMPOSSIBLE)

            best, columns = coarse.topk(min(settings.candidates, pool.shape[1]), dim=1)
            candidates = np.take_along_axis(pool, columns.cpu().numpy(), 1)
            # A pronoun stands for the noun that its best coarse link leads to.
            linked = (best[:, 0] > 0).cpu().numpy() & (nouns[rows] < 0)
            for row, antecedent in zip(rows[linked], candidates[linked, 0], strict=True):
                nouns[row] = nouns[antecedent]
            neutral = _neutral_features(pronouns, table, nouns, rows, candidates)
            floor = (
                (best[:, :1] - FAR_BEHIND).clamp(min=HOPELESS) if detection.pruned else IMPOSSIBLE
            )
            row, rank = (best > floor).nonzero().T
            column = columns[row, rank]
            inputs = self.tensor(self._neutral_inputs(neutral))
            pairs = own[row], others[row, column], features[row, column], inputs[row, rank]
            scores = best.index_put(
                (row, rank), self.pairs.fine(vectors, *pairs, genre_id), accumulate=True
            )
            yield Ranking(rows, pool, coarse, candidates, scores, neutral)

    def _neutral_inputs(self, neutral: NDArray[np.float32]) -> NDArray[np.float32]:
        used = np.array([self.settings.salience, self.settings.compatibility])
        applies = ~np.isnan(neutral) & used
        values = np.where(applies, neutral, 0)
        product = values.prod(2, keepdims=True)
        return np.concatenate([values, product, applies, values[..., :1] > 0], 2, dtype=np.float32)


def _neutral_features(
    pronouns: Callable[[int], Neutral | None],
    table: MentionTable,
    nouns: Ints,
    rows: Ints,
    candidates: Ints,
) -> NDArray[np.float32]:
    values = np.full((*candidates.shape, 2), np.nan, dtype=np.float32)
    it = table.phrase_class[rows] == PRONOUN_CLASSES.index("it")
    for position in np.flatnonzero(it & (table.ends[rows] - table.starts[rows] == 1)):
        pronoun = pronouns(int(table.heads[rows[position]]))
        if pronoun is None:
            continue
        for column, candidate in enumerate(candidates[position].tolist()):
            heads, noun = [int(table.heads[candidate])], int(nouns[candidate])
            compatibility = pronoun.compatibility(heads, noun if noun >= 0 else None)
            values[position, column] = pronoun.salience(heads), compatibility
    return values
