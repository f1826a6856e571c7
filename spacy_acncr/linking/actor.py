"""Running the policy in the environment, to link."""

from torch import Tensor

from ..model.policy import LINK, NEXT, Player, Policy
from .environment import Environment


def decide(policy: Policy | None, vectors: Tensor, env: Environment, threshold: float) -> None:
    """Link each mention where the actor's walk most likely ends; with no policy, to the best score.

    A link is made if its share against "no antecedent" exceeds the threshold. Its confidence
    is the scorer's probability for the chosen cluster.
    """
    player = policy and Player(policy, vectors)
    for mention in env.open_mentions():
        if not (walk := env.options(mention, merged=policy is not None)):
            continue
        scorer = [candidate.probability for candidate in walk]
        if policy is None or player is None:
            step = scorer.index(max(scorer))
            support, none = scorer[step], 1 - sum(scorer)
        else:
            ends, reach = [], 1.0
            antecedents, states = [c.antecedent for c in walk], env.states(mention, walk)
            for actions in player(mention, antecedents, states, policy.prior(scorer)):
                ends.append(reach * actions[LINK])
                reach *= actions[NEXT]
            mass = env.cluster_mass(walk, ends)
            ranking = [
                (mass[env.entities.of(a)], e) for a, e in zip(antecedents, ends, strict=True)
            ]
            step = ranking.index(max(ranking))
            support, none = ranking[step][0], 1 - sum(ends)
        if support > threshold * (support + max(none, 0.0)):
            antecedent = walk[step].antecedent
            confidence = env.cluster_mass(walk, scorer)[env.entities.of(antecedent)]
            env.link(mention, walk[step], min(confidence, 1.0))
