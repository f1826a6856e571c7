"""Training a small network on unlabelled text, to do as a larger one does."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..lang.base import Lang
from ..lang.traits import THIRD_PERSON
from ..model.network import Detection, Network
from ..model.policy import IMPOSSIBLE
from ..text.text import Ints, Text
from .gold import look_up
from .losses import detection_loss

_VECTOR_WEIGHT = 0.02
_PRONOUN_WEIGHT = 4.0
"""Of the links of "he", "she", "it" and "they", which are few and are what users check."""
_HEAD_SETTINGS = ("span_width", "hidden_width", "feature_width")


@torch.no_grad()
def inherit_head(student: Network, teacher: Network, texts: Iterable[Text]) -> None:
    """Give the student the teacher's scorers, behind a linear map between their token vectors."""
    for name in _HEAD_SETTINGS:
        if (value := getattr(teacher.settings, name)) != getattr(student.settings, name):
            raise ValueError(f"A student needs the same model.{name} as its teacher: {value}.")
    student.to_inference()
    own: list[Tensor] = []
    wanted: list[Tensor] = []
    for text in texts:
        for vectors, network in ((own, student), (wanted, teacher)):
            vectors += [window.cpu() for _, window in network.encoder(text)]
    if not own:
        raise ValueError("There is no text to distil on.")
    inputs, targets = torch.cat(own), torch.cat(wanted)
    centred = inputs - inputs.mean(0)
    ridge = (
        10
        * inputs.var(0, correction=0).mean().clamp(min=1e-3)
        * torch.eye(len(inputs.T), device="cpu")
    )
    matrix = torch.linalg.solve(centred.T @ centred + ridge, centred.T @ targets)
    offset = targets.mean(0) - inputs.mean(0) @ matrix

    weights = {name: tensor.cpu().clone() for name, tensor in teacher.spans.state_dict().items()}
    width, token = len(offset), teacher.spans.attention.in_features
    for layer, tokens in (("cheap_edges", 1), ("attention", 1), ("project", 3)):
        sizes = [width, token - width] * tokens
        weight = weights[f"{layer}.weight"]
        blocks = list(weight.split([*sizes, weight.shape[1] - sum(sizes)], 1))
        for i in range(0, 2 * tokens, 2):
            weights[f"{layer}.bias"] += blocks[i] @ offset
            blocks[i] = blocks[i] @ matrix.T
        weights[f"{layer}.weight"] = torch.cat(blocks, 1)
    student.spans.load_state_dict(weights)
    student.pairs.load_state_dict(teacher.pairs.state_dict())


def distillation_loss(
    student: Network, text: Text, parsing: bool, teacher: Network, teachers_text: Text, lang: Lang
) -> Tensor:
    """How far the student's span vectors, mention scores and antecedents are from the teacher's.

    The two texts have the same words; the student's may lack the parse or the speakers.
    """
    with torch.no_grad():
        theirs = teacher.detect(teachers_text, lang)
        links = _antecedent_odds(teacher, lang, theirs)
    # The last row and column of every table stand for a span that the teacher has not kept.
    rows = {(a, b): row for row, (a, b) in enumerate(theirs.bounds.tolist())}
    likely = [span for span, row in rows.items() if theirs.logits[row, 0] > 0]
    own = student.detect(text, lang, likely, learning=True, parsing=parsing)
    match = look_up(own.bounds, rows, -1)
    shared = np.flatnonzero(match >= 0).tolist()
    distance = own.vectors[shared] - theirs.vectors[match[shared]]
    loss = _VECTOR_WEIGHT * distance.square().sum()

    labels = torch.cat([theirs.logits.sigmoid(), theirs.logits.new_tensor([[0, 1], [0, 0]])])
    labelled = dict.fromkeys(theirs.singletons, -2) | rows
    for spans, logits in [*own.all_spans, (own.bounds, own.logits)]:
        loss = loss + detection_loss(logits, labels[look_up(spans, labelled, -1)])
    entities, weights = _entities(links), student.tensor(_link_weights(text, lang, own.bounds))
    for ranking in student.rank(own, lang, None):
        anaphors = match[ranking.rows]
        pool, best = (np.where(found >= 0, match[found], -1) for found, _ in ranking.stages())
        coarse, fine = (nn.functional.pad(s, (1, 0)).log_softmax(1) for _, s in ranking.stages())
        # Any mention of the right entity will do, whichever of them the teacher prefers.
        fine = _by_entity(fine, student.tensor(entities[best]))
        for candidates, log_odds in ((pool, coarse), (best, fine)):
            loss = loss + weights[ranking.rows] @ _link_loss(links, anaphors, candidates, log_odds)
    return loss


def _antecedent_odds(network: Network, lang: Lang, found: Detection) -> Tensor:
    """[mentions + 1, mentions + 1]: the probability of each antecedent for each mention."""
    odds = found.logits.new_zeros(len(found.bounds) + 1, len(found.bounds) + 1)
    for ranking in network.rank(found, lang, None):
        shares = nn.functional.pad(ranking.scores, (1, 0)).softmax(1)[:, 1:]
        odds[ranking.rows[:, None], ranking.candidates] = shares
    return odds


def _entities(odds: Tensor) -> Ints:
    """For each mention, the first of the chain that its likeliest links lead back to."""
    entities, (shares, antecedents) = np.arange(len(odds)), odds.cpu().max(1)
    for row in np.flatnonzero(shares > 1 - odds.cpu().sum(1)):
        entities[row] = entities[antecedents[row]]
    return entities


def _link_weights(text: Text, lang: Lang, bounds: Ints) -> NDArray[np.float32]:
    pronouns = [
        end - start == 1 and lang.pronouns.get(text.lower[start]) in THIRD_PERSON
        for start, end in bounds.tolist()
    ]
    return np.where(pronouns, _PRONOUN_WEIGHT, 1).astype(np.float32)


def _by_entity(log_odds: Tensor, entities: Tensor) -> Tensor:
    """Give each candidate the odds of all those of its entity. The first column is for none."""
    others = entities[:, :, None] != entities[:, None]
    pooled = log_odds[:, None, 1:].masked_fill(others, IMPOSSIBLE).logsumexp(2)
    return torch.cat([log_odds[:, :1], pooled], 1)


def _link_loss(odds: Tensor, anaphors: Ints, candidates: Ints, log_odds: Tensor) -> Tensor:
    """[anaphors]: the cross-entropy with the teacher's `odds`, by whose rows both are named."""
    none = (1 - odds[anaphors].sum(1, keepdim=True)).clamp(min=0)
    return -(torch.cat([none, odds[anaphors[:, None], candidates]], 1) * log_odds).sum(1)
