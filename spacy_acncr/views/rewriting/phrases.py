"""A mention cut down to a bare name or a short description, by the tree and the entities."""

from typing import NamedTuple

from spacy.tokens import Span, Token

from ...lang.en.agreement import pronoun_class
from ...lang.en.english import English
from ...lang.en.lexicon import FUNCTION_WORDS, QUANTIFIERS, bundled_lexicon
from ...lang.en.names import ALL_TITLES, PARTICLES, status_of

POSSESSIVE_ENDINGS = ("'s", "’s", "'", "’")
NUMERIC = frozenset("DATE TIME PERCENT MONEY QUANTITY ORDINAL CARDINAL".split())
_BEFORE_A_NOUN = frozenset("det poss amod compound nmod nummod quantmod advmod npadvmod".split())
SHORT = 8
"""Words. A longer description makes a sentence harder to read than its pronoun did."""


class Naming(NamedTuple):
    """A bare name, or a short description. `words` may have gaps."""

    mention: Span
    words: list[Token]
    head: Token
    is_name: bool
    several: bool = False
    """Whether it is plural though its head is not: "Tom and Mia", "a lot of people"."""
    narrowed: bool = False
    """Whether a phrase or a clause that restricts it was left out."""

    @property
    def plural(self) -> bool:
        head = self.head
        ending = head.tag_[-1] == "S" if head.tag_ else head.text[-1] == "s" and not self.is_name
        return self.several or ending

    @property
    def coordinated(self) -> bool:
        return self.several and any(word.lower_ in ("and", "&") for word in self.words)


def cut_down(mention: Span, pronouns: set[str]) -> Naming | None:
    """None for a pronoun, a verb, or a phrase such as "every student" that names no one."""
    if not len(mention) or mention[0].lower_ in QUANTIFIERS or mention[0].tag_ == "WDT":
        return None
    if not (head := _head(mention)) or head.text.startswith(("http:", "https:")):
        return None
    first = _phrase(mention, head, personal=bool(pronouns & {"he", "she"}))
    others = [t for t in head.conjuncts if mention.start <= t.i < mention.end]
    if first is None or pronouns & {"he", "she"}:
        return first and (_predicated(first) or first)
    if all(t in first.words for t in others):
        if "they" not in pronouns or first.plural:
            return first
        joints = [t for t in mention if t.lower_ == "and"]
        if any(t not in first.words or not t.dep_ for t in joints):  # where the tree has none
            whole = Naming(mention, list(mention), head, first.is_name, several=True)
            return whole if len(mention) <= 2 * SHORT else None
        counted = (t.dep_ == "pobj" and t.tag_ == "NNS" for t in first.words)
        return first._replace(several=any(counted))
    parts = [first, *(_phrase(mention, other, personal=False) for other in others)]
    words = sorted({word for part in parts if part for word in part.words})
    joints = [t for t in mention.doc[words[0].i : words[-1].i] if t.dep_ == "cc" and t not in words]
    if not all(parts) or [t.lower_ for t in joints] not in (["and"], ["&"]):
        return None  # a coordination is copied whole or not at all
    starts = (part.words[0] for part in parts[1:] if part)
    commas = [t.nbor(-1) for t in starts if t.nbor(-1).text == "," and t.i < joints[0].i]
    named = all(part and part.is_name for part in parts)
    return Naming(mention, sorted({*words, *joints, *commas}), head, named, several=True)


def _predicated(description: Naming) -> Naming | None:
    """The name in "Our speaker is Noor Haddad", which is seldom a mention itself."""
    verb = description.head.head
    if description.is_name or description.head.dep_ != "nsubj" or verb.lemma_ != "be":
        return None
    said = next((t for t in verb.rights if t.dep_ in ("attr", "neg")), None)
    if said is None or said.ent_type_ != "PERSON" or _is_office(said):
        return None
    phrase = said.doc[said.left_edge.i : said.right_edge.i + 1]
    return Naming(description.mention, _name(phrase, said, True), said, True)


def _head(mention: Span) -> Token | None:
    """The noun that heads a mention, or the name in apposition to it."""
    words = [t for t in mention if not t.is_punct and t.lower_ not in POSSESSIVE_ENDINGS]
    if not words or not words[0].dep_:
        stops = (
            a
            for a, b in zip(words, mention[1:], strict=False)
            if b.lower_ in English.after_head - {"and"}
        )
        head = next(stops, words[-1] if words else None)
        return None if head is None or head.lower_ in FUNCTION_WORDS else head
    head = mention.doc[words[0].i : words[-1].i + 1].root
    apposed = (t for t in head.rights if t.dep_ == "appos" and t.i < mention.end)
    if not _is_name(head):
        head = next((t for t in apposed if _is_name(t) and not t.nbor(-1).is_bracket), head)
    return head if head.pos_ in ("NOUN", "PROPN") or _is_name(head) else None


