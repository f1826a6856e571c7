"""`acncr convert`"""

from pathlib import Path
from typing import Annotated

import typer

from ..batch.faults import Faults
from ..formats import Format, format_of, write_docs
from ..formats.jsonlines import Fields
from ..formats.streams import write_chunks
from .common import Encoding, check_output, corpus_files, output_file, read_corpus


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders; - is standard input.")],
    output: Annotated[
        Path, typer.Argument(help="The file to write; - is standard output.", parser=output_file)
    ],
    source: Annotated[
        Format | None, typer.Option("--from", help="Input format, if the name does not tell.")
    ] = None,
    to: Annotated[Format | None, typer.Option(help="Output format, likewise.")] = None,
    encoding: Encoding = "utf-8",
    field: Annotated[str, typer.Option(help="The field of a jsonlines record's text.")] = "text",
    prefix: Annotated[str, typer.Option(help='What stands before its field "clusters".')] = "",
) -> None:
    """Convert a corpus between CoNLL-2012, CoNLL-U, jsonlines and DocBin.

    The formats go by the names *conll, *.conllu, *.jsonlines or *.jsonl, and *.spacy. Words,
    sentences, speakers and clusters are kept; tags and trees are not.

    Example: acncr convert train/ train.spacy
    """
    form = to or format_of(output)
    if form is None:
        raise typer.BadParameter(f"cannot tell the format of {output}; give --to.")
    if (
        output.is_file()
        and format_of(output)
        and {format_of(p) for p in inputs} == {format_of(output)}
    ):
        # As after `acncr convert *.conllu`, where the last input would be taken for the output.
        raise typer.BadParameter(f"{output} exists and is of the inputs' format; name a new file.")
    faults = Faults()
    paths = corpus_files(inputs, source, faults)
    check_output(output, paths)
    docs = read_corpus(paths, source, encoding, faults, Fields(field, prefix))
    write_chunks(write_docs(faults.guard(docs), form), output)
    faults.exit_if_any()
