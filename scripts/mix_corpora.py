"""Write the documents that en-base goes on training with, in the order in which it reads them.

First come two renamed copies of the main corpus, mixed with the partly marked corpora. The
main corpus as it is comes last, with a little of the others, so that its scheme prevails.
"""

import random
from pathlib import Path

import spacy
import typer
from convert_gum import save
from spacy.tokens import Doc, DocBin

from spacy_acncr.knowledge import Knowledge
from spacy_acncr.training.augment import Augmenter


def main(
    train: Path, partial: Path, output: Path, news: int = 2400, share: float = 0.75, seed: int = 0
) -> None:
    """PARTIAL is the folder that convert_extra.py wrote; --news documents of TNE are used.

    Only --share of the first part is kept, to save time.
    """
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    paths = [train, *(partial / f"{name}.spacy" for name in ("litbank", "gap", "tne"))]
    own, novels, gap, tne = (list(DocBin().from_disk(p).get_docs(tagger.vocab)) for p in paths)
    augmenter = Augmenter([*own, *novels, *gap], tagger, Knowledge.load().lexicon, seed)
    draw = random.Random(seed)

    def either_gender(doc: Doc) -> Doc:
        return augmenter.rename(doc, swap_genders=draw.random() < 0.5)

    roles = [either_gender(doc) for doc in map(augmenter.with_roles, gap) if doc]
    articles = [augmenter.with_neutral_pronouns(doc) for doc in tne]
    # First those that gained an "it", which the other corpora are short of.
    shortened = {id(new): len(old) - len(new) for old, new in zip(tne, articles, strict=True)}
    articles = sorted(articles, key=lambda doc: not shortened[id(doc)])[:news]
    others = [*novels, *map(either_gender, gap), *roles, *articles]
    others += [augmenter.rename(doc, swap_genders=True) for doc in novels[::4]]
    draw.shuffle(others)
    renamed = [augmenter.rename(doc, swap_genders=swap) for swap in (True, False) for doc in own]
    cut = len(others) // 8
    phases = [renamed + others[cut:], own + others[:cut]]
    first, last = (draw.sample(phase, len(phase)) for phase in phases)
    docs = first[: int(share * len(first))] + last
    save(docs, output)


if __name__ == "__main__":
    typer.run(main)
