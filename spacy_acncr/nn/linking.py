"""Running the policy in the environment: to link, and to learn (Wang and Jin's eq. 5)."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..settings import Objective
from .environment import LINK, NEXT, NONE, Candidate, Environment, link_reward
from .policy import Policy

Walks = dict[int, list[Candidate]]
"""The candidates of each mention that has any, in the order in which the actor meets them."""


class Link(NamedTuple):
    antecedent: int
    confidence: float


class _Walk(NamedTuple):
    pairs: Tensor  # [steps, 2]
    states: Tensor  # [steps, features]
    prior: Tensor  # [steps, 3]


def _in_turn(walks: Walks, env: Environment) -> Iterator[tuple[int, list[Candidate]]]:
    """Lazily, since a mention's options depend on the links made before it."""
    for mention, candidates in walks.items():
        if walk := env.options(mention, candidates):
            yield mention, walk


def _observe(
    policy: Policy, vectors: Tensor, env: Environment, mention: int, walk: list[Candidate]
) -> tuple[_Walk, list[list[float]]]:
    """A walk's states, and the actor's probabilities for the three actions at each."""
    pairs = torch.tensor([[(mention, c.antecedent) for c in walk]], device=vectors.device)
    states = vectors.new_tensor([env.states(mention, walk)])
    prior = policy.prior(vectors.new_tensor([[c.probability for c in walk]]))
    with torch.no_grad():
        actions = policy(vectors, pairs, states, prior)[0].exp().tolist()
    return _Walk(pairs[0], states[0], prior[0]), actions


def decide(
    policy: Policy | None, vectors: Tensor, walks: Walks, env: Environment, threshold: float
) -> dict[int, Link]:
    """Link each mention where the actor's walk most likely ends; with no policy, to the best score.

    A link is made if its share against "no antecedent" exceeds the threshold. Its confidence
    is the scorer's probability for the chosen cluster.
    """
    links = {}
    for mention, walk in _in_turn(walks, env):
        scorer = [candidate.probability for candidate in walk]
        if policy is None:
            step = scorer.index(max(scorer))
            support, none = scorer[step], 1 - sum(scorer)
        else:
            ends, reach = [], 1.0
            for actions in _observe(policy, vectors, env, mention, walk)[1]:
                ends.append(reach * actions[LINK])
                reach *= actions[NEXT]
            mass = env.cluster_mass(walk, ends)
            ranking = [
                (mass[env.cluster[c.antecedent]], end) for c, end in zip(walk, ends, strict=True)
            ]
            step = ranking.index(max(ranking))
            support, none = ranking[step][0], 1 - sum(ends)
        if support > threshold * (support + max(none, 0.0)):
            antecedent = walk[step].antecedent
            confidence = env.cluster_mass(walk, scorer)[env.cluster[antecedent]]
            links[mention] = Link(antecedent, min(confidence, 1.0))
            env.link(mention, antecedent)
    return links


def policy_loss(
    policy: Policy,
    vectors: Tensor,
    walks: Walks,
    env: Environment,
    gold: list[int],
    objective: Objective,
    *,
    supervised: bool,
) -> Tensor:
    """Play one document, then compute the loss of all its steps in one batch.

    The actor-critic samples its actions. The supervised LSTM follows and imitates an
    oracle, which takes the first right candidate.
    """
    seen, taken, earned = [], [], []
    for mention, walk in _in_turn(walks, env):
        observed, probabilities = _observe(policy, vectors, env, mention, walk)
        right = [0 != gold[mention] == gold[c.antecedent] for c in walk]
        actions, reward = [], 0.0
        for step, candidate in enumerate(walk):
            if supervised:
                action = LINK if right[step] else NEXT if step + 1 < len(walk) else NONE
            else:
                (action,) = random.choices((LINK, NEXT, NONE), probabilities[step])
            actions.append(action)
            if action == LINK:
                goodness = env.goodness(mention, candidate.antecedent, gold)
                distance = mention - candidate.antecedent
                reward = link_reward(objective, candidate.score, distance, goodness)
                env.link(mention, candidate.antecedent)
            if action != NEXT:
                break
        seen.append(_Walk(*(part[: len(actions)] for part in observed)))
        taken.append(torch.tensor(actions, device=vectors.device))
        earned.append(reward)
    if not seen:
        return vectors.new_zeros(())

    pairs, states, prior = (
        pad_sequence(list(p), batch_first=True) for p in zip(*seen, strict=True)
    )
    action_ids = pad_sequence(taken, batch_first=True, padding_value=-1)
    played = action_ids >= 0
    log_policy = policy(vectors, pairs, states, prior)
    log_taken = log_policy.gather(2, action_ids.clamp(min=0)[..., None]).squeeze(2)
    if supervised:
        return -log_taken[played].sum()

    rewards = vectors.new_tensor(earned)[:, None] * (action_ids == LINK)
    values = policy.critic(vectors, pairs, states).squeeze(2)
    next_values = values.detach().roll(-1, dims=1) * (action_ids == NEXT)
    td_error = rewards + objective.discount * next_values - values
    actor_loss = -log_taken * td_error.detach()
    critic_loss = td_error.square()
    # Entropy relative to the prior: plain entropy, up to a constant, where that is uniform.
    entropy = -(log_policy.exp() * (log_policy - prior)).sum(2)
    return (actor_loss + critic_loss - objective.entropy_weight * entropy)[played].sum()
