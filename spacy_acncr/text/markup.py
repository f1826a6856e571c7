"""Which characters of a Markdown text are prose, by a CommonMark parser."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

Offsets = tuple[int, int]

_POSSIBLE = re.compile(r"[`*_<\[|~$]|://|www\.|^[ \t\ufeff]*([#>+=-]|\d+[.)])|^( {4}|\t)", re.M)
_CERTAIN = re.compile(r"^#{1,6} |^ {0,3}(```|~~~)|`[^`'\n]+`|\]\([^)\s]+\)", re.M)
_CODE = re.compile(r"[{}=\\]|\w\(|\w\.\w+\.|\w_\w|^[ \t]*(\$|#|//|>>>|import) | --?[a-z]", re.M)
_SENTENCE = re.compile(r"""(?s)\s*[^\sa-z].*?\w[.?!]["”’')]*(\s|$)""")
_TOML = re.compile(r"\+\+\+ *\n.*?\n\+\+\+ *(?=\n|$)", re.S)
_URL = re.compile(r"\b(?:[a-z][a-z+]{1,9}://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"”’*_]")
_HTML = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(script|style|pre|code|textarea)\b.*?(?:</\1>|\Z)|<[^<>]*>"
)
_HTML_CODE = re.compile(r"(?is)<(code|kbd|tt|samp|pre|var)\b[^<>]*>.{0,500}?</\1>")
_HTML_BLOCK = re.compile(r"(?i)</?(p|div|li|td|th|h[1-6]|br|dt|dd|summary|title|blockquote)\b")
_WIKI_LINK = re.compile(r"\[\[([^\[\]\n|]*\|)?[^\[\]\n]+\]\]")
_FRAGMENT = re.compile(r"#([^\s#()<>\"'\]|]+)|\[\[[^\[\]#\n]*#([^\]|\n]+)")
_UNSHOWN = re.compile(r"!\[[^\]]*\]\([^()]*\)|\](\([^()]*\)|\[[^\]]*\])?|<[^<>]*>|[\[*`]|\b_+|_+\b")
_DEEPEST = 60
_SEEN = "acncr"


@dataclass
class Markup:
    """Offsets in the text, in no order. Ordinary prose has none."""

    hidden: list[Offsets] = field(default_factory=list)
    """What is not prose: marks, link targets, tags, code blocks and front matter."""
    verbatim: list[Offsets] = field(default_factory=list)
    """Inline code, maths and URLs. Each reads as one name, and is copied whole or not at all."""
    blocks: list[int] = field(default_factory=list)
    """Where a heading, a list item, a cell or any other block starts."""
    rows: list[Offsets] = field(default_factory=list)
    """The rows of tables."""
    links: list[Offsets] = field(default_factory=list)
    headings: list[Offsets] = field(default_factory=list)
    titles: list[tuple[int, str]] = field(default_factory=list)
    """The level and the words of each of those."""
    references: frozenset[str] = frozenset()
    """The labels that make a link of themselves in brackets."""
    targets: list[Offsets] = field(default_factory=list)
    """The headings that a link points to, by their words."""
    lines: list[int] = field(default_factory=list)
    """The start of each block's first line, its marks included."""

    def __bool__(self) -> bool:
        return bool(self.hidden or self.verbatim)


