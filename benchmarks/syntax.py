"""How far the syntax heads, and en_core_web_sm, agree with their teacher on held-out text.

Punctuation is left out of tags and heads. Sentences and entities are F1.
"""

from pathlib import Path
from typing import Any

import spacy
import typer
from spacy.tokens import Doc, DocBin

from spacy_acncr.evaluation.metrics import Counts, add_up


def compare(teacher: Doc, doc: Doc) -> dict[str, Counts]:
    def facts(doc: Doc) -> dict[str, set[Any]]:
        words = [doc[token.i] for token in teacher if not token.is_punct]
        return {
            "Sentences": {token.i for token in doc[1:] if token.is_sent_start},
            "Tags": {(word.i, word.tag_) for word in words},
            "Lemmas": {(word.i, word.lemma_) for word in words},
            "Heads": {(word.i, word.head.i) for word in words},
            "Labelled heads": {(word.i, word.head.i, word.dep_) for word in words},
            "Entities": {(e.start, e.end, e.label_) for e in doc.ents},
        }

    theirs, ours = facts(teacher), facts(doc)
    shared = {name: len(theirs[name] & ours[name]) for name in theirs}
    return {name: Counts(n, len(theirs[name]), n, len(ours[name])) for name, n in shared.items()}


def main(
    labelled: Path,
    systems: str = "en_core_web_sm,en-fast,en-base,en-large",
    kinds: str = "unseen,dev",
) -> None:
    """LABELLED is the folder that scripts/label_syntax.py wrote."""
    for number, system in enumerate(systems.split(",")):
        nlp = spacy.load(system if spacy.util.is_package(system) else "blank:en")
        if not nlp.pipeline:
            nlp.add_pipe("acncr", config={"pretrained": system})
        for kind in kinds.split(","):
            counts = []
            for path in sorted(labelled.glob(f"{kind}-*.spacy")):
                for teacher in DocBin().from_disk(path).get_docs(nlp.vocab):
                    breaks = set(teacher.user_data["breaks"])
                    starts: Any = [t.i in breaks or None for t in teacher]
                    spaces = [bool(token.whitespace_) for token in teacher]
                    doc = Doc(nlp.vocab, [t.text for t in teacher], spaces, sent_starts=starts)
                    counts.append(compare(teacher, nlp(doc)))
            totals = add_up(counts)
            if not number and kinds.startswith(kind):
                print("| System | Text |", " | ".join(totals), "|")
            cells = (f"{100 * count.f1:.1f}" for count in totals.values())
            print(f"| {system} | {kind} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
