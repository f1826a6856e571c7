"""The names of a cluster, and what the named entities say of them."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from spacy.tokens import Span, Token

from ..lang.en.agreement import pronoun_class
from ..lang.en.lexicon import FUNCTION_WORDS
from ..lang.en.names import ALL_TITLES, PARTICLES, after_titles
from .referent import Referent
from .rewriting.naming import cut_down

_LABELS = {
    "person": "PERSON",
    "organization": "ORG",
    "place": "LOC",
    "event": "EVENT",
    "time": "DATE",
}
_NO_NAMES = frozenset("DATE TIME PERCENT MONEY QUANTITY ORDINAL CARDINAL".split())
_ROLES = frozenset("ceo cfo cto chair chairman chairwoman director executive manager coach".split())


class Names:
    def __init__(self, referent: Referent, kind: str, *, english: bool) -> None:
        self._referent, self._kind, self._english = referent, kind, english

    @cached_property
    def spans(self) -> list[Span]:
        """Each name in each mention, with its title: "Ms. Berg" in "the minister, Ms. Berg"."""
        if not self._english:  # only an entity recogniser can tell
            return [m for m in self._referent.mentions if len(m) and _is_one_entity(list(m))]
        return [name for mention in self._referent.mentions for name in self._names_in(mention)]

    def _names_in(self, mention: Span) -> Iterator[Span]:
        naming = cut_down(mention, self._referent.pronouns)
        if naming is None or (naming.coordinated and not _is_one_entity(naming.words)):
            return
        heads = [naming.head] * naming.is_name
        for token in mention:
            apposed = token.dep_ == "appos" and token.head.i in (naming.head.i, mention.root.i)
            if apposed and token.pos_ == "PROPN" and not pronoun_class(token):
                heads.append(token)
        names = (_name_around(head, mention) for head in heads if head.ent_type_ not in _NO_NAMES)
        yield from {(name.start, name.end): name for name in names}.values()

    def _written(self, tokens: Span) -> str:
        text = self._referent.text
        words = ((text.written(t).strip("`<> ") or t.text) + t.whitespace_ for t in tokens)
        return " ".join("".join(words).split())

    def _bare(self, name: Span) -> str:
        titled = self.label == "PERSON" or name[0].text.endswith(".")
        return self._written(name[after_titles([token.lower_ for token in name]) * titled :])

    @cached_property
    def name(self) -> str | None:
        counts = Counter(map(self._bare, self.spans))
        if not counts:
            return None
        # A long name that shares nothing with the commonest is a wrong link, or a description.
        common = counts.most_common(1)[0][0]
        words = set(common.lower().split())

        def fits(name: str) -> bool:
            initials = "".join(word[0] for word in name.split() if word[0].isupper())
            return words <= set(name.lower().split()) or common.replace(".", "") == initials

        best = max(filter(fits, counts), key=lambda n: (len(n.split()), not n.isupper(), counts[n]))
        return best.title() if best.isupper() and " " in best and not common.isupper() else best

    @cached_property
    def aliases(self) -> list[str]:
        counts = Counter(map(self._written, self.spans))
        return [alias for alias, _ in counts.most_common() if alias != self.name]

    @cached_property
    def _tokens(self) -> list[Token]:
        """A word of each name, or else of each mention that is an entity."""
        whole = [m for m in self._referent.mentions if len(m) and _is_one_entity(list(m))]
        return [span[-1] for span in self.spans or whole]

    @cached_property
    def label(self) -> str:
        labels = Counter(token.ent_type_ for token in self._tokens if token.ent_type_)
        if labels:
            return labels.most_common(1)[0][0]
        personal = self._referent.pronouns & {"he", "she", "i"} and not self._kind
        return "PERSON" if personal else _LABELS.get(self._kind, "")

    @cached_property
    def kb_id(self) -> str:
        ids = Counter(token.ent_kb_id_ for token in self._tokens)
        return next((found for found, _ in ids.most_common() if found not in ("", "NIL")), "")


def _is_one_entity(words: list[Token]) -> bool:
    return bool(words[0].ent_type_) and all(word.ent_iob_ == "I" for word in words[1:])


def _name_around(head: Token, mention: Span) -> Span:
    """The entity or the capitalised run that holds this word, without article, role or "'s"."""
    doc, start, end = head.doc, head.i, head.i + 1
    while start > mention.start and doc[start].ent_iob_ == "I":
        start -= 1
    while end < mention.end and (doc[end].ent_iob_ == "I" or _goes_on(doc[end])):
        end += 1
    if head.ent_type_ != "PERSON":
        while start > mention.start and _goes_on(doc[start - 1]) and not _is_role(doc[start - 1]):
            start -= 1
    while start > mention.start and doc[start - 1].lower_ in ALL_TITLES and doc[start - 1].is_title:
        start -= 1
    while start < head.i and (doc[start].lower_ in ("the", "-") or _is_role(doc[start])):
        start += 1
    while end > head.i + 1 and (doc[end - 1].tag_ == "POS" or doc[end - 1].text == "-"):
        end -= 1
    return doc[start:end]


def _goes_on(token: Token) -> bool:
    capital = token.text[0].isupper() and token.lower_ not in FUNCTION_WORDS
    hyphen = token.text == "-" and not token.whitespace_
    return (capital and token.pos_ in ("PROPN", "NOUN", "")) or hyphen or token.text in PARTICLES


def _is_role(token: Token) -> bool:
    return token.lower_ in _ROLES
