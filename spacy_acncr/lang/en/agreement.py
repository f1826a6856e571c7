"""Number, gender, animacy and person of a mention, and pleonastic "it"."""

from spacy.tokens import Token

from ..traits import Gender, Kind, Number, Traits
from . import lexicon as words
from .lexicon import Lexicon
from .names import SURNAMES_TOO, split_name

PRONOUN_TRAITS = {
    "i": Traits(Kind.PRONOUN, Gender.PERSON, Number.SINGULAR, 1),
    "we": Traits(Kind.PRONOUN, Gender.PERSON, Number.PLURAL, 1),
    "you": Traits(Kind.PRONOUN, Gender.PERSON, Number.UNKNOWN, 2),
    "he": Traits(Kind.PRONOUN, Gender.MALE, Number.SINGULAR),
    "she": Traits(Kind.PRONOUN, Gender.FEMALE, Number.SINGULAR),
    "it": Traits(Kind.PRONOUN, Gender.NEUTER, Number.SINGULAR),
    "they": Traits(Kind.PRONOUN, Gender.UNKNOWN, Number.PLURAL),
    "this": Traits(Kind.PRONOUN, Gender.NEUTER, Number.SINGULAR),
    "these": Traits(Kind.PRONOUN, Gender.UNKNOWN, Number.PLURAL),
}
_BEFORE_NOUNS = frozenset("the a an each every its their our my your".split())
_WEATHER = frozenset("rain snow hail drizzle pour thunder sleet".split())
_AMBIENT = frozenset(
    "late early dark sunny cloudy windy rainy foggy noon midnight o'clock time".split()
)
_SURELY_AMBIENT = frozenset("sunny cloudy rainy foggy noon midnight o'clock".split())
_RAISING = frozenset("seem appear happen turn look sound follow matter occur".split())
_EXTRAPOSING = _RAISING | frozenset(
    "be become take remain feel help hurt make say believe think know report expect estimate "
    "note assume suggest recommend hope decide find announce agree argue claim show".split()
)


def lemma(token: Token) -> str:
    return (token.lemma_ or token.text).lower()


def pronoun_class(token: Token) -> str | None:
    """The class of a pronoun ("he" for "his"). "US", "IT" and "a mine" are no pronouns."""
    if token.text in ("US", "IT") and not token.tag_.startswith("PRP"):
        return None
    if token.lower_ == "mine" and _is_noun_or_verb(token):
        return None
    return words.PRONOUNS.get(token.lower_.replace("’", "'"))


def _is_noun_or_verb(mine: Token) -> bool:
    """Taggers call either "mine" a noun or a pronoun at random, so its neighbours decide."""
    before = mine.doc[mine.i - 1].lower_ if mine.i else ""
    if before in _BEFORE_NOUNS or mine.dep_ == "compound":
        return True
    roles = {child.dep_ for child in mine.children}
    modified = not roles.isdisjoint(("det", "amod", "compound", "poss", "nummod", "nmod"))
    return modified or (mine.pos_ == "VERB" and "dobj" in roles)


def traits_of(head: Token, lexicon: Lexicon) -> Traits:
    """The traits of a phrase with this head. Without tags, only the word lists speak."""
    if pronoun := pronoun_class(head):
        return PRONOUN_TRAITS[pronoun]
    if head.lower_ in words.INDEFINITES:
        return Traits(Kind.NOUN, Gender.PERSON, Number.SINGULAR)
    tag = head.tag_
    if tag and not tag.startswith("NN"):
        return Traits(Kind.OTHER)
    number = Number.UNKNOWN if not tag else Number.PLURAL if tag[-1] == "S" else Number.SINGULAR
    if tag.startswith("NNP") or (not tag and head.text[0].isupper()):
        return Traits(Kind.NAME, _name_gender(head, lexicon), number)
    return Traits(Kind.NOUN, _noun_gender(lemma(head), lexicon), number)


def _noun_gender(noun: str, lexicon: Lexicon) -> Gender:
    if noun in words.MALE_NOUNS:
        return Gender.MALE
    if noun in words.FEMALE_NOUNS:
        return Gender.FEMALE
    if noun in words.PERSON_NOUNS:
        return Gender.PERSON
    return Gender(lexicon.nouns.get(noun, Gender.UNKNOWN))


def name_tokens(head: Token) -> list[Token]:
    """The capitalised run that ends in `head`: "Dr. Ana Ruiz"."""
    start = head.i
    while start > max(0, head.i - 5):
        token = head.doc[start - 1]
        if not token.text[0].isupper() or token.lower_ in words.FUNCTION_WORDS:
            break
        if token.tag_ and not token.tag_.startswith("NNP"):
            break
        start -= 1
    return list(head.doc[start : head.i + 1])


