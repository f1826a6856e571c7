"""What grammar and names forbid or demand. The sentences are model-labelled."""

import re

import pytest
from conftest import texts, with_component
from spacy.tokens import Doc

from spacy_acncr.lang.constraints import Constraints
from spacy_acncr.lang.en.agreement import pronoun_class, traits_of
from spacy_acncr.lang.en.english import English
from spacy_acncr.lang.en.rules.cast import Cast
from spacy_acncr.lang.traits import Gender
from spacy_acncr.text.entities import Entities, Link
from spacy_acncr.text.reading import read_text

ENGLISH = English.load()
LEXICON = ENGLISH.lexicon


def rules_for(parser, marked):
    """For the mentions in square brackets."""
    pieces = re.split(r"[\[\]]", marked)
    text = read_text(parser("".join(pieces)))
    edges = [len("".join(pieces[:i])) for i in range(1, len(pieces))]
    spans = [text.doc.char_span(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    bounds = [(span.start, span.end) for span in spans]
    heads = [ENGLISH.head_of(text, mention) for mention in bounds]
    return ENGLISH.discourse(text, Constraints()).link_rules(
        Entities(bounds), heads, [True] * len(bounds)
    )


@pytest.mark.parametrize(
    ("marked", "forbidden"),
    [
        ("We saw [Mrs. Holt] and later met [Mr. Holt].", True),
        ("We saw [Mrs. Holt] and later met [Miss Holt].", True),
        ("We saw [Jane Holt] and later met [Elizabeth Holt].", True),
        ("We saw [Mr. Avery] and later met [Mr. Holt].", True),
        ("We saw [Mrs. Holt] and later met [him].", True),
        ("We saw [the daughters] and later met [the neighbour].", True),
        ("We saw [Elizabeth Holt] and later met [Miss Holt].", False),
        ("We saw [Elizabeth] and later met [Liz].", False),
        ("We saw [William Holt] and later met [Bill Holt].", False),
        ("We saw [the customer] and later met [them].", False),
        ("We saw [the company] and later sued [Microsoft].", False),
        ("We left [the United Kingdom] and missed [Great Britain].", False),
        ("We heard [Theresa May] and thanked [the Prime Minister].", False),
        ("We saw [Anna Lord] and later met [her].", False),
        ("[I] miss [you].", True),
        ("[He] is [my] landlord.", True),
        ("[You] know that [she] left.", True),
        ("[I] lost [my] hat.", False),
        ("[The judge] praised [him].", True),
        ("[A clerk] shouted at [him].", True),
        ("[The clerk] took it with [him].", False),
        ("[Olga] wants to help [her].", True),
        ("[Olga] said that the judge praised [her].", False),
        ("[Olga] praised [her] dog.", False),
        ("We met [her] [sister].", True),
        ("We met [her] [ladyship].", False),
        ("We took [the car] because [it] was raining.", True),
    ],
)
def test_what_is_forbidden(parser, marked, forbidden):
    assert bool(rules_for(parser, marked).objection(1, 0)) == forbidden


def test_a_rule_looks_at_the_whole_cluster(parser):
    rules = rules_for(parser, "[The doctor] came. [He] sat down. The nurse thanked [her].")
    assert rules.objection(2, 0) is None
    rules.join(1, Link(0, 1.0))
    assert rules.objection(2, 0) == "identity"


def test_a_reflexive_is_its_verbs_subject(parser):
    rules = rules_for(parser, "[Olga] said that [the nurse] had hurt [herself].")
    assert rules.demands == {2: (1, 0.97, "binding")}


@pytest.mark.parametrize(
    ("name", "gender"),
    [("Helen King", Gender.FEMALE), ("Mary Prince", Gender.FEMALE), ("King Harald", Gender.MALE)],
)
def test_a_surname_is_no_title(parser, name, gender):
    assert traits_of(parser(f"Then we met {name}.")[-2], LEXICON).gender == gender


def test_words_that_only_look_like_pronouns(parser):
    assert pronoun_class(parser("They closed the copper mine.")[-2]) is None
    assert pronoun_class(parser("That hat is mine.")[-2]) == "i"
    assert traits_of(parser("We heard the saxophone.")[-2], LEXICON).gender != Gender.PERSON


def test_the_cast_gathers_each_persons_names(parser):
    text = read_text(
        parser(
            "Arthur Vane came home. Miss Vane was out. The maid told Mr. Vane so. "
            "Then Arthur went to look for Clara Vane."
        )
    )
    people = {}
    for bounds, characters in sorted(set(Cast(text, LEXICON).at.values())):
        people.setdefault(characters, []).append(text.doc[slice(*bounds)].text)
    assert list(people.values()) == [
        ["Arthur Vane", "Mr. Vane", "Arthur"],
        ["Miss Vane", "Clara Vane"],
    ]


@pytest.mark.parametrize("text", ["I trust you.", "He is my tenant.", "She called her."])
def test_every_resolver_keeps_persons_apart(either, text):
    assert texts(either(text)) == []


def test_a_singular_they_stays_possible(nlp):
    doc = nlp("A customer rang this morning. They want a refund for their order.")
    assert ["A customer", "They", "their"] in texts(doc)


def test_nobody_is_their_own_relative(nlp):
    doc = nlp('"Is the cart ready?" asked Hilda.\n\n"Nearly," said her brother.')
    assert texts(doc) == [["Hilda", "her"]]


def test_the_rules_can_be_switched_off():
    text = "Noor: I have the keys.\nEmil: Can you open up?"
    off = with_component("acncr_adaptive", constraints=None)
    some = {"@misc": "acncr.Constraints.v1", "binding": False}
    assert ["Noor", "I", "you"] not in texts(off(text))
    assert ["Noor", "I", "you"] in texts(with_component("acncr_adaptive", constraints=some)(text))


def test_explain_shows_the_link_that_was_made_and_the_rules(fast):
    pipe, doc = fast.get_pipe("acncr"), fast("Anna said that Maria blamed herself.")
    (made,) = (found for found in pipe.explain(doc[5:6]) if found.linked)
    assert (made.span.text, made.rule) == ("Maria", "binding")
    doc = fast("Mrs. Holt thanked the maid. Then Mr. Holt left.")
    found = [(f.span.text, f.linked, f.rule) for f in pipe.explain(doc[7:9])]
    assert found[0] == ("Mrs. Holt", False, "cast")


def test_several_antecedents(nlp):
    doc = nlp("Ingrid married Tobias. They moved to Oslo.")
    coref = doc._.coref
    assert [part.text for part in coref.parts_of(doc[4])] == ["Ingrid", "Tobias"]
    assert coref.resolve(parts=True) == "Ingrid married Tobias. Ingrid and Tobias moved to Oslo."
    assert (coref.resolve(), coref.clusters, coref.parts_of(doc[0])) == (doc.text, [], [])
    stored = Doc(doc.vocab).from_bytes(doc.to_bytes())
    assert len(stored._.coref.parts_of(stored[4:5])) == 2


def test_a_plural_antecedent_comes_before_parts(nlp):
    doc = nlp("Ingrid showed Tobias the photos. They were blurred.")
    assert doc._.coref.parts_of(doc[6]) == []


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Dan", "Dana", False),
        ("Daniel", "Danielle", False),
        ("Paul", "Pauline", False),
        ("Mario", "Maria", False),
        ("Daniel", "Dan", True),
        ("Christopher", "Chris", True),
    ],
)
def test_another_ending_makes_another_person(either, a, b, same):
    doc = either(f"{a} Weller is a baker. {b} Weller is a judge.")
    assert ([f"{a} Weller", f"{b} Weller"] in texts(doc)) == same