def _is_name(head: Token) -> bool:
    if not head.tag_:
        return head.text != head.lower_ and not (starts_sentence(head) and head.text[-1] == "s")
    named = head.ent_type_ not in ("", *NUMERIC) and (head.text != head.lower_ or head.tag_ == "CD")
    if not (named or head.pos_ == "PROPN") or pronoun_class(head):
        return False
    if head.ent_type_ == "NORP" and head.n_lefts and not head.tag_.endswith("S"):
        return False  # the Australian
    before = [t for t in head.lefts if t.dep_ in ("det", "poss")]
    if any(t.lower_ in ("a", "an") or t.tag_ == "PRP$" for t in before):
        return False  # a Porsche
    return not (head.lower_ in ALL_TITLES and head.ent_type_ != "PERSON")  # the President


def _is_office(head: Token) -> bool:
    """As in "she was Chancellor": a predicate that is no entity, or is one common noun."""
    common = not head.n_lefts and head.lower_ in bundled_lexicon().nouns
    return head.dep_ in ("attr", "oprd") and (common or not head.ent_type_)


def _phrase(mention: Span, head: Token, *, personal: bool) -> Naming | None:
    role = personal and _is_office(head)
    if not role and (_is_name(head) or (personal and len(mention) == 1 and head.is_title)):
        return Naming(mention, _whole(_name(mention, head, personal)), head, True)
    if not head.dep_:
        return Naming(mention, list(mention.doc[mention.start : head.i + 1]), head, False)
    if head.pos_ not in ("NOUN", "PROPN"):
        return None
    words, doc = _outside_asides(_description(mention, head)), head.doc
    for of in (t for t in head.rights if t.lower_ == "of" and t.i == words[-1].i + 1):
        for noun in (t for t in of.rights if t.dep_ == "pobj" and t.i < mention.end):
            if (
                len(rest := doc[of.i : min(mention.end, noun.right_edge.i + 1)]) + len(words)
                > SHORT
            ):
                rest = doc[of.i : _whole([noun])[-1].i + 1]
            if len(rest) + len(words) <= SHORT + 2 and noun.pos_ != "PRON":
                clause = (
                    t.left_edge.i for t in rest if t.dep_ in ("relcl", "acl", "appos", "advcl")
                )
                words += doc[of.i : max(noun.i + 1, min(clause, default=rest.end))]
    while words[-1].i > head.i and (words[-1].text in ",;:(" or words[-1].tag_ == "POS"):
        words.pop()
    left_out = (t for t in head.rights if t.i < mention.end and t not in words)
    narrowed = any(
        t.dep_ in ("prep", "relcl", "acl") and t.left_edge.nbor(-1).text != "," for t in left_out
    )
    return Naming(mention, words, head, False, narrowed=narrowed)


def _description(mention: Span, head: Token) -> list[Token]:
    """The noun with what stands before it; if that is long, without its adjectives."""
    lefts = [t for t in head.lefts if t.i >= mention.start and t.dep_ in _BEFORE_A_NOUN]
    while lefts and lefts[0].dep_ in ("advmod", "npadvmod"):
        lefts.pop(0)  # only, even
    start = max(mention.start, lefts[0].left_edge.i) if lefts else head.i
    if sum(bool(t.whitespace_) for t in head.doc[start : head.i]) > SHORT // 2:
        kept = (t for t in lefts if t.dep_ in ("det", "poss", "compound", "nummod"))
        return _whole(
            [word for t in kept for word in t.subtree if start <= word.i < head.i] + [head]
        )
    numbers = (t for t in head.rights if t.i == head.i + 1 < mention.end and t.dep_ == "nummod")
    return _whole([*head.doc[start : head.i + 1], *numbers])


