"""How often compatibility alone, or salience alone, picks the antecedent of "it" and "its"."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import spacy
import typer
from spacy.training import Example

from spacy_acncr.lang.en.agreement import pronoun_class
from spacy_acncr.lang.en.english import English
from spacy_acncr.lang.en.neutral import NeutralPronouns
from spacy_acncr.model.span_features import SpanFeatures
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.text.reading import read_text
from spacy_acncr.text.text import Text
from spacy_acncr.training.corpus import make_corpus


def trials(example: Example, text: Text, lang: English) -> Iterator[tuple[str, list[float]]]:
    """For each pronoun with a right candidate: chance, and the success of either feature."""
    features, gold = SpanFeatures(text, lang), defaultdict(set)
    for number, cluster in enumerate(read_clusters(example.reference)):
        for head in features.describe(np.array(cluster))[0].tolist():
            gold[head].add(number)
    pronouns = NeutralPronouns(text, lang.lexicon, lang.lm)
    for i in sorted(gold):
        pronoun = pronouns.at(i)
        if pronoun is None or pronoun.context is None:
            continue
        nouns = [head for head in pronoun.ranks if not pronoun_class(text.doc[head])]
        right = np.array([bool(gold[head] & gold[i]) for head in nouns])
        if right.any():
            fits = np.array([pronoun.compatibility([head]) for head in nouns])
            kind = "it + verb + object" if pronoun.context.owned else "it, other subjects"
            scores = [right.mean(), right[fits == fits.max()].mean(), right[0]]
            yield "its" if text.lower[i] == "its" else kind, scores


def main(corpora: list[Path], lm: str | None = None) -> None:
    """Candidates are the agreeing nouns of this and the 3 previous sentences. Ties share."""
    nlp, lang = spacy.load("en_core_web_sm"), English.load(lm=lm)
    results = defaultdict(list)
    for path in corpora:
        for example in make_corpus(path, gold_tokens=True)(nlp):
            for kind, scores in trials(
                example, read_text(example.predicted, nlp, markup=False), lang
            ):
                results[kind].append(scores)
    print(f"{'':20} count  chance  compatibility  ratio  salience")
    for kind, rows in sorted(results.items()):
        chance, fit, salience = np.mean(rows, axis=0)
        print(
            f"{kind:20} {len(rows):5} {chance:7.1%} {fit:14.1%} {fit / chance:6.2f} {salience:9.1%}"
        )


if __name__ == "__main__":
    typer.run(main)
