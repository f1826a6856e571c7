"""The names of a cluster, and what the named entities say of them."""

from collections import Counter
from functools import cached_property

from spacy.tokens import Span, Token

from ..lang.en.names import after_titles
from .referent import Referent
from .rewriting.phrases import NUMERIC

_LABELS = {
    "person": "PERSON",
    "organization": "ORG",
    "place": "LOC",
    "event": "EVENT",
    "time": "DATE",
}


class Names:
    def __init__(self, referent: Referent, kind: str, *, english: bool) -> None:
        self._referent, self._kind, self._english = referent, kind, english

    @cached_property
    def spans(self) -> list[Span]:
        """The name in each mention, with its title: "Ms. Berg" in "the minister, Ms. Berg"."""
        if not self._english:  # only an entity recogniser can tell
            return [m for m in self._referent.mentions if len(m) and _is_one_entity(list(m))]
        found = map(self._referent.cut_down, range(len(self._referent.mentions)))
        names = (
            n
            for n in found
            if n and n.is_name and not n.coordinated and n.head.ent_type_ not in NUMERIC
        )
        words = (
            [
                word
                for word in name.words
                if word.i > name.words[0].i or word.lower_ not in ("the", "this")
            ]
            for name in names
        )
        return [own[0].doc[own[0].i : own[-1].i + 1] for own in words if own]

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