def _name_gender(head: Token, lexicon: Lexicon) -> Gender:
    name = name_tokens(head)
    thing = lexicon.nouns.get(head.lower_) == Gender.NEUTER
    if thing and len(name) > 1 and head.ent_type_ != "PERSON":  # Ford Foundation
        return Gender.NEUTER
    titles, parts = split_name([token.lower_ for token in name])
    if not titles and len(name) == 1 and _is_title_alone(head):
        titles = parts
    for title in titles:
        if title in words.MALE_TITLES | words.FEMALE_TITLES:
            return _noun_gender(title, lexicon)
    first = next((token for token in name if token.lower_ not in words.TITLES), head)
    if first.lower_ in SURNAMES_TOO:
        return Gender.PERSON
    listed = Gender(lexicon.names.get(first.text, Gender.UNKNOWN))
    if head.ent_type_ == "PERSON" or first.i != name[0].i:
        return listed or Gender.PERSON
    return listed or (Gender.NEUTER if head.ent_type_ in ("GPE", "LOC", "DATE") else listed)


def _is_title_alone(word: Token) -> bool:
    """Whether it is "the King" or "Madam", and not the "King" that is short for Carole King."""
    determined = word.i > 0 and word.nbor(-1).lower_ in ("the", "a", "my", "our", "his", "her")
    return determined or word.lower_ not in SURNAMES_TOO


def genders_agree(a: int, b: int) -> bool:
    if a == b or Gender.UNKNOWN in (a, b):
        return True
    return Gender.PERSON in (a, b) and Gender.NEUTER not in (a, b)


def agrees(pronoun: Traits, other: Traits, head: Token) -> bool:
    """Whether a pronoun may refer to the phrase with these traits and this head."""
    if pronoun.person != other.person or not genders_agree(pronoun.gender, other.gender):
        return False
    if pronoun.number == other.number or Number.UNKNOWN in (pronoun.number, other.number):
        return True
    # Singular "they": a person whose gender is not given, or a group.
    if pronoun == PRONOUN_TRAITS["they"] and other.kind != Kind.PRONOUN:
        unnamed_person = other.kind == Kind.NOUN and other.gender == Gender.PERSON
        return unnamed_person or lemma(head) in words.COLLECTIVES
    return False


def is_pleonastic(token: Token) -> bool:
    """Whether this is an "it" that refers to nothing: "it rains", "it is hard to say"."""
    if token.lower_ != "it":
        return False
    verb = token.head
    later = {child.dep_: child for child in reversed(list(verb.rights))}
    if token.dep_ == "expl":
        return True
    if token.dep_ not in ("nsubj", "nsubjpass"):
        return False
    predicate = later.get("acomp") or later.get("attr") or later.get("oprd")
    if lemma(verb) in _WEATHER or (predicate is not None and predicate.lower_ in _AMBIENT):
        return True
    if verb.pos_ == "ADJ":  # made it hard to say
        return "advcl" in later or "ccomp" in later or "xcomp" in later
    if lemma(verb) not in _EXTRAPOSING and verb.pos_ != "AUX":
        return False
    if predicate is not None and any(map(_is_complete_clause, predicate.rights)):
        return True
    if predicate is not None or lemma(verb) == "take":
        return (
            "ccomp" in later
            or "xcomp" in later
            or ("advcl" in later and any(t.lower_ in ("for", "to") for t in later["advcl"].lefts))
        )
    if lemma(verb) in _RAISING:
        like = "advcl" in later and later["advcl"].left_edge.lower_ in ("like", "as")
        return like or "ccomp" in later
    return token.dep_ == "nsubjpass" and "ccomp" in later


def is_surely_empty(it: Token) -> bool:
    """The few kinds of pleonastic "it" that a parse shows beyond doubt: weather, and "it seems"."""
    verb = it.head.head if it.head.dep_ == "aux" else it.head
    if it.dep_ != "nsubj":
        return False
    roles = {child.dep_: child for child in reversed(list(verb.rights))}
    if lemma(verb) in _WEATHER:
        return "dobj" not in roles
    if predicate := roles.get("acomp") or roles.get("attr"):
        return predicate.lower_ in _SURELY_AMBIENT
    opens_clause = "ccomp" in roles and roles["ccomp"].left_edge.lower_ == "that"
    return lemma(verb) in ("seem", "appear", "turn") and opens_clause


def _is_complete_clause(verb: Token) -> bool:
    """In "it is easy to use", the "it" is what is used; in "it is easy to use a pen", nothing."""
    if verb.dep_ not in ("xcomp", "ccomp"):
        return False
    has_object = any(child.dep_ in ("dobj", "ccomp", "acomp", "attr") for child in verb.rights)
    return has_object or verb.dep_ == "ccomp" or lemma(verb) in ("say", "tell", "know")