def _noting(name: str, rule: Callable) -> Callable:
    """The parser gives no offsets within a block, so its rules note what they consume."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens) + bool(state.pending)
        matched = rule(state, silent)
        if matched and not silent and state.src is state.env[_SEEN][0]:
            state.env[_SEEN].append((name, start, state.pos, state.tokens[count:]))
        return matched

    return noting


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if found := _WIKI_LINK.match(state.src, state.pos, state.posMax):
        state.pos = found.end()
    return bool(found)


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """At its own limit of nesting, the parser would drop the rest of the text."""
    return state.level >= _DEEPEST and paragraph(state, start, end, silent)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 4})
    parser.enable(["table", "strikethrough"]).use(front_matter_plugin)
    # Pandoc's rules, by which "$5 or $10" is no formula.
    strict = dict.fromkeys(("allow_space", "allow_digits", "allow_blank_lines"), False)
    parser.use(dollarmath_plugin, double_inline=True, **strict)
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    parser.block.ruler.before("code", "too_deep", _too_deep)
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
    blank = len(source) - len(source.lstrip("\n"))
    source, starts, lines = source[blank:], starts[blank:], lines[blank:]
    env: dict[str, Any] = {}
    blocks = _blocks(source, env)
    markup, done, certain = Markup(), 0, bool(_CERTAIN.search(text))
    all_indented = all(block.type == "code_block" for block in blocks)
    for block in blocks:
        if block.map is None:
            continue
        start, end = starts[block.map[0]], starts[block.map[1]]
        markup.lines.append(start)
        if block.type in ("tr_open", "heading_open"):
            (markup.rows if block.type == "tr_open" else markup.headings).append((start, end))
        # Letters, licences and novels indent prose too, or the first line of each paragraph.
        indented = block.type == "code_block" and not (certain or _CODE.search(block.content))
        if indented and not all_indented:
            runs_on = block.map[1] - block.map[0] == 1 and lines[block.map[1]].strip()
            indented = bool(runs_on or _SENTENCE.match(block.content))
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
    pairs = ((a.tag, b.content) for a, b in pairwise(blocks) if a.type == "heading_open")
    markup.titles = [(int(tag[1]), _shown(content)) for tag, content in pairs]
    markup.targets, markup.references = _linked(text, markup), frozenset(env.get("references", ()))
    return markup


def _blocks(source: str, env: dict[str, Any]) -> list[Token]:
    if toml := _TOML.match(source):
        source = "\n" * toml[0].count("\n") + source[toml.end() :]
    blocks = _parser().parse(source, env)
    front = blocks[0] if blocks and blocks[0].type == "front_matter" else None
    if front and (source.startswith("----") or ":" not in front.content):
        return _parser().parse(" " + source, env)  # prose between two ruled lines
    return blocks


def _shown(heading: str) -> str:
    return " ".join(_UNSHOWN.sub("", heading).split())


def _linked(text: str, markup: Markup) -> list[Offsets]:
    """Each site makes anchors in its own way, but all keep the letters and may add a number."""

    def letters(words: str) -> str:
        return "".join(filter(str.isalpha, words.casefold()))

    fragments = _FRAGMENT.finditer(text) if markup.headings else ()
    linked = {letters(unquote(found[1] or found[2])) for found in fragments}
    titled = zip(markup.headings, markup.titles, strict=True)
    return [own for own, (_, words) in titled if letters(words) in linked]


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
    if re.search(r"[`*_<\[~$]", content):
        _parser().inline.parse(content, _parser(), env, [])
    taken = bytearray(len(content))
    links = (noted[1:3] for noted in seen[1:] if noted[0] in ("link", "wiki_link"))
    markup.links += [(places[start], places[end - 1] + 1) for start, end in links]
    found = [mark for noted in seen[1:] for mark in _marks(content, *noted)]
    found = [(True, *code.span()) for code in _HTML_CODE.finditer(content)] + found
    found += [(True, *url.span()) for url in _URL.finditer(content)]
    for is_verbatim, start, end in found:
        if start < end and not taken[start]:
            taken[start:end] = b"\1" * (end - start)
            (markup.verbatim if is_verbatim else markup.hidden).append(
                (places[start], places[end - 1] + 1)
            )


def _marks(content: str, *noted: Any) -> Iterator[tuple[bool, int, int]]:
    """What one rule consumed: each stretch, after whether it is verbatim or is hidden."""
    name, start, end, tokens = noted
    if name in ("emphasis", "strikethrough"):
        if any(token.type != "text" or not token.content for token in tokens):
            yield False, start, end
    elif name == "link":
        yield False, start, start + 1
        yield False, _end_of_label(content, start), end
    elif name == "wiki_link":
        yield False, start, max(start + 2, content.find("|", start, end) + 1)
        yield False, end - 2, end
    elif name in ("backticks", "autolink", "math_inline"):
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
