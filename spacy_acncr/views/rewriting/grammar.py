"""What must change around a pronoun when a noun phrase takes its place."""

from collections.abc import Container, Iterator
from itertools import islice, takewhile

from spacy.tokens import Token

from ...lang.en import lexicon

_OBJECT_BEFORE = frozenset(
    "the a an this that these those some any my your his her its our their to of in on at for "
    "with by from about into up down out off over away again and or but so as if when because "
    "while what how why where who there here today yesterday tomorrow tonight now too it".split()
)
_OF_ONESELF = frozenset("own way turn utmost respective".split())
"""After a possessive, these need the pronoun itself."""
_ALONG = ("take", "bring", "carry")
_GIVING = frozenset("give offer hand lend owe wish send".split())
_CAUSING = frozenset(
    "make makes made making let lets letting help helps helped watched hear hears heard".split()
)
_ACTS_OR_THINGS = frozenset(
    "laugh cry smile sleep go leave stay wait feel think look sing dance run walk fall jump talk "
    "speak rest win move stop scream sigh blush try know say pack cook study".split()
)
"""Verbs that taggers take for nouns in "made her laugh"."""
_ESCORTING = frozenset("drive take walk bring send follow carry escort accompany welcome".split())
_TOLD = frozenset("story joke lie thing secret question tale trick song".split())
_TIMES = frozenset(
    "morning afternoon evening night day week weekend month year time summer winter spring autumn "
    "monday tuesday wednesday thursday friday saturday sunday".split()
)
_PEOPLE = lexicon.MALE_NOUNS | lexicon.FEMALE_NOUNS | lexicon.PERSON_NOUNS
_ADVERBS = frozenset(
    "not n't n’t never always also just already still often ever all both long only since".split()
)
_PERFECT_ONLY = frozenset(
    "been got gotten had become come gone arrived left died lived fallen happened risen grown "
    "slept worked stayed waited begun started stopped tried decided agreed said won "
    "moved returned travelled traveled quit replied apologised apologized".split()
)
_PARTICIPLES = _PERFECT_ONLY | frozenset(
    "done seen taken made known given written eaten found told lost met heard bought brought "
    "thought kept sent spent forgotten spoken chosen".split()
)
_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does"}
_SUBJECTS = ("nsubj", "nsubjpass")
_EITHER_GENDER = ({"he", "she"}, {"his", "her"}, {"him", "her"})
_IN_DECLARATIONS = lexicon.PRONOUNS.keys() | set(', / : and or are is " “ ”'.split())


def words_after(token: Token) -> Iterator[Token]:
    return iter(token.doc[token.i + 1 : token.i + 12])


def words_before(token: Token) -> Iterator[Token]:
    return reversed(list(token.doc[max(0, token.i - 8) : token.i]))


def _lower(tokens: Iterator[Token], count: int) -> list[str]:
    words = [token.lower_.replace("’", "'") for token in islice(tokens, count)]
    return words + [""] * (count - len(words))


def is_fixed(pronoun: Token) -> bool:
    """Whether no noun can stand here: "her own", "on its way", "his or her", ", isn't it?"."""
    before, after = _lower(words_before(pronoun), 3), _lower(words_after(pronoun), 2)
    if pronoun.lower_ in ("his", "her", "its", "their") and after[0] in _OF_ONESELF:
        return True
    if before[0] == "with" and pronoun.head.head.lemma_ in _ALONG:
        return True  # took the boy with him
    if before[0] == "of" and after[0] == "'s" and pronoun.lower_ == "it":
        return True  # "some of it's features" means "its"
    if pronoun.lower_ in ("its", "their") and after[0] in ("the", "a", "an", "been", "because"):
        return True  # "its the pump" means "it's"
    for joiner, other in (before[:2], after):
        if joiner == "or" and {other, pronoun.lower_} in _EITHER_GENDER:
            return True
        if joiner == "/" and other in lexicon.PRONOUNS:
            return True
    if _is_declared(pronoun):
        return True
    comma = before[2 if before[0] == "n't" else 1]
    return (
        after[0] == "?" and comma == "," and next(words_before(pronoun)).pos_ in ("AUX", "PART", "")
    )


