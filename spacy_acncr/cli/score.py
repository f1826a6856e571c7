"""`acncr score`"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc

from ..batch.faults import Faults
from ..evaluation.error_analysis import GOLD, KINDS, ErrorCounts, by_word, format_errors
from ..evaluation.metrics import add_up
from ..evaluation.scorer import count_document, format_table, locate, report
from ..formats import Format
from ..formats.conll2012 import e2e_id
from ..formats.records import ID_KEY, FormatError
from ..formats.streams import name_of
from ..text.alignment import Characters
from ..text.text import GENRE_KEY
from .common import Encoding, read_corpus


def _pair(
    keys: list[Doc], responses: list[Doc], source: str, faults: Faults
) -> Iterator[tuple[Doc, Doc]]:
    """By their ids where those are usable, and else by order."""
    key_ids, ids = ([doc.user_data.get(ID_KEY) for doc in docs] for docs in (keys, responses))
    distinct = all(all(names) and len(set(names)) == len(names) for names in (key_ids, ids))
    if distinct and set(ids).isdisjoint(key_ids):  # a CoNLL file beside e2e-coref's jsonlines
        e2e_keys, e2e_ids = ([e2e_id(str(name)) for name in names] for names in (key_ids, ids))
        if set(ids) <= set(e2e_keys):
            key_ids = list(e2e_keys)
        else:
            ids = list(e2e_ids)
    if distinct and set(ids) <= set(key_ids):
        by_id = dict(zip(ids, responses, strict=True))
        matched = [by_id.get(name) for name in key_ids]
    elif len(keys) == len(responses):
        matched = list(responses)
    else:
        raise ValueError(
            f"the key has {len(keys)} documents and {source} has {len(responses)}, "
            "and their ids do not match."
        )
    for number, (key, response) in enumerate(zip(keys, matched, strict=True), 1):
        name = key.user_data.get(ID_KEY) or number
        if response is None:
            faults(FormatError(source, None, f"document {name} is missing, and scores 0"))
            response = Doc(key.vocab)
        elif Characters(key).text != Characters(response).text:
            problem = f"{source}: document {name} has another text than in the key"
            if len(key) != len(response):
                raise ValueError(f"{problem}.")
            print(f"acncr: {problem}; comparing by token position.", file=sys.stderr)
        yield key, response


def _genre(doc: Doc) -> str:
    """As it is stored, or else from an id such as GUM_news_x or OntoNotes' nw/wsj/00/x."""
    named = re.match(r"(?:GUM|GENTLE)_([a-z]+)_|([a-z]{2})/", str(doc.user_data.get(ID_KEY)))
    return str(doc.user_data.get(GENRE_KEY) or (named[1] or named[2] if named else "unknown"))


def _error_tables(pairs: list[tuple[Doc, Doc]], singletons: bool) -> dict[str, dict]:
    words: ErrorCounts = defaultdict(Counter)
    genres: ErrorCounts = defaultdict(Counter)
    for key, response in pairs:
        for name, counts in by_word(*locate(key, response, singletons=singletons)).items():
            words[name] += counts
            genres[_genre(key)] += counts
    words["all"] = sum(genres.values(), Counter())
    return {
        title: {name: {kind: row[kind] for kind in (GOLD, *KINDS)} for name, row in rows if row}
        for title, rows in (("Mention", words.items()), ("Genre", sorted(genres.items())))
    }


def score(
    key: Annotated[Path, typer.Argument(help="The gold clusters: a file or a folder.")],
    response: Annotated[Path, typer.Argument(help="The predicted clusters, of the same texts.")],
    source: Annotated[
        Format | None, typer.Option("--from", help="Their format, if the names do not tell.")
    ] = None,
    singletons: Annotated[bool, typer.Option(help="Count clusters of one mention.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, on a 0-1 scale.")] = False,
    encoding: Encoding = "utf-8",
    errors: Annotated[
        bool, typer.Option("--errors", help="Also count the errors by kind, pronoun and genre.")
    ] = False,
) -> None:
    """Print MUC, B3, CEAFe, CoNLL F1, LEA, mention detection and the it/its measures.

    The files may be in any of the formats of `acncr convert`, and tokenised differently.

    Example: acncr score gold.conllu predicted.spacy
    """
    faults = Faults()
    keys, responses = (
        list(faults.guard(read_corpus([path], source, encoding, faults)))
        for path in (key, response)
    )
    if not keys:
        raise ValueError(f"{name_of(key)}: no documents.")
    pairs = list(_pair(keys, responses, name_of(response), faults))
    rows = report(add_up(count_document(*pair, singletons=singletons) for pair in pairs))
    tables = _error_tables(pairs, singletons) if errors else {}
    if as_json:
        print(json.dumps({**rows, "Errors": tables} if errors else rows, indent=1))
    else:
        print(format_table(rows), *map(format_errors, tables, tables.values()), sep="\n\n")
    faults.exit_if_any()
