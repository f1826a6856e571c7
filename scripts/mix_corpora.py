"""Write the documents that the bundled weights are trained on, in their order.

| first          | three copies of the main corpus, two with other names, among most of the others |
| last-a, last-b | the main corpus, among half each of the rest, of short texts and of excerpts |
"""

import random
from pathlib import Path

import spacy
import typer
from augment import Augmenter
from convert_gum import save
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_acncr.lang.en.english import English
from spacy_acncr.training.excerpts import as_typed, excerpts
from spacy_acncr.training.gold import DECIDED_KEY

EXCERPTS = 0.1
"""Tokens of excerpts for each token of the first stage's documents."""
SHORT = 150
"""A model-labelled text of fewer tokens is a short one."""


def read(path: Path, vocab: Vocab) -> list[Doc]:
    return list(DocBin().from_disk(path).get_docs(vocab))


def by_length(docs: list[Doc]) -> tuple[list[Doc], list[Doc]]:
    """The short ones, and the others."""
    return [doc for doc in docs if len(doc) < SHORT], [doc for doc in docs if len(doc) >= SHORT]


class Mixer:
    def __init__(self, train: Path, partial: Path, seed: int) -> None:
        tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
        self.vocab = tagger.vocab
        self.own = read(train, self.vocab)
        self.novels, self.gap, self.tne, self.craft = (
            read(partial / f"{name}.spacy", self.vocab)
            for name in ("litbank", "gap", "tne", "craft")
        )
        named = [*self.own, *self.novels, *self.gap]
        self.augmenter = Augmenter(named, tagger, English.load().lexicon, seed)
        self.draw = random.Random(seed)

    def shuffled(self, docs: list[Doc]) -> list[Doc]:
        return self.draw.sample(docs, len(docs))

    def renamed(self, docs: list[Doc], swapped: float = 0.5) -> list[Doc]:
        """With other names, and in a share of the documents other genders."""
        return [self.augmenter.rename(d, swap_genders=self.draw.random() < swapped) for d in docs]

    def cut(self, docs: list[Doc], share: float) -> list[Doc]:
        return [part for doc in docs for part in excerpts(doc, share, self.draw)]

    def with_excerpts(self, docs: list[Doc]) -> list[Doc]:
        """Each excerpt goes to any place, and the whole documents keep their order."""
        places = [(place / len(docs), doc) for place, doc in enumerate(docs)]
        places += [(self.draw.random(), part) for part in self.cut(docs, EXCERPTS)]
        return [doc for _, doc in sorted(places, key=lambda pair: pair[0])]

    def roles(self, docs: list[Doc]) -> list[Doc]:
        return list(filter(None, map(self.augmenter.with_roles, self.renamed(docs))))

    def news(self, count: int) -> list[Doc]:
        """First the articles that gained an "it", which the other corpora are short of."""
        pairs = [(self.augmenter.with_neutral_pronouns(doc), len(doc)) for doc in self.tne]
        return [doc for doc, _ in sorted(pairs, key=lambda pair: len(pair[0]) == pair[1])[:count]]

    def papers(self) -> list[Doc]:
        """The half of CRAFT's paragraphs with the most decisions for their length."""
        by_yield = sorted(self.craft, key=lambda doc: len(doc) / len(doc.spans[DECIDED_KEY]))
        return by_yield[: len(by_yield) // 2]

    def snippets(self, brief: list[Doc], long: list[Doc], news: list[Doc]) -> list[Doc]:
        """Brief texts as typed, and excerpts of every corpus."""
        docs = [as_typed(doc, self.draw) for doc in self.renamed(brief)]
        docs += self.cut(self.renamed(self.own), 0.4) + self.cut(long, 0.15)
        return docs + self.cut(self.novels, 0.05) + self.cut(news[:200], 0.2)

    def first(self, others: list[Doc]) -> list[Doc]:
        others = others + self.renamed(self.novels[::2] + self.gap) + self.roles(self.gap[::2])
        others = self.shuffled(others + self.papers())
        copies = [self.renamed(self.own, 0), self.own, self.renamed(self.own, 1)]
        thirds = (self.shuffled(copy + others[i::3]) for i, copy in enumerate(copies))
        return self.with_excerpts([doc for third in thirds for doc in third])

    def last(self, own: list[Doc], others: list[Doc]) -> list[Doc]:
        """It ends with few of the others, so that the main corpus's scheme prevails."""
        own, half, few = self.shuffled(own), len(own) // 2, len(others) // 4
        return self.shuffled(own[half:] + others[few:]) + self.shuffled(own[:half] + others[:few])

    def stages(self, decisions: list[Doc], labelled: list[Doc], news: int) -> dict[str, list[Doc]]:
        decisions, (brief, long) = self.shuffled(decisions), by_length(self.shuffled(labelled))
        few, some, articles = 2 * len(decisions) // 5, len(long) // 3, self.news(news)
        first = self.first(decisions[few:] + long[some:] + brief + articles)
        rest = decisions[:few] + long[:some] + self.gap[::2] + self.roles(self.gap[1::2])
        rest = self.shuffled(rest + self.snippets(brief * 2, long[::2], articles))
        return {
            "first": first,
            "last-a": self.last(self.own, rest[::2]),
            "last-b": self.last(self.renamed(self.own), rest[1::2]),
        }


def main(
    train: Path,
    partial: Path,
    labelled: Path,
    output: Path,
    decisions: Path | None = None,
    news: int = 400,
    seed: int = 0,
) -> None:
    """PARTIAL is the folder of the partly marked corpora; --news documents of TNE are used."""
    mixer = Mixer(train, partial, seed)
    decided = read(decisions, mixer.vocab) if decisions else []
    for name, docs in mixer.stages(decided, read(labelled, mixer.vocab), news).items():
        save(docs, output / f"{name}.spacy")


if __name__ == "__main__":
    typer.run(main)
