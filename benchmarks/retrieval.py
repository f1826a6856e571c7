"""How often BM25 finds the chunk that answers a question, for each way to rewrite the chunks."""

import bz2
import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import spacy
import srsly
import typer

from spacy_acncr import Coref

QUESTIONS = Path(__file__).parent.parent / "assets" / "questions.jsonl"
LENGTH = 3500
"""Characters of each article."""
_K1, _B = 1.2, 0.75


def articles(path: Path) -> dict[str, str]:
    """The opening of each long article, by its checksum."""
    texts = re.split(r"\n\s*\n", bz2.decompress(path.read_bytes()).decode("utf-8-sig"))
    openings = (text[: text.rfind(". ", 0, LENGTH) + 1] for text in texts if len(text) > LENGTH)
    return {hashlib.sha256(text.encode()).hexdigest()[:12]: text for text in openings}


def _words(text: str) -> list[str]:
    return re.findall(r"\w\w+", text.lower())


def ranks(chunks: list[str], questions: list[tuple[str, int]]) -> np.ndarray:
    """For each question, the number of other chunks that score as high as its own."""
    counts = [Counter(_words(chunk)) for chunk in chunks]
    sizes = np.array([count.total() for count in counts])
    damping, found = _K1 * (1 - _B + _B * sizes / sizes.mean()), []
    for question, wanted in questions:
        scores = np.zeros(len(chunks))
        for word in set(_words(question)):
            times = np.array([count[word] for count in counts])
            holders = np.count_nonzero(times)
            rarity = math.log(1 + (len(chunks) - holders + 0.5) / (holders + 0.5))
            scores += rarity * times / (times + damping)
        found.append(np.count_nonzero(scores >= scores[wanted]) - 1)
    return np.array(found)


def _resolved(**options: bool) -> Callable[[Coref, int, int], str]:
    def rewrite(coref: Coref, start: int, end: int) -> str:
        span = coref.doc.char_span(start, end, alignment_mode="expand")
        return coref.resolve(span, **options)  # type: ignore[arg-type]

    return rewrite


FORMS: dict[str, Callable[[Coref, int, int], str]] = {
    "As it is": lambda coref, start, end: coref.doc.text[start:end],
    "`chunk()`": lambda coref, start, end: coref.chunk((start, end)).text,
    "`chunk(gloss=True)`": lambda coref, start, end: coref.chunk((start, end), gloss=True).text,
    "`resolve()`": _resolved(),
    "`resolve(nouns=True)`": _resolved(nouns=True),
    "`resolve(gloss=True)`": _resolved(gloss=True),
}


def main(wikipedia: Path, pretrained: str = "en-base", sizes: str = "200,500,1000") -> None:
    """WIKIPEDIA is part-0.txt.bz2."""
    nlp, texts, asked = spacy.blank("en"), articles(wikipedia), list(srsly.read_jsonl(QUESTIONS))
    nlp.add_pipe("acncr", config={"pretrained": pretrained})
    corefs = {name: Coref(nlp(texts[name])) for name in sorted({q["document"] for q in asked})}
    print("| Characters | Form | First | Over the plain text | In the first 5 |")
    for size in map(int, sizes.split(",")):
        cuts = [(name, *cut) for name, coref in corefs.items() for cut in coref._cut_up(size)]
        questions = [
            (q["question"], max(i for i, cut in enumerate(cuts) if cut[:2] <= place))
            for q in asked
            for place in [(q["document"], q["offset"])]
        ]
        found = {
            form: ranks([rewrite(corefs[name], a, b) for name, a, b in cuts], questions)
            for form, rewrite in FORMS.items()
        }
        for form, own in found.items():
            gain = 100.0 * (own == 0) - 100.0 * (found["As it is"] == 0)
            error = 1.96 * gain.std() / math.sqrt(len(gain))
            print(
                f"| {size} | {form} | {100 * np.mean(own == 0):.1f} "
                f"| {gain.mean():+.1f} ± {error:.1f} | {100 * np.mean(own < 5):.1f} |"
            )


if __name__ == "__main__":
    typer.run(main)
