"""What must change around a pronoun when a noun phrase takes its place."""

from collections.abc import Iterator

from spacy.tokens import Token

from ...lang.en.lexicon import FUNCTION_WORDS

SUBJECTS = ("nsubj", "nsubjpass")
_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does"}
_CLITICS = {"ll": "will", "re": "are", "ve": "have", "s": "is", "d": "would"}


def near(token: Token, step: int) -> Token | None:
    return token.nbor(step) if 0 <= token.i + step < len(token.doc) else None


def is_possessive(pronoun: Token) -> bool:
    if pronoun.lower_ != "her":
        return pronoun.lower_ in ("his", "hers", "its", "their", "theirs")
    if pronoun.tag_:
        return pronoun.tag_ == "PRP$"
    following = near(pronoun, 1)
    return following is not None and following.is_alpha and following.lower_ not in FUNCTION_WORDS


def spell_out(clitic: Token, *, singular: bool) -> str | None:
    """The full verb for a contraction, or itself if that is unclear; None for any other token."""
    form = clitic.lower_.lstrip("'’")
    if form not in _CLITICS or clitic.nbor(-1).whitespace_:
        return None
    word, verb = (near(clitic, 1) or clitic).lower_, clitic.head
    last = not any(t.dep_.startswith("aux") and t.i > clitic.i for t in verb.lefts)  # he'd have
    participle = clitic.dep_.startswith("aux") and verb.tag_ in ("VBN", "VBD") and last
    if form == "d" and (participle or word in ("been", "got", "better")):
        return "had"
    if form == "s" and (participle or word in ("been", "got")):
        roles = {t.dep_ for t in verb.rights}
        active = word in ("been", "got") or verb.lower_ == "been" or roles & {"dobj", "ccomp"}
        return (
            "has" if active else "is" if "agent" in roles else clitic.text.rjust(2, "'")
        )  # he's moved
    return _SINGULAR.get(_CLITICS[form], _CLITICS[form]) if singular else _CLITICS[form]


def subjects_of(verb: Token) -> list[Token]:
    """Its own, or else those of the verb that it shares them with."""
    own = [t for t in verb.lefts if t.dep_ in SUBJECTS]
    for _ in range(4):
        if not own and verb.dep_ in ("conj", "xcomp", "advcl"):
            verb = verb.head
            own = [t for t in verb.lefts if t.dep_ in SUBJECTS]
    return own


def _finite_verbs(verb: Token) -> Iterator[Token]:
    """The verb or its first auxiliary, and the same for the verbs that share its subject."""
    verbs, after_auxiliary = [verb], False
    for current in verbs:
        joined = (t for t in current.rights if t.dep_ == "conj")
        verbs += [t for t in joined if not any(child.dep_ in SUBJECTS for child in t.lefts)]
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
    if subject.dep_ in SUBJECTS:
        finite = list(_finite_verbs(subject.head))
    else:
        finite = [t for t in (near(subject, 1), near(subject, -1)) if t and t.lower_ in _SINGULAR][
            :1
        ]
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
