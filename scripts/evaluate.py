"""Score a pipeline on a DocBin, given its tokens and speakers but not its sentences."""

import json
from pathlib import Path

import spacy
import typer

from spacy_acncr.evaluation.metrics import add_up
from spacy_acncr.evaluation.scorer import count_document, format_table, report
from spacy_acncr.files import replacing
from spacy_acncr.training.corpus import make_corpus


def main(
    pipeline: str,
    corpus: Path,
    output: Path,
    add: str = "",
    config: str = "{}",
    pretrained: str = "",
) -> None:
    """With --add, that component is first added to PIPELINE, with the JSON --config."""
    nlp = spacy.load(pipeline)
    if add:
        nlp.add_pipe(
            add, config=json.loads(config) | ({"pretrained": pretrained} if pretrained else {})
        )
    examples = make_corpus(corpus, gold_tokens=True)(nlp)
    rows = report(add_up(count_document(eg.reference, nlp(eg.predicted)) for eg in examples))
    print(format_table(rows))
    with replacing(output) as path:
        path.write_text(json.dumps(rows, indent=1), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
