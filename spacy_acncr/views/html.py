"""Clusters as HTML, with no script and nothing to fetch."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

_GOLDEN_ANGLE = 137.508
STYLE = """<style>
.acncr{display:flex;flex-wrap:wrap;gap:1em 2em;align-items:flex-start;padding:1.2em;
 background:#fff;color:#1b1b1b;font:16px/2.1 system-ui,sans-serif;max-width:68em;margin:auto}
.acncr h2{flex:1 0 100%;margin:0;font-size:1.1em;overflow-wrap:anywhere}
.acncr .text{flex:4 1 24em;min-width:0;white-space:pre-wrap;overflow-wrap:anywhere}
.acncr .m{background:hsl(var(--h) 85% 89%);border:1px solid hsl(var(--h) 50% 55%);
 border-radius:.3em;padding:.2em .15em;scroll-margin:6em}
.acncr .m .m{padding:.05em .15em}
.acncr .m .m .m{padding:0 .15em}
.acncr .m::after{content:attr(data-n);font-size:.62em;vertical-align:-.25em;padding-left:.2em}
.acncr nav{flex:1 1 13em;min-width:0;position:sticky;top:1em;max-height:92vh;overflow:auto;
 font-size:.88em;line-height:1.4;padding:2px}
.acncr nav a{display:flex;gap:.5em;margin:.2em 0;padding:.15em .4em;border-radius:.3em;
 color:inherit;text-decoration:none;background:hsl(var(--h) 85% 93%)}
.acncr nav b{min-width:1.4em;text-align:right}
.acncr nav span{flex:1;overflow:hidden;text-overflow:ellipsis;white-space:nowrap}
</style>
"""


class Highlight(NamedTuple):
    number: int
    name: str
    mentions: list[tuple[int, int]]
    """Character offsets."""


def page(sections: Iterable[str]) -> Iterator[str]:
    yield (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Coreference</title>{STYLE}</head><body>\n"
    )
    yield from sections
    yield "</body></html>\n"


def section(text: str, entities: Sequence[Highlight], title: str = "") -> str:
    """One text beside the list of its entities. Its ids are its own, so a page may hold many."""
    key = "a" + hashlib.sha256(repr((title, text, entities)).encode()).hexdigest()[:8]
    rules, items = [], []
    for entity in entities:
        own = f".c{entity.number}"
        # Of nested mentions, only the innermost under the pointer counts.
        rules.append(
            f".{key} {own}{{--h:{entity.number * _GOLDEN_ANGLE % 360:.0f}}}"
            f".{key}:has({own}:hover):not(:has({own} .m:hover)) {own}"
            "{background:hsl(var(--h) 95% 72%);outline:2px solid hsl(var(--h) 70% 28%)}"
        )
    for entity in sorted(entities, key=lambda entity: -len(entity.mentions)):
        items.append(
            f'<a class="c{entity.number}" href="#{key}-{entity.number}"><b>{entity.number}</b>'
            f"<span>{escape(entity.name)}</span>×{len(entity.mentions)}</a>"
        )
    heading = f"<h2>{escape(title)}</h2>" if title else ""
    return (
        f'<section class="acncr {key}"><style>{"".join(rules)}</style>{heading}'
        f'<div class="text">{"".join(_marked(text, entities, key))}</div>'
        f'<nav aria-label="Entities">{"".join(items) or "No clusters"}</nav></section>\n'
    )


def _marked(text: str, entities: Sequence[Highlight], key: str) -> Iterator[str]:
    starting: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for entity in entities:
        for start, end in entity.mentions:
            if start < end:
                starting[start].append((end, entity.number))
    ends = {end for opened in starting.values() for end, _ in opened}
    stack: list[tuple[int, int]] = []
    anchored, done = set(), 0
    for position in sorted(ends | starting.keys()):
        yield escape(text[done:position])
        done = position
        opening = starting.get(position, [])
        # A mention that crosses the end of another, as a user's own may, is drawn in two parts.
        while any(end == position for end, _ in stack):
            yield "</span>"
            closed = stack.pop()
            if closed[0] > position:
                opening.append(closed)
        for end, number in sorted(opening, reverse=True):
            anchor = "" if number in anchored else f' id="{key}-{number}"'
            anchored.add(number)
            yield f'<span class="m c{number}" data-n="{number}"{anchor}>'
            stack.append((end, number))
    yield escape(text[done:])
