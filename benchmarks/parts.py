"""How often the parts of a "they" are those that GUM's own layer gives it."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import spacy
import typer

from spacy_acncr import Coref
from spacy_acncr.formats.brackets import Brackets
from spacy_acncr.formats.records import Record
from spacy_acncr.text.text import Bounds
from spacy_acncr.training.corpus import make_corpus


def gold(path: Path) -> tuple[dict[str, list[Bounds]], dict[str, set[str]]]:
    """The mentions of each entity, and the parts of each that has some."""
    brackets, names, parts = (
        Brackets(str(path), lambda _: None),
        dict[str, None](),
        defaultdict(set),
    )
    for i, misc in enumerate(re.findall(r"^\d+\t.*\t(.*)$", path.read_text("utf-8"), re.M)):
        entity = "".join(re.findall(r"Entity=([^|]*)", misc))
        for opening, closes, closing in re.findall(r"\((\d+)[^()]*(\))?|(\d+)\)", entity):
            if opening:
                brackets.open(opening, i, 0)
                names[opening] = None
            if closes or closing:
                brackets.close(opening or closing, i + 1, 0)
        for part, whole in re.findall(
            r"(\d+)<(\d+)", "".join(re.findall(r"SplitAnte=[^|]*", misc))
        ):
            parts[whole].add(part)
    return dict(zip(names, brackets.finish(Record("")).clusters, strict=False)), parts


def main(data: Path, corpus: Path, pretrained: str = "en-base", show: bool = False) -> None:
    """CORPUS is a converted split of OntoGUM."""
    nlp, counts = spacy.blank("en"), Counter[str]()
    nlp.add_pipe("acncr", config={"pretrained": pretrained})
    for example in make_corpus(corpus, gold_tokens=True)(nlp):
        doc = nlp(example.predicted)
        entities, parts = gold(
            data / "gum" / "dep" / f"{example.reference.user_data['acncr_id']}.conllu"
        )
        owners = {doc[a:b].root.i: name for name, own in entities.items() for a, b in own[::-1]}
        coref = Coref(doc)
        for token in doc:
            if token.lower_ in ("they", "them", "their"):
                wanted = parts.get(owners.get(token.i, ""))
                found = {owners.get(part.root.i) for part in coref.parts_of(token)}
                counts.update(gold=bool(wanted), found=bool(found), right=found == wanted)
                if show and found:
                    print(
                        found == wanted,
                        coref.parts_of(token),
                        doc[max(0, token.i - 30) : token.i + 5],
                    )
    print(
        "{gold} pronouns have parts; {found} were given some, {right} rightly.".format_map(counts)
    )


if __name__ == "__main__":
    typer.run(main)
