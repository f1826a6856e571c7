"""Write the labelled documents that the teacher learns from, a file for each stage.

| first | every corpus twice, with other names each time, and the main corpus six times |
| last  | less of the other corpora, so that the main one's scheme prevails |

Both have short texts, and excerpts of every corpus.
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
from spacy_acncr.training.excerpts import as_typed, excerpts

SHORT = 150
"""A model-labelled text of fewer tokens is a short one."""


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

    def cut(self, docs: list[Doc], share: float) -> list[Doc]:
        return [part for doc in docs for part in excerpts(doc, share, self.draw)]

    def roles(self, docs: list[Doc]) -> list[Doc]:
        return list(filter(None, map(self.augmenter.with_roles, self.renamed(docs))))

    def news(self, count: int) -> list[Doc]:
        """First the articles that gained an "it", which the other corpora are short of."""
        pairs = [(self.augmenter.with_neutral_pronouns(doc), len(doc)) for doc in self.tne]
        return [doc for doc, _ in sorted(pairs, key=lambda pair: len(pair[0]) == pair[1])[:count]]

    def short(self, labelled: list[Doc], news: list[Doc]) -> list[Doc]:
        brief = [doc for doc in labelled if len(doc) < SHORT]
        long = [doc for doc in labelled if len(doc) >= SHORT]
        docs = [as_typed(doc, self.draw) for doc in self.renamed(brief)]
        docs += self.cut(self.renamed(self.own), 0.6) + self.cut(long, 0.15)
        return docs + self.cut(self.novels, 0.05) + self.cut(news[:200], 0.2)

    def stages(self, labelled: list[Doc], count: int) -> tuple[list[Doc], list[Doc]]:
        news = self.news(count)
        first = self.own + self.renamed(self.own * 5) + labelled + self.renamed(labelled)
        first += news + self.renamed(self.novels + self.gap * 2)
        first += self.roles(self.gap * 2) + self.short(labelled, news) + self.short(labelled, news)
        last = self.own + self.renamed(self.own * 2) + self.renamed(self.shuffled(labelled)[::2])
        last += self.renamed(self.gap[::2])
        last += self.roles(self.gap[1::2]) + self.short(labelled, news)
        return self.shuffled(first), self.shuffled(last)


def main(
    train: Path,
    partial: Path,
    labelled: Path,
    output: Path,
    news: int = 1800,
    seed: int = 0,
) -> None:
    """PARTIAL is the folder that convert_extra.py wrote; --news documents of TNE are used."""
    mixer = Mixer(train, partial, seed)
    first, last = mixer.stages(read(labelled, mixer.vocab), news)
    save(first, output / "first.spacy")
    save(last, output / "last.spacy")


if __name__ == "__main__":
    typer.run(main)
