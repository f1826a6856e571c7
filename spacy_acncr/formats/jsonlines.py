"""The jsonlines of e2e-coref and fastcoref.

With "sentences" or "tokens", a mention is its first and last token. With only "text", it is
its first character and the one after its last.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

from spacy.lang.en import English
from spacy.tokenizer import Tokenizer

from .conll2012 import unescape
from .records import FormatError, Record, Report


def objects(
    lines: Iterable[str], source: str, report: Report
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each line's number, text and JSON object. Blank lines are passed over."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            report(FormatError(source, number, f"not valid JSON: {getattr(error, 'msg', error)}"))
            continue
        if isinstance(value, dict):
            yield number, line, value
        else:
            report(FormatError(source, number, "expected a JSON object"))


def check_unicode(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("the text has half of a surrogate pair, which is no character")
    return text


def read(lines: Iterable[str], source: str, report: Report) -> Iterator[Record]:
    tokenizer = English().tokenizer
    for number, _, value in objects(lines, source, report):
        try:
            yield _record(value, tokenizer)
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


def _record(value: dict[str, Any], tokenizer: Tokenizer) -> Record:
    record = Record(check_unicode(str(value.get("doc_key", value.get("id", "")))))
    field = "predicted_clusters" if "predicted_clusters" in value else "clusters"
    if field not in value:
        raise ValueError('the record has no "clusters"')
    clusters = _nested(value[field], 3, int, field)
    if any(len(mention) != 2 for cluster in clusters for mention in cluster):
        raise ValueError(f'each mention in "{field}" should be a start and an end')
    if "sentences" in value or "tokens" in value:
        _read_tokens(record, value)
        record.clusters = [[(start, end + 1) for start, end in c] for c in clusters if c]
        _check_bounds(record.clusters, len(record.words), "tokens")
    elif isinstance(value.get("text"), str):
        _check_bounds(clusters, len(value["text"]), "characters")
        _read_text(record, check_unicode(value["text"]), clusters, tokenizer)
    else:
        raise ValueError('the record has no "sentences", "tokens" or "text"')
    return record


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
