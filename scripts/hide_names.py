"""Labels for nothing: write a pronoun for a repeated name, as WikiCREM does (Kocijan et al. 2019).

The name stands earlier in the same sentence. A rival name that the pronoun also fits must come
before it too. Only these names and the pronoun are marked, so a model learns only to prefer one.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import spacy
import typer
from convert_extra import POSSESSIVE
from convert_gum import save
from source_texts import documents, passages
from spacy.tokens import Doc, Span

from spacy_acncr.doc.clusters import write_clusters
from spacy_acncr.english.knowledge import Knowledge
from spacy_acncr.english.lexicon import PRONOUNS, Gender, Lexicon
from spacy_acncr.training.augment import edited
from spacy_acncr.training.gold import PARTIAL_KEY

_FORMS = {Gender.MALE: ("he", "his"), Gender.FEMALE: ("she", "her"), Gender.NEUTER: ("it", "its")}
_THINGS = ("ORG", "GPE", "FAC", "PRODUCT", "WORK_OF_ART")
_REACH = 45
"""Tokens before the pronoun in which both names must stand."""
_REPEATED = re.compile(r"\b([A-Z][a-z]+)(?=[^.]{10,200} \1(?:'s| [a-z]+ed| was| had| would)\b)")
Entity = tuple[str, Gender]


def named(doc: Doc, lexicon: Lexicon) -> Iterator[tuple[Span, Entity]]:
    """Names that are whole singular phrases, with any "'s". A surname joins its only full name."""
    people = {e.text.removesuffix("'s") for e in doc.ents if e.label_ == "PERSON"}
    for entity in doc.ents:
        end = entity.end - (entity[-1].text in POSSESSIVE)
        name = doc[entity.start : end]
        if not name or name.root.tag_ != "NNP" or name.root.dep_ in ("compound", "nmod", "appos"):
            continue
        full = [p for p in people if " " in p and name.text in (p, p.split()[-1])]
        gender = Gender(lexicon.names.get(full[0].split()[0], 0)) if len(full) == 1 else None
        start = name.start - (name.root.left_edge.lower_ == "the" != name[0].lower_)
        span = doc[start : end + (doc[end : end + 1].text in POSSESSIVE)]
        if gender in (Gender.MALE, Gender.FEMALE):
            yield span, (full[0], gender)
        elif not full and entity.label_ in _THINGS and span[0].lower_ == "the":
            yield span, (span[1 : end - start].text, Gender.NEUTER)


def hidden(doc: Doc, lexicon: Lexicon) -> Doc | None:
    """The sentences up to the first name that can be hidden."""
    names = list(named(doc, lexicon))
    for i, (span, entity) in enumerate(names):
        role = span.root.dep_
        alone = (span.root.left_edge.i, span.root.right_edge.i + 1) == (span.start, span.end)
        near = {e for s, e in names[:i] if span.start - s.end < _REACH and e[1] == entity[1]}
        if not alone or role not in ("nsubj", "nsubjpass", "poss") or not {entity} < near:
            continue
        word = _FORMS[entity[1]][role == "poss"]
        earlier = [(s, e) for s, e in names[:i] if e in near]
        # After a pronoun for someone else, or in a new sentence, the writer needed the name.
        taken = any(PRONOUNS.get(t.lower_) == PRONOUNS[word] for t in doc[: span.start][-_REACH:])
        if taken or not any(e == entity and s.sent == span.sent for s, e in earlier):
            continue
        if role != "poss" and any(child.tag_ == "TO" for child in span.root.head.children):
            continue  # "wanted Ann to go" would need an object form
        start = earlier[0][0].sent.start
        part = doc[start : span.sent.end]
        cut = Doc(doc.vocab, [t.text for t in part], [bool(t.whitespace_) for t in part])
        marked = [(s.start - start, s.end - start, e) for s, e in [*earlier, (span, entity)]]
        write_clusters(cut, [[(a, b) for a, b, e in marked if e == one] for one in sorted(near)])
        cut.user_data[PARTIAL_KEY] = True
        return edited(cut, {marked[-1][:2]: [word]})
    return None


def repeats_a_name(text: str) -> bool:
    """A quick test, to spare the parser most passages."""
    inner = set(re.findall(r"[A-Z][a-z]+ ([A-Z][a-z]+)\b(?! [A-Z])", text))
    return len(inner) > 1 and any(match[1] in inner for match in _REPEATED.finditer(text))


def main(folder: Path, output: Path) -> None:
    """FOLDER has .bz2 files of articles, with a blank line between them."""
    found = (p for path in sorted(folder.glob("*.bz2")) for p in passages(documents(path)))
    texts = (passage.text for passage in found if repeats_a_name(passage.text))
    lexicon = Knowledge.load().lexicon
    docs = (hidden(doc, lexicon) for doc in spacy.load("en_core_web_sm").pipe(texts))
    save(filter(None, docs), output)


if __name__ == "__main__":
    typer.run(main)