def _is_declared(pronoun: Token) -> bool:
    """Whether the word itself is meant: "Ana (she, her)", "my pronouns are he and him"."""

    def beyond(words: Iterator[Token]) -> str:
        return next((t.lower_ for t in words if t.lower_ not in _IN_DECLARATIONS), "")

    edges = beyond(words_before(pronoun)), beyond(words_after(pronoun))
    return edges in (("(", ")"), ("[", "]")) or not {"pronoun", "pronouns"}.isdisjoint(edges)


def is_possessive(pronoun: Token, cluster: Container[int]) -> bool:
    """`cluster` has the head tokens of the pronoun's cluster."""
    if pronoun.lower_ != "her":
        return pronoun.lower_ in ("his", "hers", "its", "their", "theirs")
    following = next(words_after(pronoun), None)
    if following is None or (following.is_punct and not following.is_left_punct):
        return False
    hyphenated = following.doc[following.i + 1 : following.i + 2].text == "-"
    if following.lower_ in _OBJECT_BEFORE and not hyphenated:
        return False
    if _says_when(following):
        return False
    verb = next(words_before(pronoun), None)
    if verb is None or following.lower_ == "own":
        return True
    if verb.pos_ == "VERB" and any(t.dep_ == "nsubj" and t.i in cluster for t in verb.lefts):
        return True  # as its own subject's object, it would be "herself"
    if _takes_object_before(verb, following):
        return False
    if pronoun.tag_ == "PRP$" and verb.lemma_ in _GIVING and pronoun.head.lower_ not in _PEOPLE:
        # "Gave her flowers" needs a receiver, unless one follows: "gave her flowers to Sue".
        end = pronoun.head
        return any(
            t.lower_ in ("to", "away", "back", "up", "over") and t.dep_ != "aux"
            for t in islice(words_after(end), 2)
        )
    return pronoun.tag_ != "PRP" and not (pronoun.dep_ == "nsubj" and following.pos_ != "NOUN")


def _says_when(word: Token) -> bool:
    """Whether this starts "one morning" or "last week", which nobody owns."""
    noun = next((t for t in islice(words_after(word), 2) if t.lower_ in _TIMES), None)
    if noun is None:
        return False
    adverbial = noun.dep_ in ("npadvmod", "advmod")
    return word.lower_ in ("one", "every", "each", "all") or (
        word.lower_ in ("last", "next") and adverbial
    )


def _takes_object_before(verb: Token, word: Token) -> bool:
    """Whether "verb her word" is one of the patterns that taggers take for a possessive."""
    if word.lemma_ in _PEOPLE or word.dep_ in ("amod", "compound"):
        return False
    return (
        (verb.lower_ in _CAUSING and word.lower_ in _ACTS_OR_THINGS)
        or (verb.lemma_ in _ESCORTING and word.lower_ == "home")
        or (verb.lemma_ in ("tell", "ask", "teach") and word.lemma_ in _TOLD and word.tag_ == "NNS")
    )


def spell_out(clitic: Token, *, singular: bool) -> str | None:
    """The full verb for a contraction such as "'s"; None for any other token."""
    form = clitic.lower_.replace("’", "'")
    if form in ("s", "d", "ll", "re", "ve") and not clitic.nbor(-1).whitespace_:
        form = "'" + form  # hes, theyre
    if form in ("'ll", "'re", "'ve"):
        verb = {"'ll": "will", "'re": "are", "'ve": "have"}[form]
        return _SINGULAR.get(verb, verb) if singular else verb
    if form not in ("'s", "'d"):
        return None
    following = _next_verb(clitic)
    word = following.lower_ if following is not None else ""
    if following is None:
        participle = False
    elif following.tag_ and word not in _PARTICIPLES:
        participle = following.tag_ in ("VBN", "VBD") or (
            form == "'d" and word.endswith("ed") and not word.endswith("eed")
        )
    else:
        participle = word in _PARTICIPLES or (word.endswith("ed") and not word.endswith("eed"))
    if form == "'d":
        base = word in ("come", "become") and following is not None and following.tag_ != "VBN"
        return "had" if word == "better" or (participle and not base) else "would"
    return "has" if participle and following is not None and _is_active(following) else "is"


