"""The environment, the actor and the critic, apart from any text."""

import math
import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.evaluation.metrics import compare, conll
from spacy_acncr.lang.base import LinkRules
from spacy_acncr.linking.actor import decide
from spacy_acncr.linking.environment import Candidate, Environment, Profile
from spacy_acncr.model.policy import STATE_FEATURES, Player, Policy
from spacy_acncr.model.settings import Objective, Settings
from spacy_acncr.text.entities import Entities
from spacy_acncr.training.losses import antecedent_loss, preference_loss
from spacy_acncr.training.reinforcement import policy_loss
from spacy_acncr.training.rewards import MetricChange, link_reward

SIZE, STEPS = 40, 600


def no_rules(size):
    return LinkRules(Entities((i, i + 1) for i in range(size)))


def document(rng):
    """Each mention corefers with the one of its name. The scores are noise, so only the
    clusters in the state tell which candidate that is."""
    names = [rng.randint(1, 6) for _ in range(SIZE)]
    gold, walks = list(range(1, SIZE + 1)), {}
    for i in range(3, SIZE):
        earlier = [i - 1, i - 2, i - 3]
        gold[i] = next((gold[j] for j in earlier if names[j] == names[i]), gold[i])
        walks[i] = [Candidate(j, rng.gauss(0, 1)) for j in earlier]
    return Environment(walks, [Profile(name=name) for name in names], no_rules(SIZE)), gold


def accuracy(policy):
    rng, right = random.Random(1), []
    for _ in range(5):
        env, gold = document(rng)
        decide(policy, torch.zeros(SIZE, 4), env, 0.5)
        links = env.entities.links
        for i, walk in env.walks.items():
            options = [c.antecedent for c in walk if gold[c.antecedent] == gold[i]]
            right.append(links[i].antecedent in options if i in links else not options)
    return sum(right) / len(right)


@pytest.mark.parametrize(
    ("supervised", "objective"),
    [(False, Objective()), (False, Objective(all_actions=True)), (True, Objective())],
)
def test_a_policy_is_learned_from_a_random_start(supervised, objective):
    torch.manual_seed(0)
    random.seed(0)
    policy = Policy(Settings(span_width=4, lstm_width=32, policy_prior=False))
    optimizer = torch.optim.Adam(policy.parameters(), lr=0.01)
    assert accuracy(policy) < 0.65
    for step in range(STEPS):
        optimizer.zero_grad()
        optimizer.param_groups[0]["lr"] = 0.01 * min(1, 3 * (1 - step / STEPS))
        inputs = (torch.zeros(SIZE, 4), *document(random))
        policy_loss(policy, *inputs, objective, supervised=supervised).backward()
        optimizer.step()
    assert accuracy(policy) > 0.95
    assert bool(policy.critic.output.weight.any()) != supervised


@given(st.lists(st.floats(-4, 4), min_size=1, max_size=6))
def test_an_untrained_actor_with_the_prior_follows_the_scorer(scores):
    probabilities = torch.tensor([0.0, *scores]).softmax(0)[1:]
    policy = torch.tensor(Policy(Settings()).prior(probabilities.tolist())).exp()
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


@given(st.integers(1, 6), st.integers(0, 99))
def test_the_actor_in_numpy_equals_the_one_that_is_trained(steps, seed):
    torch.manual_seed(seed)
    policy = Policy(Settings(span_width=4))
    torch.nn.init.normal_(policy.actor.output.weight)
    vectors, states = torch.randn(steps + 1, 4), torch.randn(steps, STATE_FEATURES)
    prior, antecedents = policy.prior([0.9 / steps] * steps), list(range(steps))
    pairs = torch.tensor([[(steps, j) for j in antecedents]])
    expected = policy(vectors, pairs, states[None], torch.tensor([prior]))[0].exp()
    played = Player(policy, vectors)(steps, antecedents, states.tolist(), prior)
    assert torch.allclose(torch.tensor(played), expected, atol=1e-5)


def test_a_walk_by_cluster_meets_each_cluster_once_with_all_its_probability():
    walks = {3: [Candidate(2, 0.0), Candidate(1, 0.0), Candidate(0, 0.0)]}
    env = Environment(walks, [Profile()] * 4, no_rules(4), by_cluster=True)
    env.link(1, Candidate(0, 9.0), 1.0)
    assert [(c.antecedent, c.probability) for c in env.options(3)] == [(2, 0.25), (1, 0.5)]
    assert len(env.states(3, env.options(3))[0]) == STATE_FEATURES


@pytest.mark.parametrize(("mention", "antecedent"), [(4, 1), (4, 3), (2, 1), (6, 5), (7, 5)])
def test_the_metric_reward_has_the_sign_of_the_change_in_the_score(mention, antecedent):
    gold, links = [1, 1, 2, 2, 1, 1, 0, 1], {1: 0, 3: 2, 5: 4}
    cluster = [0, 0, 2, 2, 4, 4, 6, 7]

    def score(numbers):
        def groups(ids):
            return [[i for i, x in enumerate(ids) if x == n] for n in set(ids) if ids.count(n) > 1]

        return conll(compare(groups(gold), groups(numbers)))

    joined = [cluster[antecedent] if c == mention else c for c in cluster]
    reward = MetricChange(links, cluster, gold)(mention, antecedent)
    assert reward * (score(joined) - score(cluster)) > 0


@given(st.floats(-20, 20))
def test_a_preference_says_nothing_about_whether_to_link(shift):
    scores = (torch.tensor([[2.0, 1.0, 9.0], [3.0, 4.0, 5.0]]) + shift).requires_grad_()
    marked = torch.tensor([[True, True, False], [True, True, True]])
    right = torch.tensor([[False, True, False], [False, False, False]])
    loss = preference_loss(scores, right, marked)
    loss.backward()
    assert loss.item() == pytest.approx(math.log(1 + math.e), abs=1e-4)
    assert scores.grad.sign().tolist() == [[1, -1, 0], [0, 0, 0]]


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 7), st.integers(0, 7))))
def test_the_store_of_entities_stays_a_partition(steps):
    entities, labels = Entities((i, i + 1) for i in range(8)), list(range(8))
    for step, (merges, a, b) in enumerate(steps, 8):
        if merges:
            entities.merge(a, b)
            labels = [labels[a] if label == labels[b] else label for label in labels]
        else:
            entities.detach(a)
            labels[a] = step
    assert list(entities) == sorted([i for i in range(8) if labels[i] == n] for n in set(labels))
    assert [entities.of(i) for i in range(8)] == [labels.index(label) for label in labels]
