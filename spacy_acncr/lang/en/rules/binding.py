"""Binding: a plain object is not its verb's subject, a reflexive is, and nothing owns itself."""

from spacy.tokens import Token

_SUBJECTS = ("nsubj", "nsubjpass")
_OBJECTS = ("dobj", "dative")
_GOALS = ("to", "at", "for", "by")
_FINITE = ("VBD", "VBP", "VBZ", "MD")
_WITH_AN_OBJECT = frozenset("ask want tell expect order let make help see hear watch need".split())
_THE_OWNER = frozenset(
    "self selves honor honour majesty highness grace excellency lordship ladyship worship holiness "
    "eminence reverence".split()
)
_CLAUSES_UP = 4


def is_reflexive(token: Token) -> bool:
    return token.lower_.endswith(("self", "selves")) and token.pos_ != "NOUN" and len(token) > 4


def owned_by(pronoun: Token) -> Token | None:
    """The noun that a possessive pronoun belongs to, unless the two are one, as in "Her Grace"."""
    noun = pronoun.head
    owns = pronoun.tag_ == "PRP$" and pronoun.dep_ == "poss" and noun.pos_ == "NOUN"
    return noun if owns and noun.i > pronoun.i and noun.lower_ not in _THE_OWNER else None


def subject_over(head: Token) -> Token | None:
    """The subject of the verb that this word is an object of."""
    verb = head.head
    small_clause = head.dep_ == "nsubj" and _is_small_clause(verb)  # she made [him leave]
    goal = head.dep_ == "pobj" and verb.lower_ in _GOALS and verb.head.i < verb.i  # wrote [to him]
    if small_clause or goal:
        verb = verb.head
    elif head.dep_ not in _OBJECTS or head.i < verb.i:
        return None
    if verb.pos_ != "VERB" or any(t.is_punct or t.tag_ == "CC" for t in head.doc[verb.i : head.i]):
        return None
    for _ in range(_CLAUSES_UP):
        roles = {child.dep_: child for child in verb.children}
        if subject := roles.get("nsubj") or roles.get("nsubjpass"):
            return None if subject.tag_.startswith("W") or subject.i == head.i else subject
        above = verb.head
        if verb.dep_ == "xcomp":  # she wants to help him; she asked Ben to help him
            own = [t for t in above.rights if t.dep_ == "dobj" and t.i < verb.i]
            if own or above.lemma_ in ("say", "help") or above.pos_ != "VERB":
                return own[0] if own and above.lemma_ in _WITH_AN_OBJECT else None
        elif verb.dep_ != "conj" or verb.tag_ != above.tag_:
            return None
        verb = above
    return None


def _is_small_clause(verb: Token) -> bool:
    tensed = any(t.tag_ in _FINITE or t.dep_ == "mark" for t in (verb, *verb.lefts))
    return verb.dep_ == "ccomp" and not tensed and verb.head.lemma_ in _WITH_AN_OBJECT
