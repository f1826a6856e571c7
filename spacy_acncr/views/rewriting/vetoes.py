"""Where an edit is wrong whatever the links are worth. Each function gives the reason, or None."""

from itertools import islice, takewhile

from spacy.tokens import Span, Token

from ...lang.en.agreement import pronoun_class, traits_of
from ...lang.en.lexicon import PRONOUNS, QUANTIFIERS, bundled_lexicon
from ...lang.traits import Gender
from ..referent import Referent
from .grammar import SUBJECTS, near, spell_out, subjects_of
from .page import Page
from .phrases import NUMERIC, Naming, starts_sentence

_NAMING = frozenset(
    "call name rename rebrand dub christen title entitle know nickname term".split()
)
_IN_DECLARATIONS = PRONOUNS.keys() | set(', / : and or are is " “ ”'.split())
_EITHER = ("he", "she", "him", "her", "his", "hers", "it", "its")
_PREDICATES = ("attr", "appos", "oprd", "acomp", "compound", "nmod", "nummod", "npadvmod", "ROOT")


def in_any_form(page: Page, referent: Referent, naming: Naming, mention: Span) -> str | None:
    """Against a gloss too."""
    word = mention[0]
    if pronoun_class(word) and len(mention) <= 2:
        in_title = word.is_title and word.text != "I" and not starts_sentence(word)
        in_title |= word.is_title and (near(word, 1) or word).ent_type_ == "WORK_OF_ART"
        if in_title or word.ent_type_ == "WORK_OF_ART" or _is_declared(word):
            return "quoted word"
        if _is_bound(referent, word):
            return "bound"
        genders = {traits_of(t, bundled_lexicon()).gender for t in (word, naming.head)}
        office = word.lower_ in ("she", "her") and naming.head.lower_[1:].endswith("man")
        if genders == {Gender.MALE, Gender.FEMALE} and not (naming.is_name or office):
            return "other gender"
    personal = any(pronoun_class(word) in ("i", "we", "you") for word in naming.words)
    if personal and page.voice(naming.words[0]) != page.voice(word):
        return "another's words"
    return "naming" if _names(naming, mention.root) else None


def of_pronoun(referent: Referent, pronoun: Token) -> str | None:
    """No noun can stand here: "her own", "behind him", "his or her", ", isn't it?"."""
    before, after = ([(near(pronoun, s * n) or pronoun).lower_ for n in (1, 2, 3)] for s in (-1, 1))
    contracted = not pronoun.whitespace_ and near(pronoun, 1) and after[0][-1].isalpha()
    if contracted and (
        pronoun.nbor().tag_ == "POS" or not spell_out(pronoun.nbor(), singular=False)
    ):
        return "misspelt"
    if contracted and pronoun.dep_ not in (*SUBJECTS, ""):
        return "misspelt"  # some of it's features
    if pronoun.lower_ in ("its", "their") and (
        pronoun.dep_ not in ("poss", "") or after[0] in ("the", "a")
    ):
        return "misspelt"  # its the pump
    tag_question = after[0] == "?" and "," in before[1:] and pronoun.head.i < pronoun.i
    if after[0] in ("own", "way", "respective") or (tag_question and pronoun.head.pos_ == "AUX"):
        return "fixed"
    if any(a in ("or", "/") and b in _EITHER for a, b, _ in (before, after)):
        return "fixed"
    binders = subjects_of(pronoun.head.head) if pronoun.dep_ == "pobj" else []
    return "bound" if any(binder.i in referent.heads for binder in binders) else None


def of_description(referent: Referent, own: Naming) -> str | None:
    """Swapping a predicate, an apposition or a modifier gives "Ana is Ana" and the like."""
    head, mention, naming = own.head, own.mention, referent.naming
    assert naming is not None
    role = next(t for t in (head, *head.ancestors) if t.dep_ != "conj" or t.head == t)
    beside = any(t.dep_ == "appos" for t in head.children) or referent.has_mention_at(mention.end)
    if role.dep_ in _PREDICATES or role.head.lower_ == "as" or beside or head != mention.root:
        return "predicate"
    if mention[0].lower_ in ("a", "an") or head.ent_type_ in NUMERIC or own.narrowed:
        return "says more"
    return "number" if own.plural != naming.plural and not own.is_name else None


def _is_declared(pronoun: Token) -> bool:
    """Whether the word itself is meant: "Ana (she, her)", "my pronouns are he and him"."""

    def beyond(step: int) -> str:
        words = takewhile(bool, (near(pronoun, step * n) for n in range(1, 9)))
        return next((t.lower_ for t in words if t and t.lower_ not in _IN_DECLARATIONS), "")

    edges = beyond(-1), beyond(1)
    return edges in (("(", ")"), ("[", "]")) or not {"pronoun", "pronouns"}.isdisjoint(edges)


def _is_bound(referent: Referent, pronoun: Token) -> bool:
    """Whether it varies with a quantifier ("each party ... its"), whatever its cluster says."""
    named = referent.naming and referent.naming.is_name and pronoun_class(pronoun) != "it"
    for verb in islice(pronoun.ancestors, 8):
        for subject in (t for t in verb.lefts if t.dep_ in SUBJECTS and t.right_edge.i < pronoun.i):
            if subject.left_edge.lower_ in QUANTIFIERS:
                return subject.i in referent.heads or not (named or subject.pos_ == "PRON")
            if subject.i in referent.heads and not pronoun_class(subject):
                return False
    return False


def _names(naming: Naming, head: Token) -> bool:
    """Whether its clause says what it is or is called: "It was renamed Veltel"."""
    verb, words = head.head, {naming.head.text}
    said = [t for t in verb.rights if t.dep_ in ("attr", "oprd", "dobj") and t != head]
    said += [t for child in verb.rights if child.lower_ in ("as", "to") for t in child.rights]
    equates = verb.lemma_ in _NAMING or verb.lemma_ in ("be", "become")
    return equates and head.dep_ != "poss" and any(t.text in words for t in said)
