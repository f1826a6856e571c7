"""The environment, the actor and the critic, apart from any text."""

import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.nn.environment import Candidate, Environment, Profile, link_reward
from spacy_acncr.nn.linking import decide, policy_loss
from spacy_acncr.nn.losses import antecedent_loss
from spacy_acncr.nn.policy import Policy
from spacy_acncr.settings import Objective, Settings

SIZE = 40


def document(rng):
    """Each mention corefers with the one of its name. The scores are noise, so only the
    clusters in the state tell which candidate that is."""
    names = [rng.randint(1, 6) for _ in range(SIZE)]
    gold, walks = list(range(1, SIZE + 1)), {}
    for i in range(3, SIZE):
        earlier = [i - 1, i - 2, i - 3]
        gold[i] = next((gold[j] for j in earlier if names[j] == names[i]), gold[i])
        walks[i] = [Candidate(j, rng.gauss(0, 1)) for j in earlier]
    return walks, Environment([Profile(name=name) for name in names]), gold


def accuracy(policy):
    rng, right = random.Random(1), []
    for _ in range(5):
        walks, env, gold = document(rng)
        links = decide(policy, torch.zeros(SIZE, 4), walks, env, 0.5)
        for i, walk in walks.items():
            options = [c.antecedent for c in walk if gold[c.antecedent] == gold[i]]
            right.append(links[i].antecedent in options if i in links else not options)
    return sum(right) / len(right)


@pytest.mark.parametrize("supervised", [False, True])
def test_a_policy_is_learned_from_a_random_start(supervised):
    torch.manual_seed(0)
    random.seed(0)
    policy = Policy(Settings(span_width=4, lstm_width=32, policy_prior=False))
    optimizer = torch.optim.Adam(policy.parameters(), lr=0.01)
    assert accuracy(policy) < 0.65
    # How soon it gets there depends on rounding, and so on the machine.
    for step in range(1, 2001):
        optimizer.zero_grad()
        inputs = (torch.zeros(SIZE, 4), *document(random))
        policy_loss(policy, *inputs, Objective(), supervised=supervised).backward()
        optimizer.step()
        if step % 20 == 0 and accuracy(policy) > 0.95:
            break
    assert accuracy(policy) > 0.95
    assert bool(policy.critic.output.weight.any()) != supervised


@given(st.lists(st.floats(-4, 4), min_size=1, max_size=6))
def test_an_untrained_actor_with_the_prior_follows_the_scorer(scores):
    probabilities = torch.tensor([0.0, *scores]).softmax(0)[1:]
    policy = Policy(Settings()).prior(probabilities[None])[0].exp()
    reach = torch.cat([torch.ones(1), policy[:-1, 1].cumprod(0)])
    assert (reach * policy[:, 0]).tolist() == pytest.approx(probabilities.tolist(), abs=0.05)
    assert policy[-1, 1] == 0


def test_the_reward_decays_with_distance_and_is_grounded_in_gold():
    objective = Objective()
    near, far = (link_reward(objective, 5.0, distance, 1.0) for distance in (1, 50))
    assert near > far > 0 > link_reward(objective, 99.0, 1, 0.0)


def test_unmarked_candidates_are_not_taken_for_wrong_ones():
    scores = torch.tensor([[0.0, 0.0, 0.0]] * 3)
    right = torch.tensor([[1, 0, 0], [0, 0, 0], [0, 0, 0]]).bool()
    wrong = torch.tensor([[0, 1, 0], [0, 1, 0], [1, 1, 1]]).bool()
    loss = antecedent_loss(scores, right, wrong, torch.tensor([True, False, True]))
    assert loss.exp().item() == pytest.approx(3 * 4 / 3)
