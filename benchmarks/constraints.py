"""How often each rule forbids a right link, or demands a wrong one, among gold mentions."""

from collections import Counter
from pathlib import Path

import spacy
import typer

from spacy_acncr.lang.constraints import NO_CONSTRAINTS, Constraints
from spacy_acncr.lang.en.english import English
from spacy_acncr.text.entities import Entities, Link
from spacy_acncr.text.reading import read_text
from spacy_acncr.training.corpus import make_corpus
from spacy_acncr.training.gold import align

RULES = ("identity", "person", "binding", "empty_it", "speakers", "cast")
NEAR = 10
"""A wrong link is one to any of so many mentions before, in another cluster."""


def main(corpus: Path, show: str = "") -> None:
    """Each rule is tried alone. --show RULE prints its mistakes."""
    nlp, lang = spacy.load("en_core_web_sm"), English.load()
    counts: Counter[tuple[str, str]] = Counter()
    for example in make_corpus(corpus, gold_tokens=True)(nlp):
        text = read_text(example.predicted, nlp, markup=False)
        gold = align(example, "coref", text).clusters
        spans = sorted(gold, key=lambda span: (span[0], -span[1]))
        heads, labels = [lang.head_of(text, span) for span in spans], [gold[span] for span in spans]
        for rule in RULES:
            rules = Constraints(**vars(NO_CONSTRAINTS) | {rule: True})
            links = lang.discourse(text, rules).link_rules(
                Entities(spans), heads, [True] * len(spans)
            )
            last: dict[int, int] = {}
            for i, label in enumerate(labels):
                others = (j for j in range(max(0, i - NEAR), i) if labels[j] != label)
                counts[rule, "wrong forbidden"] += sum(bool(links.objection(i, j)) for j in others)
                mistake, previous = None, last.get(label)
                if i in links.demands:
                    counts[rule, "demanded"] += 1
                    if labels[links.demands[i][0]] != label:
                        mistake, previous = "wrong demanded", links.demands[i][0]
                elif previous is not None and links.objection(i, previous):
                    mistake = "right forbidden"
                elif previous is not None:
                    links.join(i, Link(previous, 1.0))
                counts[rule, "links"] += label in last
                last[label] = i
                if mistake and previous is not None:
                    counts[rule, mistake] += 1
                    if rule in show:
                        (a, b), other = spans[i], text.doc[slice(*spans[previous])]
                        around = text.doc[max(0, a - 9) : b + 3]
                        print(rule, mistake, other, text.doc[a:b], around, sep=" | ")
    columns = ("right forbidden", "wrong forbidden", "demanded", "wrong demanded")
    print(f"{counts[RULES[0], 'links']} right links\n| Rule | {' | '.join(columns)} |")
    for rule in RULES:
        print(f"| {rule} | {' | '.join(str(counts[rule, column]) for column in columns)} |")


if __name__ == "__main__":
    typer.run(main)
