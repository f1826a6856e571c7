"""The jsonlines of e2e-coref and fastcoref.

With "sentences" or "tokens", a mention is its first and last token. With only "text", it is
its first character and the one after its last.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

from spacy.lang.en import English
from spacy.tokenizer import Tokenizer

from .conll2012 import unescape
from .json_objects import objects
from .records import FormatError, Record, Report


class Fields(NamedTuple):
    """The --field and --prefix with which `acncr resolve` wrote a file."""

    text: str = "text"
    prefix: str = ""


USUAL_FIELDS = Fields()
_SPECIAL = ("[CLS]", "[SEP]", "<s>", "</s>")


def check_unicode(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("the text has half of a surrogate pair, which is no character")
    return text


def read(
    lines: Iterable[str], source: str, report: Report, fields: Fields = USUAL_FIELDS
) -> Iterator[Record]:
    tokenizer = English().tokenizer
    for number, _, value in objects(lines, source, report):
        try:
            yield _record(value, tokenizer, fields)
        except ValueError as error:
            report(FormatError(source, number, str(error)))


def _nested(value: object, depth: int, kind: type, name: str) -> Any:
    """Check that the field `name` is lists, `depth` deep, of values of one kind."""
    if type(value) is not (list if depth else kind):
        raise ValueError(
            f'"{name}" should be nested lists of {kind.__name__}, but has {value!r:.40}'
        )
    if isinstance(value, list):
        for item in value:
            _nested(item, depth - 1, kind, name)
    return check_unicode(value) if isinstance(value, str) else value


def _record(value: dict[str, Any], tokenizer: Tokenizer, fields: Fields) -> Record:
    record = Record(check_unicode(str(value.get("doc_key", value.get("id", "")))))
    # `acncr resolve` passes a record's own tokens and clusters through, beside its result.
    ours = fields.prefix + "resolved" in value and fields.prefix + "scores" in value
    predicted = "predicted_clusters" in value and not ours
    field = "predicted_clusters" if predicted else fields.prefix + "clusters"
    if field not in value:
        raise ValueError(f'the record has no "{field}"')
    clusters = _nested(value[field], 3, int, field)
    if any(len(mention) != 2 for cluster in clusters for mention in cluster):
        raise ValueError(f'each mention in "{field}" should be a start and an end')
    if ("sentences" in value or "tokens" in value) and not ours:
        _read_tokens(record, value)
        record.clusters = [[(start, end + 1) for start, end in c] for c in clusters if c]
        _check_bounds(record.clusters, len(record.words), "tokens")
        if "subtoken_map" in value:
            _join_pieces(record, value)
    elif isinstance(text := _in_any_case(value, fields.text), str):
        _check_bounds(clusters, len(text), "characters")
        _read_text(record, check_unicode(text), clusters, tokenizer)
    else:
        raise ValueError(
            f'the record has no "sentences", "tokens" or "{fields.text}"; '
            "to read another field, run acncr convert FILE out.spacy --field NAME"
        )
    return record


def _in_any_case(value: dict[str, Any], field: str) -> Any:
    """A record that was a row keeps the spelling of its table's header."""
    alike = (key for key in value if key.strip().casefold() == field.casefold())
    return value.get(field if field in value else next(alike, field))


def _check_bounds(clusters: Any, length: int, unit: str) -> None:
    for start, end in (mention for cluster in clusters for mention in cluster):
        if not 0 <= start < end <= length:
            raise ValueError(f"the mention at {start} is empty or not within the {length} {unit}")


