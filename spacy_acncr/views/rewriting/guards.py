"""When a mention is left as it is. A missing rewrite costs little, and a wrong one much."""

from itertools import islice, takewhile

from spacy.tokens import Span, Token

from ...lang.en.agreement import is_pleonastic, lemma, pronoun_class
from ...lang.en.lexicon import (
    COLLECTIVES,
    FEMALE_NOUNS,
    FUNCTION_WORDS,
    MALE_NOUNS,
    PERSON_NOUNS,
    POSTS,
    bundled_lexicon,
)
from ...lang.traits import Gender
from ..referent import Referent
from . import grammar
from .naming import QUANTIFIERS, Naming, starts_sentence
from .page import Page

_REPLACED = frozenset("he him his she her hers it its they them their theirs".split())
_NAMING = frozenset(
    "call called calls name named names rename renamed renames rebranded dubbed christened titled "
    "entitled known nicknamed termed".split()
)
_VAGUE = frozenset(
    "someone somebody something one ones others another some many most several few".split()
)
_OTHER_GENDER = {"he": FEMALE_NOUNS, "she": MALE_NOUNS - POSTS}
_SOME = ("of", "such", "or")
_UNIQUE = ("first", "last", "only")
_SURE_AFTER_SUBJECT, _SURE = 0.6, 0.7
"""The confidence that an "it" needs. Lower bars add many wrong rewrites on dev."""
_SENTENCE = 60
_LONGEST = 12
"""Words. A longer phrase makes a sentence harder to read than its pronoun did."""


def is_replaceable(mention: Span) -> bool:
    """Whether it is a third-person pronoun, perhaps with a contraction, that may go."""
    if not len(mention) or mention[0].lower_ not in _REPLACED or not pronoun_class(mention[0]):
        return False
    pronoun, following = mention[0], mention.doc[mention.start + 1 : mention.start + 2]
    contracted = len(following) == 1 and grammar.spell_out(following[0], singular=False)
    if not pronoun.whitespace_ and following.text[:1].isalnum() and not contracted:
        return False
    alone = len(mention) == 1 or (len(mention) == 2 and bool(contracted))
    return alone and not grammar.is_fixed(pronoun) and not _is_in_title(pronoun)


def _is_in_title(pronoun: Token) -> bool:
    """As in "She Walks at Night"."""
    if not pronoun.is_title:
        return False
    before = next(grammar.words_before(pronoun), None)
    after_footnote = before is not None and before.text == "]"
    if not (starts_sentence(pronoun) or after_footnote):
        return True
    rest = list(
        takewhile(
            lambda word: word.text.lstrip("'’").isalpha(),
            grammar.words_after(pronoun),
        )
    )
    words = [word for word in rest if word.text not in FUNCTION_WORDS and word.is_alpha]
    return len(words) > (before is None or not before.is_quote) and all(w.is_title for w in words)


def may_copy(page: Page, naming: Naming, mention: Span) -> bool:
    """Whether these words would mean the same in the mention's place."""
    words = naming.words
    if len(words) > _LONGEST and not naming.is_name:
        return False
    if any(word.text == "including" for word in words):
        return False
    partitive = words[0].lower_ in _VAGUE and (len(words) == 1 or words[1].lower_ in _SOME)
    if not naming.is_name and (partitive or naming.head.lower_ in ("someone", "something")):
        return False
    personal = any(pronoun_class(word) in ("i", "we", "you") for word in words)
    return not personal or page.voice(words[0]) == page.voice(mention[0])


def is_sure(referent: Referent, position: int) -> bool:
    """Whether a pronoun's link is sure enough. An "it" mostly goes on with a subject."""
    pronoun = referent.mentions[position][0]
    previous = referent.mention_before(pronoun.i)
    after_subject = previous is not None and previous.dep_ in ("nsubj", "nsubjpass", "")
    needed = _SURE_AFTER_SUBJECT if after_subject else _SURE
    return pronoun_class(pronoun) != "it" or referent.confidences[position] >= needed


