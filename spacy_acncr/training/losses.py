"""The scorer's supervised losses."""

import torch
from torch import Tensor, nn

from ..model.policy import IMPOSSIBLE


def detection_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Wang and Jin's eq. 6. A label of -1 is masked."""
    known = labels >= 0
    return nn.functional.binary_cross_entropy_with_logits(
        logits[known], labels[known].to(logits.dtype), reduction="sum"
    )


def antecedent_loss(scores: Tensor, right: Tensor, wrong: Tensor, has_antecedent: Tensor) -> Tensor:
    """Minus the log of the probability of all right antecedents together.

    `scores`, `right` and `wrong` are [mentions, candidates]; `has_antecedent` is [mentions].
    A candidate that is neither right nor wrong is unmarked in the corpus. It is left out
    where a right one exists, and is as good as "no antecedent" elsewhere. A mention whose
    right antecedents were all pruned from these candidates is skipped.
    """
    found = right.any(1, keepdim=True)
    scores = nn.functional.pad(scores, (1, 0))
    good = torch.cat([~found, torch.where(found, right, ~wrong)], 1)
    counted = good | nn.functional.pad(wrong, (1, 0), value=True)
    everything = scores.masked_fill(~counted, IMPOSSIBLE).logsumexp(1)
    losses = everything - scores.masked_fill(~good, IMPOSSIBLE).logsumexp(1)
    return losses[found.squeeze(1) | ~has_antecedent].sum()


def preference_loss(scores: Tensor, right: Tensor, marked: Tensor) -> Tensor:
    """The same among the marked candidates alone, for the mentions that have a right one."""
    everything, good = (scores.masked_fill(~mask, IMPOSSIBLE) for mask in (marked, right))
    return (everything.logsumexp(1) - good.logsumexp(1))[right.any(1)].sum()
