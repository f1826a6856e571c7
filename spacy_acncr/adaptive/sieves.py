"""The sieves of Lee et al. (2011), with the pronoun sieve split three ways as in Bunescu (2012).

Each is a test of an anaphor and an earlier mention. Where OntoNotes' scheme differs from
ACE's they follow OntoNotes: predicates and relative pronouns are not linked, and an
indefinite phrase refers back to nothing.
"""

from ..lang.en.agreement import agrees, genders_agree
from ..lang.en.lexicon import Lexicon
from ..lang.en.neutral import SENTENCES_BACK, shares_verb
from ..lang.traits import Gender, Kind
from .phrases import Phrase

SIEVES = (
    "discourse",
    "exact string",
    "relaxed string",
    "precise constructs",
    "strict head A",
    "strict head B",
    "strict head C",
    "proper head",
    "alias",
    "relaxed head",
    "lexical chain",
    "it",
    "its",
    "other pronoun",
)
"""From the most precise to the least: the order of the deterministic passes."""

_SPEECH = frozenset("say ask reply tell add explain answer cry whisper write state note".split())


def nominal_sieves(anaphor: Phrase, other: Phrase, lexicon: Lexicon) -> list[str]:
    """The sieves that link two mentions which are not pronouns."""
    if other.contains(anaphor) or anaphor.opening in ("indefinite", "number", "plural", "bare"):
        return []
    near = anaphor.sentence - other.sentence <= SENTENCES_BACK
    alike = anaphor.coordinated == other.coordinated and genders_agree(
        anaphor.traits.gender, other.traits.gender
    )
    same_head = alike and anaphor.word == other.word
    names = anaphor.traits.kind == other.traits.kind == Kind.NAME
    included = anaphor.content <= other.content
    modifiers_fit = anaphor.modifiers <= other.modifiers
    plain = anaphor.end - anaphor.head.i <= 2  # nothing of its own after the head
    tests = {
        "exact string": anaphor.text == other.text,
        "relaxed string": same_head and plain and anaphor.up_to_head == other.up_to_head,
        "precise constructs": names
        and (_abbreviates(anaphor, other) or _abbreviates(other, anaphor)),
        "strict head A": same_head and included and modifiers_fit,
        "strict head B": same_head and included,
        "strict head C": same_head and modifiers_fit and plain,
        "proper head": same_head
        and names
        and (modifiers_fit or other.modifiers <= anaphor.modifiers),
        "alias": names and " ".join(other.name) in lexicon.aliases.get(" ".join(anaphor.name), ()),
        "relaxed head": names
        and alike
        and anaphor.traits.gender != Gender.NEUTER
        and bool(anaphor.name)
        and set(anaphor.name) < set(other.name)
        and anaphor.head.ent_type_ == other.head.ent_type_,
        "lexical chain": near
        and alike
        and anaphor.opening in ("the", "this")
        and len(anaphor.content) == 1
        and anaphor.traits.number == other.traits.number
        and other.stem in lexicon.related.get(anaphor.stem, ()),
    }
    return [name for name, holds in tests.items() if holds]


def _abbreviates(short: Phrase, long: Phrase) -> bool:
    return short.head.is_upper and short.word.replace(".", "") == long.initials


def discourse(anaphor: Phrase, other: Phrase) -> bool:
    """Who "I", "we" and "you" are, from the speakers and from quotations."""
    if anaphor.traits.person == 3 and other.traits.person == 3:
        return False
    if quotes_speaker(anaphor, other) or quotes_speaker(other, anaphor):
        return True
    if bool(anaphor.quote) != bool(other.quote):
        return False
    if anaphor.speaker == other.speaker:
        near = anaphor.sentence - other.sentence <= SENTENCES_BACK
        return anaphor.pronoun == other.pronoun and (near or not anaphor.quote)
    known = anaphor.speaker and other.speaker
    return bool(known) and {anaphor.pronoun, other.pronoun} == {"i", "you"}


def quotes_speaker(quoted: Phrase, subject: Phrase) -> bool:
    """An "I" in a quotation, and the subject of the verb of speech beside it."""
    return (
        quoted.pronoun == "i"
        and bool(quoted.quote)
        and not subject.quote
        and abs(quoted.sentence - subject.sentence) <= 1
        and subject.head.dep_ == "nsubj"
        and subject.head.head.lemma_ in _SPEECH
    )


def may_antecede(other: Phrase, pronoun: Phrase) -> bool:
    """Agreement and binding, which the pronoun sieves ask of a candidate."""
    reflexive = pronoun.word.endswith(("self", "selves"))
    if other.contains(pronoun) and (other.coordinated or pronoun.pronoun != "they"):
        return False
    if shares_verb(other.head, pronoun.head) and not reflexive:
        return False
    return agrees(pronoun.traits, other.traits, other.head)


def pronoun_sieve(pronoun: Phrase) -> str:
    return pronoun.word if pronoun.word in ("it", "its") else "other pronoun"