def fits(referent: Referent, naming: Naming, pronoun: Token) -> bool:
    """Whether the naming can take this pronoun's place in its sentence."""
    own = pronoun_class(pronoun)
    if own == "they" and not _is_all_of_them(referent, naming, pronoun):
        return False
    if own != "they" and not naming.is_name and _disagrees(naming, own or ""):
        return False
    if own == "it" and (
        referent.pronouns & {"he", "she"} and naming.is_name and naming.head.ent_type_ == "PERSON"
    ):
        return False
    if _hides_its_head(naming) and grammar.is_possessive(pronoun, referent.heads):
        return False
    subjects = (t.i for t in pronoun.head.head.lefts if t.dep_ in ("nsubj", "nsubjpass"))
    if own == "it" and pronoun.dep_ == "pobj" and not referent.heads.isdisjoint(subjects):
        return False  # "the library is used in the library"
    latest = referent.noun_before(pronoun.i) if own in ("it", "they") else None
    if latest is not None and (
        _was_renamed(latest, naming, pronoun)
        or _says_otherwise(latest, naming)
        or _depends_on(latest, pronoun)
    ):
        return False
    return not (is_pleonastic(pronoun) or _is_bound(referent, pronoun) or _names(naming, pronoun))


def _disagrees(naming: Naming, singular_pronoun: str) -> bool:
    return naming.plural or lemma(naming.head) in _OTHER_GENDER.get(singular_pronoun, ())


def _is_all_of_them(referent: Referent, naming: Naming, they: Token) -> bool:
    """Half of "Hobb and Jory" is not "they", and a thing is no singular "they"."""
    following = naming.head.doc[naming.words[-1].i + 1 : naming.words[-1].i + 2]
    halved = naming.head.is_title and following.text == "and"
    if not naming.coordinated and (halved or _says_both(they, naming)):
        return False
    latest, listed = referent.noun_before(they.i), _is_listed(naming.head, naming)
    if naming.plural:
        return not (listed and latest == naming.head)
    if latest is not None and (_has_a_partner(latest) or _is_listed(latest, naming)):
        return False
    return not (listed or referent.pronouns & {"he", "she"} or _is_a_thing(naming))


def _has_a_partner(noun: Token) -> bool:
    """After "Kofi wrote to Ana", "they" are as likely both."""
    roles = [t for t in noun.head.children if t.dep_ in ("nsubj", "dobj", "dative")]
    roles += [t for to in noun.head.rights if to.lower_ in ("to", "with") for t in to.rights]
    return noun in roles and any(t.pos_ == "PROPN" and t != noun for t in roles)


def _says_both(pronoun: Token, naming: Naming) -> bool:
    """ "They are both" needs two things, which a plain plural may be only one of."""
    counted = any(word.lower_ in ("two", "both") for word in naming.words)
    return not counted and any(t.lower_ == "both" for t in islice(grammar.words_after(pronoun), 2))


def _hides_its_head(naming: Naming) -> bool:
    """In "the output from the program's contents", the program would seem to own them."""
    after = [word for word in naming.words if word.i > naming.head.i and word.is_lower]
    return not naming.coordinated and any(
        word.pos_ in ("ADP", "VERB") and word.text != "of" for word in after
    )


def _is_a_thing(naming: Naming) -> bool:
    """Neither a person nor a body of people, either of which may be "they"."""
    if naming.head.ent_type_ in ("GPE", "LOC") and naming.head.dep_ not in ("nsubj", "poss"):
        return True
    word = lemma(naming.head)
    neuter = bundled_lexicon().nouns.get(word) == Gender.NEUTER
    return neuter and not naming.is_name and word not in COLLECTIVES | PERSON_NOUNS


def _was_renamed(latest: Token, naming: Naming, pronoun: Token) -> bool:
    """Whether the text has since called it something else, so that a reader would not know it."""
    far = abs(pronoun.i - naming.head.i) > _SENTENCE
    return far and not naming.is_name and lemma(latest) != lemma(naming.head)


def _says_otherwise(latest: Token, naming: Naming) -> bool:
    """Whether the noun that a pronoun follows means more, or less, than the naming does.

    "The revised plan" is not "the plan", "this wine" is not "wine", and "the buyer or an agent"
    is not "the buyer", even where they share a cluster.
    """
    joined = [t for noun in (latest, *latest.conjuncts) for t in noun.rights if t.dep_ == "cc"]
    if any(t.lower_ == "or" and t not in naming.words for t in joined):
        return True
    words = {word.lower_ for word in naming.words}
    if naming.is_name and words < {t.lower_ for t in (latest, *latest.lefts) if t.is_title}:
        return True  # "Quill Cloud" is not "Quill"
    if latest.i == naming.head.i or latest.lower_ != naming.head.lower_:
        return False
    modifiers = (t for t in latest.lefts if t.dep_ in ("amod", "compound") and t.is_alpha)
    generic = not naming.is_name and not naming.plural and _is_bare(naming.head)
    return (generic and not _is_bare(latest)) or any(t.lower_ not in words for t in modifiers)