def _next_verb(token: Token) -> Token | None:
    for word in words_after(token):
        adverb = word.lower_ in _ADVERBS or word.lower_.endswith("ly") or word.pos_ == "ADV"
        if word.lower_ == "better" or not adverb:
            return word
    return None


def _is_active(participle: Token) -> bool:
    """Tells "she's finished the book" from "it's finished" and "he's called Tom"."""
    after = next(words_after(participle), None)
    if participle.lower_ in _PERFECT_ONLY:
        return not (participle.lower_ == "said" and participle.nbor(-2).lower_ == "it")
    if participle.lower_ in ("called", "named", "considered") and after is not None:
        return after.pos_ not in ("PROPN", "NOUN", "ADJ", "") and after.lower_ not in (
            "a",
            "an",
            "by",
            "after",
            "to",
            '"',
            "“",
        )
    if participle.nbor(-1).lower_ in ("just", "never", "recently") and (
        after is None or after.lower_ != "by"
    ):
        return True
    if not participle.dep_:
        return after is not None and after.lower_ in lexicon.DETERMINERS | lexicon.PRONOUNS.keys()
    roles = {child.dep_ for child in participle.children}
    return "dobj" in roles or ("agent" not in roles and "auxpass" not in roles and "aux" in roles)


def _shares_subject(verb: Token) -> bool:
    return verb.dep_ == "conj" and not any(child.dep_ in _SUBJECTS for child in verb.lefts)


def _finite_verbs(verb: Token) -> Iterator[Token]:
    """The verb or its first auxiliary, and the same for the verbs that share its subject."""
    verbs, after_auxiliary = [verb], False
    # In "Sam says they like tea but hate coffee", a parser may join "hate" to any earlier word.
    rest = takewhile(lambda t: t.dep_ not in _SUBJECTS and t.tag_ != ".", words_after(verb))
    verbs += [t for t in rest if t.tag_ == "VBP" and _shares_subject(t)]
    for current in verbs:
        verbs += [t for t in current.rights if _shares_subject(t) and t not in verbs]
        auxiliary = next((t for t in current.lefts if t.dep_ in ("aux", "auxpass")), None)
        if auxiliary is not None:
            after_auxiliary = True
            if auxiliary.lower_ in _SINGULAR:
                yield auxiliary
        elif current.lower_ in ("are", "were") or (
            current.tag_ in ("VBP", "VB") and not after_auxiliary
        ):
            yield current


def singular_verbs(subject: Token) -> Iterator[tuple[Token, str]]:
    """The verbs that agree with a subject "they", each with its third-person singular."""
    if subject.dep_ in _SUBJECTS:
        finite = list(_finite_verbs(subject.head))
    else:
        nearby = (_next_verb(subject), next(words_before(subject), None))
        finite = [t for t in nearby if t is not None and t.lower_ in _SINGULAR][:1]
    for verb in finite:
        if verb.is_alpha and verb.lower_ not in ("ai", "be"):
            form = _SINGULAR.get(verb.lower_) or _with_s(verb.lower_)
            yield verb, form.upper() if verb.is_upper else form.title() if verb.is_title else form


def _with_s(verb: str) -> str:
    if verb.endswith(("s", "sh", "ch", "x", "z", "o")) and not verb.endswith("oo"):
        return verb + "es"
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + "s"


def may_agree(subject: Token) -> bool:
    """Whether its verb may be in the present tense, whatever the tagger took that word for."""
    verb = _next_verb(subject)
    return verb is not None and verb.tag_ not in ("VBD", "VBN", "MD", "") and verb.is_alpha
