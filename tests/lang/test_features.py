"""Agreement, salience and compatibility."""

import pytest

from spacy_acncr.lang.en.agreement import PRONOUN_TRAITS, agrees, is_pleonastic, traits_of
from spacy_acncr.lang.en.contexts import pronoun_context
from spacy_acncr.lang.en.english import English
from spacy_acncr.lang.en.neutral import NeutralPronouns, fit
from spacy_acncr.text.reading import read_text

ENGLISH = English.load()


def find(doc, word):
    return [token for token in doc if token.lower_ == word.lower()][-1]


def neutral(doc, word):
    return NeutralPronouns(read_text(doc), ENGLISH.lexicon, ENGLISH.lm).at(find(doc, word).i)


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
    traits = traits_of(head, ENGLISH.lexicon)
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
    best = max(parser.make_doc(nouns), key=lambda noun: fit(ENGLISH.lm, noun, context))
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
