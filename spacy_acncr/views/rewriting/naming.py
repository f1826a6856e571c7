"""Choosing what to call a cluster: its main mention, cut down to the words that name it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Span, Token

from ...lang.en.agreement import pronoun_class
from ...lang.en.lexicon import DETERMINERS, FUNCTION_WORDS, PRONOUNS, TITLES
from ...lang.en.names import PARTICLES
from .trimming import (
    POSSESSIVE_ENDINGS,
    end_of_noun,
    ends_name,
    head_of,
    is_coordination,
    outside_brackets,
    strip,
)

QUANTIFIERS = frozenset(
    "every each no any everyone everybody everything nobody nothing anyone anybody anything "
    "whoever none neither either whichever whatever".split()
)
_NO_NOUNS = frozenset("who whom which what there here one both all or and / ,".split())
_PARTITIVES = frozenset("lot number couple majority rest half bunch dozen handful pair".split())
_FOCUS = frozenset("only even just also especially particularly merely not".split())
_NUMERAL = re.compile("[IVX]+")
_VERSION = re.compile(r"v?\d+(\.\d+){2,}|v\d[\d.]*")
_TAGLINE = (":", "-", "--", "–", "—", "|")
_LONG = 10


class Naming(NamedTuple):
    """A mention cut down: `words` leaves out brackets and what follows the noun."""

    mention: Span
    words: list[Token]
    head: Token
    is_name: bool
    coordinated: bool

    @property
    def plural(self) -> bool:
        head = self.head
        partitive = head.lower_ in _PARTITIVES and any(t.lower_ == "of" for t in self.words)
        if self.coordinated or partitive or head.lower_ in ("people", "police", "children"):
            return True
        if head.tag_.startswith("NN") and not (self.is_name and head.tag_ == "NNP"):
            return head.tag_.endswith("S")
        if self.is_name:  # the Smiths, the Yankees; but not James
            return self.words[0].lower_ == "the" and head.lower_.endswith("s")
        if head.tag_:
            return head.lower_ != "one" and self.words[0].lower_ not in ("a", "an", "one")
        return head.lower_.endswith(("s", "men")) and not head.lower_.endswith(("ss", "us", "is"))


def pronoun_classes(mentions: Sequence[Span]) -> set[str]:
    return {name for m in mentions if len(m) == 1 and (name := pronoun_class(m[0]))}


def choose(mentions: Sequence[Span]) -> Naming | None:
    """A name if there is one, else the best noun phrase; None if the cluster has no noun."""
    pronouns = pronoun_classes(mentions)
    options = [naming for mention in mentions if (naming := cut_down(mention, pronouns))]
    if pronouns == {"it"}:
        options = _without_variants(_without_taglines(options))
    if names := _names(options):
        return _best_name(names)
    if not options or _is_quantified(list(mentions[0])):
        return None
    own = {mention.start for mention in mentions if len(mention) == 1}

    def flaws(naming: Naming) -> tuple[bool, ...]:
        return (
            any(word.i in own and word.lower_ in PRONOUNS for word in naming.words),
            not naming.head.tag_.startswith("NN") and bool(naming.head.tag_),
            len(naming.words) > _LONG,
            any(pronoun_class(word) in ("i", "we", "you") for word in naming.words),
            naming.words[0].lower_ in ("this", "that", "these", "those"),
        )

    best = min(options, key=flaws)
    if best.words[0].lower_ in ("a", "an"):  # "the bridge" reads better than "an old bridge"
        definite = (n for n in options if n.words[0].lower_ == "the" and flaws(n) <= flaws(best))
        return next((n for n in definite if n.head.lower_ == best.head.lower_), best)
    return best


def _names(options: list[Naming]) -> list[Naming]:
    """Without those that owe their capitals to a heading or a title, and mostly lack them."""
    heads = Counter(naming.head.text for naming in options)
    shouted = {head.upper() for head in heads if not head.isupper()}
    names = [n for n in options if n.is_name and n.head.text not in shouted]
    names = [n for n in names if not _VERSION.fullmatch(n.words[-1].text)] or names
    names = [n for n in names if not _has_nickname(n)] or names
    return [n for n in names if heads[n.head.lower_] <= heads[n.head.text]]


def _has_nickname(naming: Naming) -> bool:
    """As in 'Margaret "Peg" Doyle', which nobody says twice."""
    first, last = naming.words[0], naming.words[-1]
    quotes = sum(word.is_quote for word in naming.words[1:-1])
    return quotes == 2 and first.is_title and last.is_title


def _key(naming: Naming) -> frozenset[str]:
    return frozenset(word.lower_ for word in naming.words) - DETERMINERS


def _without_taglines(options: list[Naming]) -> list[Naming]:
    """ "Quill: A Fast Editor" is "Quill", if the text calls it so elsewhere."""
    keys = set(map(_key, options))

    def has_tagline(naming: Naming) -> bool:
        marks = (i for i, t in enumerate(naming.words) if t.text in _TAGLINE and t.whitespace_)
        return any(_key(naming._replace(words=naming.words[:i])) in keys for i in marks)

    return [naming for naming in options if not has_tagline(naming)]


def _without_variants(options: list[Naming]) -> list[Naming]:
    """A thing is introduced by its own name. "Old Norse" after "Norse" is only a kind of it."""
    first = next((_key(n) for n in options if n.is_name or n.head.is_title), None)
    return [naming for naming in options if not (first and _key(naming) > first)]


def _best_name(names: list[Naming]) -> Naming:
    """The fullest name that the others are parts of, unless it is a rarity in the cluster."""
    keys = list(map(_key, names))
    counts = Counter(keys)
    common = dict(counts.most_common(20))
    support = {
        key: sum(n for other, n in common.items() if other <= key)
        for key, count in common.items()
        if count * 10 >= max(common.values())
    }
    ranks = [(not n.coordinated, support.get(key, 0)) for n, key in zip(names, keys, strict=True)]
    best = ranks.index(max(ranks))
    # A heading drops the article that the name has in a sentence.
    same = [naming for naming, key in zip(names, keys, strict=True) if key == keys[best]]
    definite = [naming for naming in same if naming.words[0].lower_ == "the"]
    return definite[0] if 2 * len(definite) >= len(same) else names[best]


def cut_down(mention: Span, pronouns: set[str]) -> Naming | None:
    """None for a pronoun, a verb, or a phrase such as "every student" that names no one."""
    words = strip(outside_brackets(mention))
    if not words or all(pronoun_class(t) or t.lower_ in _NO_NOUNS for t in words):
        return None
    while len(words) > 1 and words[0].lower_ in _FOCUS and words[0].pos_ != "PROPN":
        words = words[1:]
    if len(words) > 2 and words[0].lower_ in ("all", "both") and words[1].lower_ in DETERMINERS:
        words = words[1:]
    if (
        len(words) > 1
        and pronoun_class(words[-1])
        and words[-1].lower_.endswith(("self", "selves"))
    ):
        words = strip(words[:-1])  # the mayor herself
    if not words or _is_quantified(words):
        return None
    personal, singular = bool(pronouns & {"he", "she"}), bool(pronouns & {"he", "she", "it"})
    if words[-1].lower_ in POSSESSIVE_ENDINGS and len(words) > 1 and not ends_name(words, personal):
        words = words[:-1]
    end = end_of_noun(words, singular)
    words, rest = strip(words[:end]), words[end:]
    if not words or words[-1].lower_ in ("and", "or"):
        return None
    if not singular and any(
        t.dep_ == "conj" and t.head in words and t.pos_ != "VERB" for t in rest
    ):
        return None  # a coordination is copied whole or not at all
    if rest and rest[0].text == "," and not _is_name(head_of(words), words, personal):
        # "My brother, Tom": the name is in the apposition.
        apposed = strip(rest[1:][: end_of_noun(rest[1:], singular)])
        if apposed and all(word.text[0].isupper() or word.is_punct for word in apposed):
            words = apposed
    head = head_of(words)
    coordinated = not singular and is_coordination(words, head)
    if pronoun_class(head) and not coordinated:
        return None
    is_name = _is_name(head, words, personal)
    if head.pos_ in ("VERB", "AUX") and not (is_name or _is_determined(words)):
        return None
    if is_name and not coordinated and (personal or head.ent_type_ == "PERSON"):
        words = _without_description(words, head)
    return Naming(mention, words, head, is_name, coordinated)


def _is_quantified(words: list[Token]) -> bool:
    return words[0].lower_ in QUANTIFIERS and (
        words[0].text[1:].islower() or words[0].pos_ == "DET"
    )


def _is_determined(words: list[Token]) -> bool:
    return (
        len(words) > 1
        and words[0].lower_ in FUNCTION_WORDS
        and words[0].pos_ != "ADP"
        and not words[0].dep_.startswith("nsubj")
    )


def _is_name(head: Token, words: list[Token], personal: bool) -> bool:
    if head.text.islower() or not any(map(str.isupper, head.text)) or pronoun_class(head):
        return False
    if words[0].lower_ in ("a", "an") or head.lower_ in ("someone", "somebody", "something"):
        return False
    if len(words) == 2 and words[0].lower_ == "the" and (personal or head.lower_ in TITLES):
        return False  # the President, the American
    if len(words) == 1 and head.dep_ in ("attr", "oprd") and personal:
        return False  # he was made Bishop
    if not starts_sentence(head):
        return True
    if head.tag_.startswith("NNP"):
        # "Dogs bark": the tagger is misled by the capital, where the entity recogniser is not.
        return personal or not (head.ent_iob_ == "O" and head.is_title and head.text[-1] == "s")
    # Taggers take unfamiliar names for other words at the start of a sentence.
    return personal or not head.text[1:].islower() or not (head.tag_ or head.lower_.endswith("s"))


def _without_description(words: list[Token], head: Token) -> list[Token]:
    """ "The painter Ana Ruiz" and "poor Ana Ruiz" are both "Ana Ruiz"."""
    start = words.index(head)
    while start:
        word = words[start - 1]
        hyphen = word.text == "-" or (words[start].text == "-" and not word.whitespace_)
        particle = hyphen or word.text in PARTICLES
        if word.text == "the" and start > 1 and words[start - 2].text[0].isupper():
            particle = True  # Catherine the Great
        describes = starts_sentence(word) and word.pos_ in ("ADJ", "DET", "PRON") and len(word) > 2
        describes &= not _NUMERAL.fullmatch(words[start].text)  # Innocent III
        if not particle and (
            not word.text[0].isupper() or describes or word.lower_ in FUNCTION_WORDS
        ):
            break
        start -= 1
    described = any(word.lower_ not in DETERMINERS for word in words[:start])
    return words[start:] if described and not any(w.is_quote for w in words[:start]) else words


def starts_sentence(token: Token) -> bool:
    """Whether the token's place alone would give it a capital."""
    for i in range(token.i - 1, max(-1, token.i - 8), -1):
        before = token.doc[i]
        if before.is_quote and not before.whitespace_:
            return True
        if not (before.is_quote or before.is_bracket):
            return (before.text[-1] in ".?!:…•*" and before.is_punct) or bool(token.is_sent_start)
    return True
