"""The sieves, the greedy clustering and its perceptron."""

from dataclasses import replace

import pytest
from conftest import STORY, marked
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.adaptive import clustering
from spacy_acncr.adaptive.cluster_pairs import ClusterPairs
from spacy_acncr.adaptive.links import possible_links
from spacy_acncr.adaptive.mentions import find_mentions
from spacy_acncr.adaptive.phrases import describe
from spacy_acncr.lang.base import LinkRules
from spacy_acncr.lang.en.english import English
from spacy_acncr.lang.en.mining import Miner
from spacy_acncr.lang.traits import Gender
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.text.entities import Entities
from spacy_acncr.text.reading import read_text

ENGLISH = English.load()


def phrases_of(text):
    return [describe(text, *mention, ENGLISH.lexicon) for mention in find_mentions(text).items()]


def start(doc):
    text = read_text(doc)
    return ClusterPairs(Entities(find_mentions(text)), text, phrases_of(text), ENGLISH)


def test_mention_detection(parser):
    doc = parser("It rained, so Ana's son and the dog (a collie) left the Ohio border.")
    assert [doc[a:b].text for a, b in find_mentions(read_text(doc))] == [
        "Ana's son and the dog (a collie)",
        "Ana's son",
        "Ana's",
        "the dog (a collie)",
        "the Ohio border",
        "Ohio",
    ]


@pytest.mark.parametrize(
    ("first_sieve", "text"),
    [
        ("discourse", '[Ana]1 said, "[I]1 agree."'),
        ("exact string", "[The red car]1 stopped. We saw [the red car]1."),
        ("relaxed string", "[The car that we hired]1 stopped. We saw [the car]1."),
        ("precise constructs", "[The World Trade Organization]1 met. Then [the WTO]1 voted."),
        ("strict head A", "[The big red car]1 stopped. We saw [the red car]1."),
        ("strict head B", "[The roof of stone]1 fell. We saw [the stone roof]1."),
        ("strict head C", "[The old car]1 stopped. We saw [the parked car]1."),
        ("proper head", "[Obama]1 spoke. We heard [Barack Obama]1."),
        ("alias", "We visited [Constantinople]1. We loved [Istanbul]1."),
        ("relaxed head", "We met [Elizabeth Bennet]1. We liked [Elizabeth]1."),
        ("lexical chain", "We visited [France]1. [The country]1 is large."),
        ("it", "[The car]1 hit a wall. [It]1 stopped."),
        ("its", "[The car]1 lost [its]1 wheel."),
        ("other pronoun", "Tom met [a woman]1. [She]1 waved."),
        (None, "[A car]1 stopped. We saw [a car]1."),
        (None, "[The red car]1 stopped. We saw [the blue car]1."),
        (None, "[Tom]1 hit [him]1."),
    ],
)
def test_each_sieve(parser, first_sieve, text):
    doc = marked(parser, text)
    phrases = phrases_of(read_text(doc))
    earlier, later = map([(p.start, p.end) for p in phrases].index, read_clusters(doc)[0])
    lexicon = replace(ENGLISH.lexicon, aliases={"istanbul": ["constantinople"]})
    links = list(possible_links(read_text(doc), phrases, lexicon))[later]
    fired = [sieve for link in links if link.antecedent == earlier for sieve in link.sieves]
    assert next(iter(fired), None) == first_sieve


@given(st.randoms(use_true_random=True), st.floats(-2, 3))
def test_the_heap_gives_what_algorithm_1_gives(parser, random, threshold):
    doc = parser(f"{STORY} {STORY}")
    weights = {}

    def measure(clusters, pair):
        features = clusters.features(pair)
        weights.update({name: random.gauss(0, 1) for name in features if name not in weights})
        return clustering.score(weights, features)

    plain, fast = start(doc), start(doc)
    while pairs := sorted(plain.pairs()):
        best = max(pairs, key=lambda pair: measure(plain, pair))
        if measure(plain, best) <= threshold:
            break
        plain.join(best)
    clustering.cluster(fast, lambda pair: measure(fast, pair), threshold, LinkRules(fast.entities))
    assert list(fast.entities) == list(plain.entities)


def test_goodness(parser):
    clusters = start(parser(STORY))
    for pair in ((0, 1), (0, 2), (3, 4)):
        clusters.entities.merge(*pair)
    assert clustering.goodness(clusters, (0, 3), [1, 1, 0, 1, 0]) == 2 / 6


def test_the_perceptron_learns_a_clustering_and_a_threshold(parser):
    doc = marked(
        parser, "The car hit [a wall]1. [It]1 fell. The car and [a man]2 stood. [He]2 ran."
    )
    spans = list(find_mentions(read_text(doc)))
    labels = {span: n for n, cluster in enumerate(read_clusters(doc), 1) for span in cluster}
    perceptron = clustering.Perceptron()
    mistakes = [perceptron.update(start(doc), [labels.get(s, 0) for s in spans]) for _ in range(30)]
    assert mistakes[0] > mistakes[-1] == 0
    weights, clusters = perceptron.averaged(), start(doc)
    threshold = weights.get(clustering.THRESHOLD, 0)
    clustering.cluster(
        clusters,
        lambda p: clustering.score(weights, clusters.features(p)),
        threshold,
        LinkRules(clusters.entities),
    )
    found = [[spans[i] for i in c] for c in clusters.entities if len(c) > 1]
    assert found == read_clusters(doc)


def test_word_lists_are_mined_from_text(parser):
    miner = Miner()
    text = (
        "Greta sold her house. The tower, which fell, lost its bell. The baker, who sang, left. "
        "We saw New Amsterdam, also known as New York. A trout is a fish."
    )
    for _ in range(2):
        miner.read(parser(text))
    lexicon = miner.lexicon()
    assert (lexicon.names["Greta"], lexicon.nouns["tower"], lexicon.nouns["baker"]) == (
        Gender.FEMALE, Gender.NEUTER, Gender.PERSON,
    )  # fmt: skip
    assert lexicon.aliases["new york"] == ["new amsterdam"]
    assert lexicon.related["fish"] == ["trout"]
