"""Write the documents that en-base is trained on, in the order in which it reads them.

first.spacy has three copies of the main corpus, two with other names, among the partly marked
corpora. last.spacy has the main corpus with a little of the others, so that its scheme prevails.
"""

import random
from pathlib import Path

import spacy
import typer
from convert_gum import save
from spacy.tokens import Doc, DocBin

from spacy_acncr.knowledge import Knowledge
from spacy_acncr.training.augment import Augmenter


def main(train: Path, partial: Path, output: Path, news: int = 1800, seed: int = 0) -> None:
    """PARTIAL is the folder that convert_extra.py wrote; --news documents of TNE are used."""
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    paths = [train, *(partial / f"{name}.spacy" for name in ("litbank", "gap", "tne"))]
    own, novels, gap, tne = (list(DocBin().from_disk(p).get_docs(tagger.vocab)) for p in paths)
    augmenter = Augmenter([*own, *novels, *gap], tagger, Knowledge.load().lexicon, seed)
    draw = random.Random(seed)

    def either_gender(doc: Doc) -> Doc:
        return augmenter.rename(doc, swap_genders=draw.random() < 0.5)

    def roles(docs: list[Doc]) -> list[Doc]:
        return list(filter(None, map(augmenter.with_roles, map(either_gender, docs))))

    def shuffled(docs: list[Doc]) -> list[Doc]:
        return draw.sample(docs, len(docs))

    articles = [augmenter.with_neutral_pronouns(doc) for doc in tne]
    # First those that gained an "it", which the other corpora are short of.
    shortened = {id(new): len(old) - len(new) for old, new in zip(tne, articles, strict=True)}
    articles = sorted(articles, key=lambda doc: not shortened[id(doc)])[:news]
    others = shuffled([*map(either_gender, novels + gap), *roles(gap), *articles])
    copies = [[augmenter.rename(doc, swap_genders=swap) for doc in own] for swap in (False, True)]
    cut = len(others) // 8
    rest, reserved = others[cut:], others[:cut] + roles(gap[::2])
    thirds = (shuffled(copy + rest[i::3]) for i, copy in enumerate([own, *copies]))
    save((doc for third in thirds for doc in third), output / "first.spacy")
    save(shuffled(own + reserved), output / "last.spacy")


if __name__ == "__main__":
    typer.run(main)
