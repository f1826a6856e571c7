"""GAP and WinoBias, with a component that finds its own mentions."""

import csv
from collections import Counter
from pathlib import Path

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Span

from spacy_acncr.evaluation.metrics import Counts
from spacy_acncr.formats import Format, read_docs
from spacy_acncr.formats.records import fail
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.training.corpus import make_example


def refers_to(pronoun: Span, phrase: Span) -> bool:
    """Whether the pronoun's cluster has a mention that is, or is named by, the phrase."""
    cluster = pronoun._.coref_cluster or ()
    for mention in cluster:
        exact = mention.start == phrase.start and mention.end == phrase.end
        named = mention.start <= phrase.start and phrase.end <= mention.end
        apposed = named and phrase.root.dep_ == "appos" and phrase.root.head == mention.root
        if exact or apposed or phrase.start <= mention.root.i < phrase.end:
            return True
    return False


def gap(nlp: Language, path: Path) -> None:
    counts = {"male": Counts(), "female": Counts()}
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            doc, spans = nlp(row["Text"]), {}
            for name in ("Pronoun", "A", "B"):
                start = int(row[f"{name}-offset"])
                span = doc.char_span(start, start + len(row[name]), alignment_mode="expand")
                assert span is not None
                spans[name] = span
            gender = "male" if row["Pronoun"].lower() in ("he", "him", "his") else "female"
            for name in "AB":
                gold, found = (
                    row[f"{name}-coref"] == "TRUE",
                    refers_to(spans["Pronoun"], spans[name]),
                )
                counts[gender] += Counts(gold and found, gold, gold and found, found)
    counts["all"] = counts["male"] + counts["female"]
    print("GAP F1:", ", ".join(f"{name} {100 * c.f1:.1f}" for name, c in counts.items()))


def winobias(nlp: Language, folder: Path) -> None:
    """Right means that the pronoun's cluster has the right person and no other noun phrase."""
    for stereotype in ("pro", "anti"):
        results: Counter[bool] = Counter()
        for path in sorted(folder.glob(f"dev_*_{stereotype}_stereotype*conll")):
            for reference in read_docs(path, Format.CONLL, nlp.vocab, fail):
                doc = nlp(make_example(nlp, reference, gold_tokens=True).predicted)
                gold = [doc[a:b] for a, b in read_clusters(reference)[0]]
                person = max(gold, key=len)
                pronoun = next(mention for mention in gold if mention is not person)
                nouns = [m for m in pronoun._.coref_cluster or () if m.root.pos_ != "PRON"]
                results[len(nouns) == 1 and refers_to(pronoun, person)] += 1
        print(f"WinoBias {stereotype}-stereotyped: {100 * results[True] / results.total():.1f}")


def main(data: Path, component: str = "acncr", pretrained: str = "") -> None:
    """DATA holds gap/gap-validation.tsv and WinoBias's dev files in winobias/."""
    nlp = spacy.load("blank:en" if component == "acncr" else "en_core_web_sm")
    nlp.add_pipe(component, config={"pretrained": pretrained} if pretrained else {})
    gap(nlp, data / "gap" / "gap-validation.tsv")
    winobias(nlp, data / "winobias")


if __name__ == "__main__":
    typer.run(main)
