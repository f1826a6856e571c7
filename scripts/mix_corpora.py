"""Write the documents that en-base is trained on, a file for each stage, in their order.

| first | three copies of the main corpus, two with other names, among the partly marked corpora |
| last  | the main corpus with a little of the others, so that its scheme prevails |
| more  | the model-labelled texts among two copies of the main corpus, ending likewise |
| short | the main corpus once, among short texts and excerpts of every corpus |
| hard  | the model-labelled decisions, among the main corpus, KINDS and some short texts |

Every stage has some excerpts. With --large, it writes those of en-large instead.
"""

import random
from pathlib import Path

import spacy
import typer
from convert_gum import save
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_acncr.english.knowledge import Knowledge
from spacy_acncr.formats.records import ID_KEY
from spacy_acncr.training.augment import Augmenter
from spacy_acncr.training.excerpts import as_typed, excerpts

EXCERPTS = 0.15
"""Tokens of excerpts for each token of a stage's documents."""
SHORT = 150
"""A model-labelled text of fewer tokens is a short one."""
KINDS = ("legal-", "support-", "technical-")
"""How the names begin of the model-labelled texts whose kinds no corpus has."""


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

    def snippets(self, brief: list[Doc], long: list[Doc], news: list[Doc], own: float) -> list[Doc]:
        """Brief texts as typed, and excerpts of every corpus: the share `own` of the main one."""
        docs = [as_typed(doc, self.draw) for doc in self.renamed(brief)]
        docs += self.cut(self.renamed(self.own), own) + self.cut(long, 0.15)
        return docs + self.cut(self.novels, 0.05) + self.cut(news[:200], 0.2)

    def short(self, labelled: list[Doc]) -> list[Doc]:
        brief, long = by_length(labelled)
        long, gap = self.shuffled(long), self.shuffled(self.gap)
        docs = self.own + long[::8] + self.renamed(gap[::8]) + self.roles(gap[1::6])
        return self.shuffled(docs + brief + self.snippets(brief * 2, long, self.news(200), 0.4))

    def hard(self, decisions: list[Doc], labelled: list[Doc], short: list[Doc]) -> list[Doc]:
        """It ends with few decisions, so that the main corpus's scheme prevails."""
        decisions, gap = self.shuffled(decisions), self.shuffled(self.gap)
        few, brief = len(decisions) // 4, [doc for doc in short if len(doc) < SHORT]
        whole = self.renamed(self.own, 1) + self.renamed(gap[::4]) + self.roles(gap[1::4])
        kinds = self.shuffled([doc for doc in labelled if doc.user_data[ID_KEY].startswith(KINDS)])
        first = decisions[few:] + whole + brief[::4] + kinds[::2]
        last = decisions[:few] + self.own + brief[1::3] + kinds[1::2]
        return self.shuffled(first) + self.shuffled(last)

    def for_large(self, decisions: list[Doc], labelled: list[Doc]) -> dict[str, list[Doc]]:
        """Two rounds, each for two runs. In the second, both have all of the main corpus."""
        decisions, (brief, long) = self.shuffled(decisions), by_length(self.shuffled(labelled))
        few, some = 2 * len(decisions) // 5, len(long) // 3
        first = decisions[few:] + long[some:] + brief + self.renamed(self.own + self.gap)
        first = self.shuffled(first + self.renamed(self.novels[::3]) + self.cut(self.own, 0.15))
        last = decisions[:few] + long[:some] + self.gap[::2] + self.roles(self.gap[1::2])
        last = self.shuffled(last + self.snippets(brief, long[::2], self.news(200), 0.3))
        return {
            "first-a": first[::2],
            "first-b": first[1::2],
            "last-a": self.shuffled(last[::2] + self.own),
            "last-b": self.shuffled(last[1::2] + self.renamed(self.own)),
        }


def main(
    train: Path,
    partial: Path,
    labelled: Path,
    output: Path,
    decisions: Path | None = None,
    news: int = 1800,
    seed: int = 0,
    large: bool = False,
) -> None:
    """PARTIAL is the folder that convert_extra.py wrote; --news documents of TNE are used."""
    mixer = Mixer(train, partial, seed)
    written = read(labelled, mixer.vocab)
    if large:
        decided = read(decisions, mixer.vocab) if decisions else []
        for name, docs in mixer.for_large(decided, written).items():
            save(docs, output / f"{name}.spacy")
        return
    save(short := mixer.short(written), output / "short.spacy")
    stages = (*mixer.first_and_last(news), mixer.with_labelled(written, news))
    for name, docs in zip(("first", "last", "more"), stages, strict=True):
        save(mixer.with_excerpts(docs), output / f"{name}.spacy")
    if decisions:
        save(mixer.hard(read(decisions, mixer.vocab), written, short), output / "hard.spacy")


if __name__ == "__main__":
    typer.run(main)
