"""The LSTM actor and critic."""

import torch
from torch import Tensor, nn

from ..settings import Settings
from .environment import NEXT, STATE_FEATURES

IMPOSSIBLE = -1e4
_EARLY_STOP = 0.02


class Recurrent(nn.Module):
    """Reads the states of a walk: both span vectors, reduced, and the environment's features."""

    def __init__(self, settings: Settings, outputs: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(settings.span_width, settings.state_width)
        width = 2 * settings.state_width + STATE_FEATURES
        self.lstm = nn.LSTM(width, settings.lstm_width, batch_first=True)
        self.output = nn.Linear(settings.lstm_width, outputs)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, vectors: Tensor, pairs: Tensor, states: Tensor) -> Tensor:
        """[mentions, span_width], [walks, steps, 2], [walks, steps, features]
        -> [walks, steps, outputs]"""
        # Damped, or the policy learns the training texts by heart from the vectors.
        spans = 0.1 * self.reduce(vectors[pairs]).tanh().flatten(2)
        return self.output(self.lstm(torch.cat([spans, states], 2))[0])


class Policy(nn.Module):
    """With `policy_prior`, the actor learns a correction to the scorer's own distribution."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.use_prior = settings.policy_prior
        self.actor = Recurrent(settings, 3)
        self.critic = Recurrent(settings, 1)

    def prior(self, probabilities: Tensor) -> Tensor:
        """[walks, steps], 0 past a walk's end -> [walks, steps, 3] log probabilities."""
        last = nn.functional.pad(probabilities[:, 1:], (0, 1)) == 0
        rest = 1 - probabilities.cumsum(1)
        # Before the last step, stopping gets a small share of the scorer's "no antecedent".
        stop = torch.where(last, rest, _EARLY_STOP * rest[:, -1:])
        logits = torch.stack([probabilities, rest - stop, stop], 2).clamp(min=1e-6).log()
        logits = logits * self.use_prior
        logits[..., NEXT].masked_fill_(last, IMPOSSIBLE)
        return logits.log_softmax(2)

    def forward(self, vectors: Tensor, pairs: Tensor, states: Tensor, prior: Tensor) -> Tensor:
        """[walks, steps, 3]: log pi(LINK, NEXT, NONE) at each step."""
        return (prior + self.actor(vectors, pairs, states)).log_softmax(2)
