"""Which characters of a Markdown text are prose, by a CommonMark parser."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Offsets = tuple[int, int]

_POSSIBLE = re.compile(r"[`*_<\[|~]|://|www\.|^[ \t]*([#>+=-]|\d+[.)])|^( {4}|\t)", re.M)
_CERTAIN = re.compile(r"^#{1,6} |^ {0,3}(```|~~~)|`[^`'\n]+`|\]\([^)\s]+\)", re.M)
_CODE = re.compile(r"[{}=\\]|\w\(|\w\.\w+\.|\w_\w|^[ \t]*(\$|>>>|import) | --?[a-z]", re.M)
_FRONT_MATTER = re.compile(r"\ufeff?(---|\+\+\+)\n[\w-]+ ?[:=].*?\n\1(?=\n|$)", re.S)
_URL = re.compile(r"\b(?:[a-z][a-z+]{1,9}://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"”’*_]")
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|pre|code)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.S)
_HTML_CODE = re.compile(r"<(code|kbd|tt|samp)\b[^<>]*>.{0,500}?</\1>", re.S)
_HTML_BLOCK = re.compile(r"</?(p|div|li|td|th|h[1-6]|br|dt|dd|summary|title|blockquote)\b")
_SEEN = "acncr"


@dataclass
class Markup:
    """Offsets in the text, in no order. Ordinary prose has none."""

    hidden: list[Offsets] = field(default_factory=list)
    """What is not prose: marks, link targets, tags, code blocks and front matter."""
    atoms: list[Offsets] = field(default_factory=list)
    """Inline code and URLs. Each reads as one name, and is copied whole or not at all."""
    blocks: list[int] = field(default_factory=list)
    """Where a heading, a list item, a cell or any other block starts."""
    rows: list[Offsets] = field(default_factory=list)
    """The rows of tables."""
    links: list[Offsets] = field(default_factory=list)
    headings: list[Offsets] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """The start of each block's first line, its marks included."""

    def __bool__(self) -> bool:
        return bool(self.hidden or self.atoms)


def _noting(name: str, rule: Callable) -> Callable:
    """The parser gives no offsets within a block, so its rules note what they consume."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens) + bool(state.pending)
        matched = rule(state, silent)
        if matched and not silent and state.src is state.env[_SEEN][0]:
            state.env[_SEEN].append((name, start, state.pos, state.tokens[count:]))
        return matched

    return noting


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.inline.ruler2.disable("fragments_join")
    ruler = parser.inline.ruler
    for name, rule in list(zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)):
        if name not in ("text", "newline", "escape", "entity"):
            ruler.at(name, _noting(name, rule))
    return parser


def read_markup(text: str) -> Markup:
    if not _POSSIBLE.search(text):
        return Markup()
    lines = re.findall(r"[^\r\n]*(?:\r*\n|\r|$)", text)
    starts = [0, *accumulate(map(len, lines))]
    source = "\n".join(line.rstrip("\r\n") for line in lines).removeprefix("\ufeff")
    if front := _FRONT_MATTER.match(source):
        source = "\n" * front[0].count("\n") + source[front.end() :]
    env: dict[str, Any] = {}
    markup, done, certain = Markup(), 0, bool(_CERTAIN.search(text))
    for block in _parser().parse(source, env):
        if block.map is None:
            continue
        start, end = starts[block.map[0]], starts[block.map[1]]
        markup.lines.append(start)
        if block.type in ("tr_open", "heading_open"):
            (markup.rows if block.type == "tr_open" else markup.headings).append((start, end))
        # Letters, licences and novels indent prose too.
        indented = block.type == "code_block" and not (certain or _CODE.search(block.content))
        if block.type == "inline" and block.content:
            places = _places(block.content, text, max(start, done), end)
            if places:
                _read_inline(block.content, places, env, markup)
                start, end = places[0], places[-1] + 1
                markup.hidden += [(a + 1, b) for a, b in pairwise(places) if b > a + 1]
        elif block.type == "html_block":
            for tag in _HTML.finditer(text, start, end):
                markup.hidden.append(tag.span())
                markup.blocks += [tag.end()] * bool(_HTML_BLOCK.match(tag[0]))
        elif not indented:
            continue
        markup.hidden.append((done, start))
        markup.blocks += [start] * bool(text[done:start].strip())
        done = end
    markup.hidden.append((done, len(text)))
    markup.hidden = [(a, b) for a, b in markup.hidden if text[a:b].strip("\ufeff").strip()]
    return markup


def _places(content: str, text: str, start: int, end: int) -> list[int]:
    """Where each character of a block's content is, less its list marks and indentation."""
    places: list[int] = []
    for piece in re.findall(r"[^\n|]+|[\n|]", content):
        core = piece.strip(" ") or piece
        found = start if core.isspace() else text.find(core, start, end)
        if found < 0:
            return []
        places += [found] * piece.index(core) + list(range(found, found + len(core)))
        start = found + len(core) * (not core.isspace())
        places += [start - 1] * (len(piece) - len(core) - piece.index(core))
    return places


def _read_inline(content: str, places: list[int], env: dict[str, Any], markup: Markup) -> None:
    # Such a run opens nothing, but the parser would try each of its marks.
    content = re.sub(r"([\[<])\1{19,}", lambda run: "=" * len(run[0]), content)
    seen: list[Any] = [content]
    env[_SEEN] = seen
    if re.search(r"[`*_<\[~]", content):
        _parser().inline.parse(content, _parser(), env, [])
    taken = bytearray(len(content))
    links = (noted[1:3] for noted in seen[1:] if noted[0] == "link")
    markup.links += [(places[start], places[end - 1] + 1) for start, end in links]
    found = [mark for noted in seen[1:] for mark in _marks(content, *noted)]
    found = [(True, *code.span()) for code in _HTML_CODE.finditer(content)] + found
    found += [(True, *url.span()) for url in _URL.finditer(content)]
    for is_atom, start, end in found:
        if start < end and not taken[start]:
            taken[start:end] = b"\1" * (end - start)
            (markup.atoms if is_atom else markup.hidden).append(
                (places[start], places[end - 1] + 1)
            )


def _marks(content: str, *noted: Any) -> Iterator[tuple[bool, int, int]]:
    """What one rule consumed: each stretch, after whether it is an atom or is hidden."""
    name, start, end, tokens = noted
    if name in ("emphasis", "strikethrough"):
        if any(token.type != "text" or not token.content for token in tokens):
            yield False, start, end
    elif name == "link":
        yield False, start, start + 1
        yield False, _end_of_label(content, start), end
    elif name in ("backticks", "autolink"):
        # `Like this,' older texts open a quotation with the mark that opens code.
        if tokens and not _is_quotation(tokens[0]):
            yield True, start, end
    else:
        yield False, start, end


def _end_of_label(content: str, start: int) -> int:
    parser = _parser()
    state = StateInline(content, parser, {_SEEN: [None]}, [])
    return parser.helpers.parseLinkLabel(state, start)


def _is_quotation(code: Token) -> bool:
    return bool(re.fullmatch(r"[^'=(]*(\w'\w[^'=(]*)*[.,!?]'+(\s.*)?", code.content, re.S))
