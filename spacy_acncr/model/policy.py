"""The LSTM actor and critic."""

import math

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn

from .settings import Settings

LINK, NEXT, NONE = range(3)
CUES = 11
STATE_FEATURES = 32 + 2 * CUES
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
        spans = self.reduced(vectors)[pairs].flatten(2)
        return self.output(self.lstm(torch.cat([spans, states], 2))[0])

    def reduced(self, vectors: Tensor) -> Tensor:
        # Damped, or the policy learns the training texts by heart from the vectors.
        return 0.1 * self.reduce(vectors).tanh()


class Policy(nn.Module):
    """With `policy_prior`, the actor learns a correction to the scorer's own distribution."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.use_prior = settings.policy_prior
        self.actor = Recurrent(settings, 3)
        self.critic = Recurrent(settings, 1)

    def prior(self, probabilities: list[float]) -> list[list[float]]:
        """[steps] -> [steps, 3]: the log probabilities of the actions that follow the scorer."""
        none, rest, steps = 1 - sum(probabilities), 1.0, []
        for step, probability in enumerate(probabilities, 1):
            rest -= probability
            last = step == len(probabilities)
            # Before the last step, stopping gets a small share of the scorer's "no antecedent".
            stop = rest if last else _EARLY_STOP * none
            link, go_on, stop = (
                max(x, 1e-6) if self.use_prior else 1.0 for x in (probability, rest - stop, stop)
            )
            total = link + stop + go_on * (not last)
            onward = IMPOSSIBLE if last else math.log(go_on / total)
            steps.append([math.log(link / total), onward, math.log(stop / total)])
        return steps

    def forward(self, vectors: Tensor, pairs: Tensor, states: Tensor, prior: Tensor) -> Tensor:
        """[walks, steps, 3]: log pi(LINK, NEXT, NONE) at each step."""
        return (prior + self.actor(vectors, pairs, states)).log_softmax(2)


class Player:
    """The actor for one document, in numpy: for one short walk, torch's overhead is tenfold."""

    @torch.no_grad()
    def __init__(self, policy: Policy, vectors: Tensor) -> None:
        actor, lstm = policy.actor, dict(policy.actor.lstm.named_parameters())
        reduced = actor.reduced(vectors)
        own, other, state = lstm["weight_ih_l0"].T.split([*[reduced.shape[1]] * 2, STATE_FEATURES])
        parts = (reduced, own, other, state, lstm["weight_hh_l0"].T, actor.output.weight.T)
        self._reduced, self._own, self._other, self._state, self._hidden, self._output = (
            part.detach().contiguous().cpu().numpy() for part in parts
        )
        self._bias = (lstm["bias_ih_l0"] + lstm["bias_hh_l0"]).cpu().numpy()
        self._output_bias = actor.output.bias.detach().cpu().numpy()

    def __call__(
        self,
        mention: int,
        antecedents: list[int],
        states: list[list[float]],
        prior: list[list[float]],
    ) -> list[list[float]]:
        """[steps, 3]: what `Policy.forward` gives for this walk, as probabilities."""
        inputs = np.array(states, dtype=np.float32) @ self._state
        inputs += self._reduced[antecedents] @ self._other
        inputs += self._reduced[mention] @ self._own + self._bias
        hidden = np.empty((len(states), len(self._hidden)), dtype=np.float32)
        cell = np.zeros_like(hidden[0])
        for step, gates in enumerate(inputs):
            if step:
                gates += hidden[step - 1] @ self._hidden
            gates = gates.reshape(4, -1)
            enter, keep, _, leave = expit(gates)
            cell = keep * cell + enter * np.tanh(gates[2])
            hidden[step] = leave * np.tanh(cell)
        logits = hidden @ self._output + self._output_bias + prior
        weights = np.exp(logits - logits.max(1, keepdims=True))
        return (weights / weights.sum(1, keepdims=True)).tolist()