def _depends_on(noun: Token, pronoun: Token) -> bool:
    """Whether it varies with its noun: "people who say they came", "dogs wag their tails"."""
    if noun.pos_ != "NOUN" or noun not in _sentence(pronoun, -1):
        return False
    clauses = (t for t in pronoun.ancestors if t.dep_ == "relcl" and t.head == noun)
    generic = noun.tag_ == "NNS" and _is_bare(noun) and pronoun.lower_ == "their"
    return generic or next(clauses, None) is not None


def _is_listed(noun: Token, naming: Naming) -> bool:
    """Whether the noun is only one item of a list, all of which "they" may mean."""
    others = (t for t in noun.conjuncts if t.pos_ in ("NOUN", "PROPN"))
    return any(t not in naming.words for t in others)


def _is_bare(noun: Token) -> bool:
    return not any(t.dep_ in ("det", "poss", "nummod") for t in noun.lefts)


def _sentence(token: Token, step: int) -> list[Token]:
    """The words from a token to the edge of its sentence."""
    doc, places = token.doc, range(token.i + step, token.i + step * _SENTENCE, step)
    tokens = (doc[i] for i in takewhile(lambda i: 0 <= i < len(doc), places))
    return list(takewhile(lambda t: t.text not in (".", "?", "!"), tokens))


def _is_bound(referent: Referent, pronoun: Token) -> bool:
    """Whether it may be the "its" of "each party ... its", whatever the cluster says."""
    for verb in islice(pronoun.ancestors, 4):  # the first pilot to land her plane there
        infinitive = verb.dep_ in ("relcl", "acl") and verb.left_edge.lower_ == "to"
        if infinitive and any(word.lower_ in _UNIQUE for word in verb.head.lefts):
            return True
    for token in _sentence(pronoun, -1):
        if token.i in referent.heads and not pronoun_class(token):
            quantified = token.left_edge.lower_ in QUANTIFIERS
            # "Either party may end the lease if it moves": the subject is as likely as the object.
            if quantified or (token.dep_, pronoun.dep_) != ("dobj", "nsubj"):
                return quantified
        subject = token.head if token.dep_ in ("det", "preconj") else token
        if token.lower_ in QUANTIFIERS and subject.dep_ in ("nsubj", "nsubjpass"):
            indefinite = subject.i == token.i or subject.tag_ == "NNS"
            personal = pronoun_class(pronoun) in ("he", "she")
            return not (indefinite and pronoun_class(pronoun) == "it") and not (
                personal and referent.naming and referent.naming.is_name
            )
    return False


def _names(naming: Naming, pronoun: Token) -> bool:
    """Whether the sentence says what it is called: "It was renamed Veltel"."""
    after = _sentence(pronoun, 1)
    place = next((i for i, word in enumerate(after) if word.text == naming.head.text), None)
    if place is None:
        return False
    between = {word.lower_ for word in (*islice(grammar.words_before(pronoun), 1), *after[:place])}
    is_it = pronoun.head.lemma_ in ("be", "become") and after[place].head.i == pronoun.head.i
    return is_it or not _NAMING.isdisjoint(between)


def is_replaceable_noun(mention: Span) -> bool:
    """Swapping a predicate, an apposition or a modifier gives "Ana is Ana" and the like."""
    root = mention.root
    if root.dep_ in ("attr", "appos", "oprd", "compound", "nmod", "nummod", "acomp"):
        return False
    before = [w.lower_ for w in islice(grammar.words_before(mention[0]), 4) if not w.is_quote]
    if before[:1] == ["as"] or not _NAMING.isdisjoint(before[:2]) or before[:2] == ["to", "name"]:
        return False
    if mention[0].lower_ in ("a", "an") or mention[0].lower_ in QUANTIFIERS:
        return False
    edges = mention.doc[max(0, mention.start - 1) : mention.end + 1]
    return root.ent_type_ not in ("DATE", "TIME") and not (root.like_num and len(edges) > 1)
