"""Sorting a response's errors by kind, and by the word that they are made on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..lang.en.lexicon import PRONOUNS
from ..lang.traits import PRONOUN_CLASSES
from ..text.alignment import Extent
from ..text.clusters import text_order
from .metrics import cluster_of, distinct

KINDS = ("missed", "extra", "boundary", "wrong link", "split", "merge")
GOLD, OTHER = "gold", "other"
Partition = Sequence[Sequence[Extent]]
ErrorCounts = dict[str, Counter[str]]
"""For each row, the number of gold mentions and of each kind of error."""


def find_errors(key: Partition, response: Partition) -> Iterator[tuple[str, Extent]]:
    """Each faulty mention, with one of KINDS. docs/command.md defines them."""
    gold, found = cluster_of(distinct(key)), cluster_of(distinct(response))
    extra = set(found) - set(gold)
    by_edge: dict[tuple[int, int], list[Extent]] = {}
    for mention in sorted(extra):
        for edge in enumerate(mention):
            by_edge.setdefault(edge, []).append(mention)
    for mention in sorted(set(gold) - set(found)):
        near = [m for edge in enumerate(mention) for m in by_edge.get(edge, ()) if m in extra]
        if near:
            extra.remove(min(near, key=lambda m: abs(m[0] - mention[0]) + abs(m[1] - mention[1])))
        yield "boundary" if near else "missed", mention
    yield from (("extra", mention) for mention in sorted(extra))

    entities: set[int] = set()
    held: dict[int, set[int]] = {}
    for mention in sorted(gold.keys() & found.keys(), key=text_order):
        entity, earlier = gold[mention], held.setdefault(found[mention], set())
        if entity not in earlier and entity in entities:
            yield "wrong link" if earlier else "split", mention
        elif entity not in earlier and earlier:
            yield "merge", mention
        earlier.add(entity)
        entities.add(entity)


def by_word(key: Partition, response: Partition, words: Mapping[Extent, str]) -> ErrorCounts:
    """A row for each class of pronoun, and one for other mentions."""
    table: ErrorCounts = {name: Counter() for name in (*PRONOUN_CLASSES, OTHER)}
    counted = [(GOLD, mention) for cluster in distinct(key) for mention in cluster]
    for kind, mention in (*counted, *find_errors(key, response)):
        table[PRONOUNS.get(words[mention], OTHER)][kind] += 1
    return table


def format_errors(title: str, table: Mapping[str, Mapping[str, int]]) -> str:
    width = max(map(len, [title, *table])) + 1
    rows = [
        [title, GOLD, *KINDS],
        *([name, *map(str, row.values())] for name, row in table.items()),
    ]
    return "\n".join(f"{row[0]:<{width}}" + "".join(f"{x:>11}" for x in row[1:]) for row in rows)