def _name(mention: Span, head: Token, personal: bool) -> list[Token]:
    """The entity or the run of capitals around the head, without its descriptor."""
    doc, start, end = head.doc, head.i, head.i + 1
    while start > mention.start and doc[start].ent_iob_ == "I":
        start -= 1
    while end < mention.end and (
        doc[end].ent_iob_ == "I" or _goes_on(doc[end]) or doc[end].dep_ == "nummod"
    ):
        end += 1
    epithet = doc[end : min(end + 2, mention.end)]  # Catherine the Great
    end += 2 * (personal and len(epithet) == 2 and epithet[0].text == "the" and epithet[1].is_title)
    person, bare = head.ent_type_ == "PERSON", start + 1 == end
    if start > mention.start and doc[start - 1].text in ')"”':  # Robert (Bob) Lane
        given = (t for t in doc[mention.start : start - 1] if t.nbor().text in '("“')
        start = next((t.i for t in given if _goes_on(t) and t.whitespace_), start)
    while start > mention.start and _goes_on(before := doc[start - 1]):
        titled = before.lower_ in ALL_TITLES and (bare or status_of([before.lower_]))
        if person and not (titled or before.ent_type_ == "PERSON" or before.shape_ == "X."):
            break
        start -= 1
    while start < head.i and (doc[start].is_punct or doc[start].lower_ == "the"):
        start += 1
    # "McDonald's" keeps its ending unless that makes it an owner.
    owns = head.dep_ == "poss" or not head.dep_
    while end > head.i + 1 and (
        doc[end - 1].is_punct or (owns and doc[end - 1].text in POSSESSIVE_ENDINGS)
    ):
        end -= 1
    ending = doc[end : min(end + 1, mention.end)]
    end += bool(ending.text in POSSESSIVE_ENDINGS[:2] and not (owns or personal))
    lead = [t for t in doc[mention.start : start] if not t.is_quote]
    article = next((t for t in lead[::-1] if t.lower_ in ("the", "this")), None)
    if (
        article is None
        or (person and article.i + 1 < start)
        or any(t.pos_ not in ("ADJ", "DET", "PUNCT") for t in doc[article.i + 1 : start])
    ):
        return _outside_asides(list(doc[start:end]))
    return [article, *_outside_asides(list(doc[start:end]))]


def _goes_on(token: Token) -> bool:
    capital = token.text[0].isupper() and token.lower_ not in FUNCTION_WORDS
    joined = token.text in ("-", "&") and token.i + 1 < len(token.doc) and token.nbor().is_title
    return (
        (capital and token.pos_ in ("PROPN", ""))
        or (joined and (token.text == "&" or not token.whitespace_))
        or token.text in PARTICLES
    )


def _outside_asides(phrase: list[Token]) -> list[Token]:
    """Without what is in brackets or quotation marks within it: Robert (Bob) Lane."""
    words, aside = phrase[:1], list[Token]()
    for token in phrase[1:]:
        if aside or (token.text in "([\"“'" and token.nbor(-1).whitespace_):
            aside = [] if aside and token.text in ")]\"”'" else [*aside, token]
        else:
            words.append(token)
    return words + aside[1:]  # one that is still open has the head


def _whole(words: list[Token]) -> list[Token]:
    """With the rest of any word that is cut: "4(b)", "left-pad", "C/NOFS", and "tur-" "bine"."""
    doc = words[0].doc

    def is_cut(before: Token, after: Token) -> bool:
        broken = before.text[-1] == "-" and before.text[:-1].isalpha() and after.is_alpha
        opens = after.text in "-/" and not after.whitespace_ and after.i + 1 < len(doc)
        goes_on = before.text in "-/" and before.i > 0 and not before.nbor(-1).whitespace_
        return broken or (not before.whitespace_ and (opens or goes_on))

    while words[0].i and is_cut(words[0].nbor(-1), words[0]):
        words = [words[0].nbor(-1), *words]
    while (end := words[-1].i + 1) < len(doc):
        text = "".join(word.text for word in words)
        closes = doc[end].text == ")" and text.count("(") > text.count(")")
        if not (is_cut(words[-1], doc[end]) or (closes and not words[-1].whitespace_)):
            break
        words = [*words, doc[end]]
    return words


def starts_sentence(token: Token) -> bool:
    """Whether the token's place alone would give it a capital."""
    for i in range(token.i - 1, max(-1, token.i - 8), -1):
        before = token.doc[i]
        if token.doc[i + 1].is_sent_start or (before.is_quote and not before.whitespace_):
            return True
        if not (before.is_quote or before.is_bracket or before.nbor().text == "]"):
            return before.text[-1] in ".?!:…•*" and (
                before.is_punct or not before.text[0].isupper()
            )
    return True
