"""Write the documents that en-base is trained on, in the order in which it reads them.

first.spacy has three copies of the main corpus, two with other names, among the partly marked
corpora. last.spacy has the main corpus with a little of the others, so that its scheme prevails.
With --labelled it writes more.spacy: that corpus among two copies of the main one, ending likewise.
"""

import random
from pathlib import Path

import spacy
import typer
from convert_gum import save
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_acncr.english.knowledge import Knowledge
from spacy_acncr.training.augment import Augmenter


def read(path: Path, vocab: Vocab) -> list[Doc]:
    return list(DocBin().from_disk(path).get_docs(vocab))


class Mixer:
    def __init__(self, train: Path, partial: Path, seed: int) -> None:
        tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
        self.vocab = tagger.vocab
        self.own = read(train, self.vocab)
        self.novels, self.gap, self.tne = (
            read(partial / f"{name}.spacy", self.vocab) for name in ("litbank", "gap", "tne")
        )
        named = [*self.own, *self.novels, *self.gap]
        self.augmenter = Augmenter(named, tagger, Knowledge.load().lexicon, seed)
        self.draw = random.Random(seed)

    def shuffled(self, docs: list[Doc]) -> list[Doc]:
        return self.draw.sample(docs, len(docs))

    def renamed(self, docs: list[Doc], swapped: float = 0.5) -> list[Doc]:
        """With other names, and in a share of the documents other genders."""
        return [self.augmenter.rename(d, swap_genders=self.draw.random() < swapped) for d in docs]

    def roles(self, docs: list[Doc]) -> list[Doc]:
        return list(filter(None, map(self.augmenter.with_roles, self.renamed(docs))))

    def news(self, count: int) -> list[Doc]:
        """First the articles that gained an "it", which the other corpora are short of."""
        pairs = [(self.augmenter.with_neutral_pronouns(doc), len(doc)) for doc in self.tne]
        return [doc for doc, _ in sorted(pairs, key=lambda pair: len(pair[0]) == pair[1])[:count]]

    def first_and_last(self, news: int) -> tuple[list[Doc], list[Doc]]:
        partial = self.renamed(self.novels + self.gap) + self.roles(self.gap) + self.news(news)
        others = self.shuffled(partial)
        cut = len(others) // 8
        copies = [self.own, self.renamed(self.own, 0), self.renamed(self.own, 1)]
        last = self.own + others[:cut] + self.roles(self.gap[::2])
        thirds = (self.shuffled(copy + others[cut + i :: 3]) for i, copy in enumerate(copies))
        return [doc for third in thirds for doc in third], self.shuffled(last)

    def with_labelled(self, labelled: list[Doc], news: int) -> list[Doc]:
        novels, gap = self.shuffled(self.novels)[::5], self.shuffled(self.gap)
        partial = self.renamed(novels + gap[::3]) + self.roles(gap[::2]) + self.news(news // 5)
        partial, labelled = self.shuffled(partial), self.shuffled(labelled)
        few, some = len(labelled) // 6, len(partial) // 4
        first = self.renamed(self.own, 1) + labelled[few:] + partial[some:]
        return self.shuffled(first) + self.shuffled(self.own + labelled[:few] + partial[:some])


def main(
    train: Path,
    partial: Path,
    output: Path,
    labelled: Path | None = None,
    news: int = 1800,
    seed: int = 0,
) -> None:
    """PARTIAL is the folder that convert_extra.py wrote; --news documents of TNE are used."""
    mixer = Mixer(train, partial, seed)
    if labelled:
        save(mixer.with_labelled(read(labelled, mixer.vocab), news), output / "more.spacy")
    else:
        for name, docs in zip(("first", "last"), mixer.first_and_last(news), strict=True):
            save(docs, output / f"{name}.spacy")


if __name__ == "__main__":
    typer.run(main)
