"""The actor's and the critic's loss on one document: Wang and Jin's eq. 5."""

import random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..linking.environment import Candidate, Environment
from ..model.policy import LINK, NEXT, NONE, Player, Policy
from ..model.settings import Objective
from .rewards import MetricChange, goodness, link_reward


class _Episode(NamedTuple):
    """One mention's walk. Every list has a row for each step, taken or not."""

    pairs: list[tuple[int, int]]
    states: list[list[float]]
    prior: list[list[float]]
    actions: list[int]
    """-1 after the walk has ended."""
    rewards: list[float]
    """What a link would earn."""


def _play(
    policy: Policy,
    vectors: Tensor,
    env: Environment,
    gold: list[int],
    objective: Objective,
    supervised: bool,
) -> list[_Episode]:
    """The actor samples its actions. The supervised oracle takes the first right candidate."""
    player, episodes = Player(policy, vectors), []
    for mention in env.open_mentions():
        if not (walk := env.options(mention)):
            continue
        states, prior = env.states(mention, walk), policy.prior([c.probability for c in walk])
        rewards = [_reward(objective, env, mention, candidate, gold) for candidate in walk]
        actions = [-1] * len(walk)
        for step, odds in enumerate(player(mention, [c.antecedent for c in walk], states, prior)):
            if supervised:
                right = 0 != gold[mention] == gold[walk[step].antecedent]
                actions[step] = LINK if right else NEXT if step + 1 < len(walk) else NONE
            else:
                (actions[step],) = random.choices((LINK, NEXT, NONE), odds)
            if actions[step] == LINK:
                env.link(mention, walk[step], walk[step].probability)
            if actions[step] != NEXT:
                break
        pairs = [(mention, candidate.antecedent) for candidate in walk]
        episodes.append(_Episode(pairs, states, prior, actions, rewards))
    if objective.metric_reward:
        links = {mention: link.antecedent for mention, link in env.entities.links.items()}
        change = MetricChange(links, list(map(env.entities.of, range(len(gold)))), gold)
        for episode in episodes:
            for step, pair in enumerate(episode.pairs):
                episode.rewards[step] += objective.metric_reward * change(*pair)
    return episodes


def _reward(
    objective: Objective, env: Environment, mention: int, candidate: Candidate, gold: list[int]
) -> float:
    _, recent = env.before(mention, candidate.antecedent)
    right = goodness(mention, candidate.antecedent, recent, gold)
    return link_reward(objective, candidate.score, mention - candidate.antecedent, right)


def policy_loss(
    policy: Policy,
    vectors: Tensor,
    env: Environment,
    gold: list[int],
    objective: Objective,
    *,
    supervised: bool,
) -> Tensor:
    """Play one document, then compute the loss of all its steps in one batch."""
    episodes = _play(policy, vectors, env, gold, objective, supervised)
    if not episodes:
        return vectors.new_zeros(())

    def padded(part: str, value: int = 0) -> Tensor:
        rows = [torch.tensor(getattr(episode, part), device="cpu") for episode in episodes]
        return pad_sequence(rows, batch_first=True, padding_value=value).to(vectors.device)

    pairs, states, prior, rewards = map(padded, ("pairs", "states", "prior", "rewards"))
    actions = padded("actions", -1)
    log_policy = policy(vectors, pairs, states, prior)
    # How much each action at each step counts: [walks, steps, 3].
    weights = nn.functional.one_hot(actions + 1, 4)[..., 1:].float()
    if supervised:
        return -(weights * log_policy).sum()
    if objective.all_actions:
        odds = log_policy.detach().exp()
        reach = nn.functional.pad(odds[:, :-1, NEXT], (1, 0), value=1.0).cumprod(1)
        weights = reach[..., None] * odds

    values = policy.critic(vectors, pairs, states).squeeze(2)
    onward = objective.discount * values.detach().roll(-1, dims=1)
    td_error = torch.stack([rewards, onward, torch.zeros_like(rewards)], 2) - values[..., None]
    actor_loss = -log_policy * td_error.detach()
    critic_loss = td_error.square()
    # Entropy relative to the prior: plain entropy, up to a constant, where that is uniform.
    entropy = -(log_policy.exp() * (log_policy - prior)).sum(2, keepdim=True)
    return (weights * (actor_loss + critic_loss - objective.entropy_weight * entropy)).sum()