def _read_tokens(record: Record, value: dict[str, Any]) -> None:
    if "sentences" in value:
        sentences = _nested(value["sentences"], 2, str, "sentences")
    else:
        sentences = [_nested(value["tokens"], 1, str, "tokens")]
    record.words = [unescape(word) for sentence in sentences for word in sentence]
    if not all(record.words):
        raise ValueError("a token is empty")
    record.sentence_starts = list(accumulate(map(len, sentences)))
    speakers = value.get("speakers") or []
    if not isinstance(speakers, list):
        raise ValueError('"speakers" should be a list')
    flat = [s for item in speakers for s in (item if isinstance(item, list) else [item])]
    record.speakers = ["" if s in (None, "-", "_") else check_unicode(str(s)) for s in flat]
    record.spaces = _nested(value["spaces"], 1, bool, "spaces") if "spaces" in value else None
    for name, column in (("speakers", record.speakers), ("spaces", record.spaces)):
        if column and len(column) != len(record.words):
            raise ValueError(f'"{name}" has {len(column)} entries for {len(record.words)} tokens')
    record.spaces = record.spaces or None


def _join_pieces(record: Record, value: dict[str, Any]) -> None:
    """BERT-based systems list wordpieces, and say which word and sentence each belongs to."""
    pieces = record.words
    maps = {
        name: _nested(value[name], 1, int, name)
        for name in ("subtoken_map", "sentence_map")
        if name in value
    }
    for name, column in maps.items():
        if len(column) != len(pieces):
            raise ValueError(f'"{name}" has {len(column)} entries for {len(pieces)} wordpieces')
    owners = maps["subtoken_map"]
    sentences = maps.get("sentence_map") or [n for n, s in enumerate(record.sentences()) for _ in s]
    real = (i for i, piece in enumerate(pieces) if piece not in _SPECIAL)
    groups = [list(group) for _, group in groupby(real, owners.__getitem__)]
    index = {owners[group[0]]: place for place, group in enumerate(groups)}
    if not index.keys() >= {owners[i] for c in record.clusters for a, b in c for i in (a, b - 1)}:
        raise ValueError('"subtoken_map" gives a mention no word')
    joined = ("".join(re.sub("^(##|▁|Ġ)(?=.)", "", pieces[i]) for i in group) for group in groups)
    record.words, record.spaces = [unescape(word.lstrip("▁Ġ") or word) for word in joined], None
    record.speakers = [record.speakers[group[0]] for group in groups if record.speakers]
    record.sentence_starts = [
        place
        for place, (a, b) in enumerate(pairwise(groups), 1)
        if sentences[a[0]] != sentences[b[0]]
    ]
    record.clusters = [
        [(index[owners[a]], index[owners[b - 1]] + 1) for a, b in c] for c in record.clusters
    ]


def _read_text(record: Record, text: str, clusters: Any, tokenizer: Tokenizer) -> None:
    """Tokens are also cut at the edges of mentions, so that none is lost."""
    cuts = {edge for cluster in clusters for mention in cluster for edge in mention}
    cuts |= {edge for token in tokenizer(text) for edge in (token.idx, token.idx + len(token))}
    record.spaces, index = [], {}
    for start, end in pairwise(sorted(cuts | {0, len(text)})):
        index[start] = len(record.words)
        if text[start:end] == " " and record.spaces[-1:] == [False]:
            record.spaces[-1] = True
        else:
            record.words.append(text[start:end])
            record.spaces.append(False)
        index[end] = len(record.words)
    record.clusters = [[(index[start], index[end]) for start, end in c] for c in clusters if c]
    _check_bounds(record.clusters, len(record.words), "tokens")
    record.sentence_starts = [i + 1 for i, word in enumerate(record.words) if word in ".?!"]


def write(records: Iterable[Record]) -> Iterator[str]:
    for count, record in enumerate(records, 1):
        sentences = list(record.sentences())
        value: dict[str, Any] = {
            "doc_key": record.id or f"doc{count}",
            "sentences": [[record.words[i] for i in sentence] for sentence in sentences],
            "speakers": [[record.speakers[i] or "-" for i in sentence] for sentence in sentences],
            "clusters": [[[start, end - 1] for start, end in c] for c in record.clusters],
        }
        if record.spaces is not None:
            value["spaces"] = record.spaces
        yield json.dumps(value, ensure_ascii=False) + "\n"
