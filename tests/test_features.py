"""Agreement, salience and compatibility."""

import pytest
from spacy.tokens import Span

from spacy_acncr.doc.reading import read_text
from spacy_acncr.english.agreement import (
    PRONOUN_TRAITS,
    Kind,
    Traits,
    agrees,
    is_pleonastic,
    traits_of,
)
from spacy_acncr.english.contexts import pronoun_context
from spacy_acncr.english.identity import Identities, Identity, Name, identify, personal_names
from spacy_acncr.english.knowledge import Knowledge
from spacy_acncr.english.lexicon import Gender
from spacy_acncr.english.neutral import NeutralPronouns, fit
from spacy_acncr.nn.environment import Candidate, Environment, Profile
from spacy_acncr.nn.linking import decide

KNOWLEDGE = Knowledge.load()


def find(doc, word):
    return [token for token in doc if token.lower_ == word.lower()][-1]


def neutral(doc, word):
    return NeutralPronouns(read_text(doc), KNOWLEDGE.lexicon, KNOWLEDGE.lm).at(find(doc, word).i)


@pytest.mark.parametrize(
    ("phrase", "pronouns"),
    [
        ("the bridge", {"it"}),
        ("the bridges", {"they"}),
        ("the woman", {"she"}),
        ("Mr. Zzyzx", {"he"}),
        ("Elizabeth", {"she"}),
        ("France", {"it"}),
        ("the nurse", {"he", "she", "they"}),
        ("the scientist", {"he", "she", "they"}),
        ("someone", {"he", "she", "they"}),
        ("the committee", {"it", "they"}),
        ("us", {"we"}),
    ],
)
def test_agreement(parser, phrase, pronouns):
    head = parser(f"Then they thought about {phrase}.")[-2]
    traits = traits_of(head, KNOWLEDGE.lexicon)
    names = ("i", "we", "you", "he", "she", "it", "they")
    assert {name for name in names if agrees(PRONOUN_TRAITS[name], traits, head)} == pronouns


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It rained all day.", True),
        ("It is hard to say.", True),
        ("It seems that we lost.", True),
        ("It is said that he left.", True),
        ("It took an hour to get there.", True),
        ("It is red.", False),
        ("It is easy to use.", False),
        ("It said that we lost.", False),
        ("We sold it.", False),
    ],
)
def test_pleonastic_it(parser, sentence, expected):
    assert is_pleonastic(find(parser(sentence), "it")) == expected


@pytest.mark.parametrize(
    ("sentence", "context"),
    [
        ("The firm grew, with its foreign branches leading.", "'s foreign branches"),
        ("The shop values its large repair workshop.", "'s repair workshop"),
        ("The town pays its annual debts.", "'s annual debts"),
        ("The bank said it was reviewing the loan.", "was reviewing the loan"),
        ("That is a defeat it has not suffered since.", "has suffered"),
        ("The mill said on Friday it will hire workers.", "will hire workers"),
        ("But it has had more serious trouble.", "has had serious trouble"),
        ("We waited while it examined a clerk's report.", "examined the report"),
        ("They sold it.", None),
    ],
)
def test_the_contexts_of_table_1(parser, sentence, context):
    found = pronoun_context(next(t for t in parser(sentence) if t.lower_ in ("it", "its")))
    assert (found and " ".join(found.full)) == context


@pytest.mark.parametrize(
    ("sentence", "nouns"),
    [
        (
            "That was within its constitutional authority.",
            "court case power apportionment caution distribution view",
        ),
        ("Then it sent troops.", "administration letter peace attempt democracy commitment"),
    ],
)
def test_the_right_noun_ranks_first_in_the_papers_figures(parser, sentence, nouns):
    context = next(filter(None, map(pronoun_context, parser(sentence))))
    best = max(parser.make_doc(nouns), key=lambda noun: fit(KNOWLEDGE.lm, noun, context))
    assert best.i == 0


def test_salience(parser):
    doc = parser(
        "A storm came. We waited. We slept. The river flooded the road. "
        "The woman said that the bridge had lost its roof."
    )
    its = neutral(doc, "its")
    words = ("bridge", "river", "road", "woman", "storm")
    assert [its.salience([find(doc, word).i]) for word in words] == [1, 1 / 2, 1 / 3, 0, 0]
    assert its.salience([find(doc, "road").i, find(doc, "river").i]) == 1 / 2


def test_compatibility(parser):
    doc = parser("The court read a poem. It then lost its authority.")
    its = neutral(doc, "its")
    court, poem, it = (find(doc, word).i for word in ("court", "poem", "it"))
    assert [its.compatibility(heads) for heads in ([court], [poem], [poem, court])] == [1, 0, 1]
    assert its.compatibility([it]) == 0
    assert its.compatibility([it], resolved=court) == 1


def test_equal_candidates_are_all_compatible(parser):
    doc = parser("A boat hit a boat. Its mast fell.")
    assert [neutral(doc, "its").compatibility([head]) for head in (1, 4)] == [1, 1]


@pytest.mark.parametrize(
    ("cluster", "mention", "forbidden"),
    [
        (["Mrs. Bennet"], "Mr. Bennet", True),
        (["Mrs. Bennet"], "Miss Bennet", True),
        (["Jane Bennet", "Miss Bennet"], "Elizabeth Bennet", True),
        (["Mr. Bingley", "him"], "Mr. Darcy", True),
        (["Mrs. Bennet", "Bennet"], "him", True),
        (["the daughters", "them"], "the neighbour", True),
        (["Elizabeth Bennet"], "Miss Bennet", False),
        (["Elizabeth"], "Liz", False),
        (["the customer"], "them", False),
        (["the company"], "Microsoft", False),
    ],
)
def test_people_are_kept_apart(parser, cluster, mention, forbidden):
    spans = [parser(f"Then we spoke to {phrase}.")[4:-1] for phrase in (*cluster, mention)]
    found = [identify(span, span[-1].i, traits_of(span[-1], KNOWLEDGE.lexicon)) for span in spans]
    identities = Identities(found.__getitem__)
    for member in range(1, len(cluster)):
        identities.add(member, 0)
    assert identities.forbids(len(cluster), 0) == forbidden


def test_two_people_and_a_mistagged_name_stay_out_of_one_persons_cluster(parser):
    doc = parser("Anna came. Lydia left. Lydia waved. Lydia and Anna sang. Lydia slept.")
    doc.ents = [Span(doc, i, i + 1, "ORG" if i == 14 else "PERSON") for i in (0, 3, 6, 9, 14)]
    spans, traits = (
        [doc[0:1], doc[9:12], doc[14:15], doc[11:12]],
        Traits(Kind.NAME, Gender.UNKNOWN, 1),
    )
    people = personal_names(doc)
    rules = Identities(
        lambda i: identify(
            spans[i],
            spans[i].start,
            traits._replace(gender=Gender.FEMALE) if i == 0 else traits,
            people,
        )
    )
    assert [rules.forbids(i, 0) for i in (1, 2, 3)] == [True, True, False]


@pytest.mark.parametrize(("homes", "cluster"), [(True, 0), (False, 9)])
def test_a_settled_name_is_not_led_away_by_one_wrong_link(homes, cluster):
    people = [Identity(name=Name("", ("anna",)))] * 9 + [
        Identity(),
        Identity(name=Name("", ("anna",))),
    ]
    walks = {i: [Candidate(i - 1, 5.0)] for i in (*range(1, 9), 10)}
    env = Environment(walks, [Profile()] * 11, None, Identities(people.__getitem__, homes=homes))
    decide(None, None, env, 0.5)
    assert env.cluster == [0] * 9 + [9, cluster]
