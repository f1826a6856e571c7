"""What the rules say of each link, while a resolver makes them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ....text.entities import Entities, Link
from ...base import LinkRules
from ..agreement import PRONOUN_TRAITS, agrees, is_surely_empty, pronoun_class, traits_of
from .binding import is_reflexive, owned_by, subject_over
from .identity import UNKNOWN, Identity, clashes, identify

if TYPE_CHECKING:
    from .discourse import EnglishDiscourse

CONFIDENCE = 0.97
"""Of a link that a rule demands."""
_PERSONS = {"i": 1, "you": 2, "he": 3, "she": 3, "it": 3, "we": 4, "they": 3}


@dataclass
class _Facts:
    """What is known of a cluster."""

    identities: Counter[Identity] = field(default_factory=Counter)
    roles: dict[tuple[str, Hashable], int] = field(default_factory=dict)
    """By rule and by scope, such as a clause or a turn: two clusters that differ in one are two."""


def _clash(small: _Facts, large: _Facts) -> str | None:
    for scope, role in small.roles.items():
        if large.roles.get(scope, role) != role:
            return scope[0]
    return "identity" if any(clashes(i, large.identities) for i in small.identities) else None


class EnglishLinkRules(LinkRules):
    def __init__(
        self,
        discourse: "EnglishDiscourse",
        entities: Entities,
        heads: Sequence[int],
        likely: Sequence[bool],
        threshold: float,
    ) -> None:
        super().__init__(entities)
        self._discourse, self._text = discourse, discourse.text
        self._constraints, self._bounds, self._heads = discourse.constraints, entities.bounds, heads
        self._facts: dict[int, _Facts] = {}
        self._objects: dict[int, list[int]] = defaultdict(list)
        self._participants = [
            self._participant(m) if sure else None for m, sure in enumerate(likely)
        ]
        self._clashes: dict[tuple[int, int], str | None] = {}
        self._rows: list[int] = self._text.rows[list(heads)].tolist()
        self._empty = set(filter(self._is_empty, range(len(heads) * self._constraints.empty_it)))
        wanted: dict[int, Link] = {}
        last: dict[tuple[str, int], int] = {}
        for mention, participant in enumerate(self._participants):
            if participant is not None:
                if participant in last:
                    wanted[mention] = Link(last[participant], CONFIDENCE, participant[0])
                last[participant] = mention
        if self._constraints.binding and self._text.parsed:
            self._bind(likely, wanted)
        # Joined now, a name's later mentions already keep their verbs' subjects out of its entity.
        for mention, link in wanted.items() if threshold < CONFIDENCE else ():
            # "Brandt married Tomas Brandt"
            if link.rule != "cast" or self.objection(mention, link.antecedent) != "binding":
                self.demands[mention] = link
                self.join(mention, link)

    def _pronoun(self, mention: int) -> str | None:
        start, end = self._bounds[mention]
        return pronoun_class(self._text.doc[start]) if end - start == 1 else None

    def _is_empty(self, mention: int) -> bool:
        start, end = self._bounds[mention]
        it = end - start == 1 and self._text.lower[start] == "it"
        return it and is_surely_empty(self._text.doc[start])

    def _is_joined(self, mention: int) -> bool:
        start, end = self._bounds[mention]
        return not {"and", "or", "&"}.isdisjoint(self._text.lower[start:end])

    def _participant(self, mention: int) -> tuple[str, int] | None:
        """The speaker or the character that the mention is, if that is certain."""
        head, end = self._heads[mention], self._bounds[mention][1]
        if pronoun := self._pronoun(mention):
            return self._discourse.participant_of_pronoun(head, pronoun)
        naming = self._discourse.cast.at.get(head)
        if naming is None or naming.bounds[1] > end or self._is_joined(mention):
            return None
        if any(
            t.dep_ in ("det", "nummod") and t.lower_ != "the" for t in self._text.doc[head].lefts
        ):
            return None  # a blue Marilyn
        return self._discourse.participant_of_name(naming)

    def _bind(self, likely: Sequence[bool], wanted: dict[int, Link]) -> None:
        doc, by_head = self._text.doc, defaultdict(list)
        for mention, head in enumerate(self._heads):
            by_head[head].append(mention)
        for head, mentions in by_head.items():
            if (owned := owned_by(doc[head])) is not None:
                self._objects[head].append(head)
                self._objects[owned.i].append(head)
                self.owners |= dict.fromkeys(by_head.get(owned.i, ()), mentions[-1])
            if (subject := subject_over(doc[head])) is None:
                continue
            if not is_reflexive(doc[head]):
                # "I got me a coat": in the first and second person the words themselves decide.
                if pronoun_class(doc[head]) not in ("i", "we", "you"):
                    self._objects[head].append(head)
                    self._objects[subject.i].append(head)
            elif (own := pronoun_class(doc[head])) and subject.i < head:
                traits = traits_of(subject, self._discourse.lexicon)
                for other in by_head.get(subject.i, ()):
                    joined = self._is_joined(other)
                    fits = own == "they" if joined else agrees(PRONOUN_TRAITS[own], traits, subject)
                    if fits and likely[other] and self._bounds[other][1] <= head:
                        wanted.setdefault(mentions[-1], Link(other, CONFIDENCE, "binding"))

    def _of(self, mention: int) -> _Facts:
        if (entity := self.entities.of(mention)) not in self._facts:
            self._facts[entity] = self._describe(entity)
        return self._facts[entity]

    def _by_size(self, *mentions: int) -> Iterator[_Facts]:
        return map(self._of, sorted(mentions, key=lambda m: len(self.entities.members(m))))

    def _describe(self, mention: int) -> _Facts:
        text, discourse, head, facts = self._text, self._discourse, self._heads[mention], _Facts()
        if self._constraints.identity:
            span, traits = (
                text.doc[slice(*self._bounds[mention])],
                traits_of(text.doc[head], discourse.lexicon),
            )
            if (identity := identify(span, head, traits, head in discourse.cast.at)) != UNKNOWN:
                facts.identities[identity] = 1
        if participant := self._participants[mention]:
            facts.roles[participant[0], None] = participant[1]
        if self._constraints.person and (person := _PERSONS.get(self._pronoun(mention) or "")):
            quote, speaker = int(text.quotes[head]), int(text.speakers[head])
            facts.roles["person", (int(text.paragraphs[head]), quote, speaker)] = person
            if speaker and not quote and person <= 2:
                facts.roles["person", speaker] = person
        if not self._is_joined(mention):
            for clause in self._objects.get(head, ()):
                facts.roles["binding", clause] = head
        return facts

    def objection(self, mention: int, antecedent: int) -> str | None:
        pair = self.entities.of(mention), self.entities.of(antecedent)
        if pair[0] == pair[1]:
            return None
        own, other, quoted = self._heads[mention], self._heads[antecedent], self._discourse.quoted
        # A quoted "I" gets its person afterwards, so nobody else may be reached through it.
        if other in quoted and own not in quoted:
            return "quotations"
        if mention in self._empty or antecedent in self._empty:
            return "empty_it"
        in_other_row = 0 != self._rows[mention] != self._rows[antecedent] != 0
        if in_other_row and self._constraints.binding and self._pronoun(mention):
            return "binding"
        if pair not in self._clashes:
            self._clashes[pair] = _clash(*self._by_size(*pair))
        return self._clashes[pair]

    def join(self, mention: int, link: Link) -> None:
        added, facts = self._by_size(mention, link.antecedent)
        if added is not facts:
            facts.identities.update(added.identities)
            facts.roles |= added.roles
        super().join(mention, link)
        self._clashes.clear()
        self._facts[self.entities.of(mention)] = facts
