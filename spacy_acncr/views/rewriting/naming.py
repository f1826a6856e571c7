"""Choosing which of its mentions to call a cluster by."""

from collections import Counter
from collections.abc import Sequence

from spacy.tokens import Span

from ...lang.en.agreement import pronoun_class
from ...lang.en.lexicon import QUANTIFIERS
from .phrases import SHORT, Naming


def choose(options: list[Naming], mentions: Sequence[Span]) -> Naming | None:
    """A name if there is one, else the first good description; None if the cluster has no noun."""
    # A heading or a subject line gives any noun a capital.
    heads = Counter(naming.head.text for naming in options)
    common = {naming.head.lower_ for naming in options if not naming.is_name}
    names = [n for n in options if n.is_name and heads[n.head.lower_] < heads[n.head.text]]
    names = [
        n for n in names if not _stands_alone(n) or common.isdisjoint(w.lower_ for w in n.mention)
    ]
    if names:
        return _best_name(names)
    if not options or mentions[0][0].lower_ in QUANTIFIERS:
        return None
    own = {mention.start for mention in mentions if len(mention) == 1}

    def flaws(naming: Naming) -> tuple[bool, ...]:
        kinds = [pronoun_class(word) for word in naming.words]
        return (
            any(word.i in own and pronoun_class(word) is not None for word in naming.words),
            naming.is_name or _stands_alone(naming),
            not {"i", "we", "you"}.isdisjoint(kinds),
            kinds[0] in ("this", "these"),
            len(naming.words) > SHORT - 2,
        )

    return min(options, key=flaws)


def _stands_alone(naming: Naming) -> bool:
    """Whether it is in a heading or the like, which drops articles and adds capitals."""
    head = naming.head
    shouted = head.is_upper and len(naming.words) > 1
    return head.dep_ == "ROOT" or shouted or (bool(head.dep_) and not head.sent[-1].is_punct)


def _best_name(names: list[Naming]) -> Naming:
    """The fullest name that the others are parts or initials of, unless it is a rarity."""
    keys = [frozenset(w.lower_ for w in naming.words) - {"the"} for naming in names]
    common, support = dict(Counter(keys).most_common(20)), Counter[frozenset[str]]()
    for key in (key for key, count in common.items() if count * 10 >= max(common.values())):
        capitals = [
            w.text[0] for w in names[keys.index(key)].words if w.is_title and w.lower_ != "the"
        ]
        short = {"".join(capitals).lower(), ".".join(capitals).lower() + "."}
        support[key] = sum(n for other, n in common.items() if other <= key or other <= short)

    def rank(place: int) -> tuple[int, ...]:
        naming, key = names[place], keys[place]
        # A thing is introduced by its own name. "Old Norse" after "Norse" is only a kind of it.
        longer = key != keys[0] and (key > keys[0] or key > next(iter(common)))
        variant = longer and naming.head.ent_type_ != "PERSON"
        whole = not naming.coordinated, not _stands_alone(naming), not variant, support[key]
        return *whole, naming.words[0].lower_ == "the" and usual[key] > 0, -place

    # Whether it takes "the" shows best where it modifies nothing.
    usual = Counter[frozenset[str]]()
    for naming, key in zip(names, keys, strict=True):
        if naming.head.dep_ not in ("compound", "appos") and not _stands_alone(naming):
            usual[key] += 2 if naming.words[0].lower_ == "the" else -1
    return names[max(range(len(names)), key=rank)]
