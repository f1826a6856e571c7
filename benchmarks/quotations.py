"""How often each sieve finds a quotation's speaker in LitBank, given its clusters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr.formats import conll2012
from spacy_acncr.lang.en.english import English
from spacy_acncr.lang.en.rules.attribution import Attribution
from spacy_acncr.lang.en.rules.by_head import EntitiesByHead
from spacy_acncr.lang.en.rules.cast import Cast
from spacy_acncr.lang.en.rules.utterances import UtteranceFinder
from spacy_acncr.text.entities import Entities
from spacy_acncr.text.layout import guess_spaces
from spacy_acncr.text.reading import read_text
from spacy_acncr.text.text import Bounds, Text


def read(path: Path, nlp: Language) -> tuple[Text, list[int], list[list[Bounds]]]:
    """The text, its sentences' starts, and its clusters."""
    with path.open(encoding="utf-8") as lines:
        (record,) = conll2012.read(lines, str(path), lambda _: None)
    starts, clusters = [0, *record.sentence_starts], record.clusters
    words, spaces, plain = [], [], record.words
    for i, (word, space) in enumerate(zip(plain, guess_spaces(plain), strict=True)):
        # The corpus has no paragraphs. One surely starts between two quotations.
        if i in starts and word in "“\"‘'" and plain[i - 1] in "”\"’'":
            words.append("\n\n")
            spaces.append(False)
        words.append(word)
        spaces.append(space)
    return read_text(Doc(nlp.vocab, words, spaces), nlp, markup=False), starts, clusters


def gold_quotes(
    path: Path, text: Text, starts: list[int], owners: dict[Bounds, int]
) -> Iterator[tuple[int, int]]:
    """The second token of each quotation, and its speaker's cluster.

    The two layers number the people differently. A speaker's cluster is that of most of the "I"s
    in their quotations, or else of their name.
    """
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    speakers = {row[1]: row[2] for row in rows if row[0] == "ATTRIB"}
    quotes = [
        (speakers[name], starts[int(line)] + int(first), starts[int(last_line)] + int(last))
        for _, name, line, first, last_line, last in (row[:6] for row in rows if len(row) > 5)
        if name in speakers
    ]
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    for speaker, first, last in quotes:
        own = ((i, i + 1) for i in range(first, last) if text.words[i] == "I")
        votes[speaker].update(owners[mention] for mention in own if mention in owners)
    for speaker in [speaker for speaker, found in votes.items() if not found]:
        name = re.findall("[a-z]+", speaker.lower())
        for (start, end), number in owners.items():
            if re.findall("[a-z]+", " ".join(text.lower[start:end])) == name:
                votes[speaker][number] += 1
    return ((first + 1, votes[who].most_common(1)[0][0]) for who, first, _ in quotes if votes[who])


def main(data: Path, split: str = "train", show: str = "") -> None:
    """--show SIEVE prints its mistakes."""
    nlp, lang, folder = spacy.load("en_core_web_sm"), English.load(), data / "litbank"
    counts: Counter[tuple[str, bool]] = Counter()
    for name in (folder / "splits" / f"{split}.ids").read_text("utf-8").split():
        stem = Path(name).stem
        text, starts, gold = read(folder / "coref" / "conll" / f"{stem}.conll", nlp)
        owners = {mention: number for number, cluster in enumerate(gold) for mention in cluster}
        cast, entities = Cast(text, lang.lexicon), Entities(owners)
        firsts: dict[int, int] = {}
        for mention, owner in enumerate(owners.values()):
            entities.merge(mention, firsts.setdefault(owner, mention))
        finder = UtteranceFinder(text, lang.lexicon, cast)
        turns = [utterance for utterance in finder.utterances() if not utterance.depth]
        speakers = Attribution(
            text, cast, finder, turns, EntitiesByHead(entities, text, lang, cast, closed=True)
        )
        found = {n: s for u, s in zip(turns, speakers.attribute(), strict=True) for n in u.quotes}
        for token, right in gold_quotes(
            folder / "quotations" / "tsv" / f"{stem}.ann", text, starts, owners
        ):
            speaker = found.get(int(text.quotes[token]))
            sieve = (
                speaker.sieve if speaker else "no speaker" if text.quotes[token] else "not found"
            )
            correct = speaker is not None and owners[speaker.mention] == right
            counts[sieve, correct] += 1
            if sieve in show and not correct:
                who = speaker and text.doc[slice(*speaker.mention)]
                around = text.doc[max(0, token - 25) : token], text.doc[token : token + 30]
                print(sieve, who, text.doc[slice(*gold[right][0])], *around, sep=" | ")
    print("| Sieve | Quotations | Right |")
    for sieve in dict.fromkeys(sieve for (sieve, _), _ in counts.most_common()):
        total = counts[sieve, True] + counts[sieve, False]
        print(f"| {sieve} | {total} | {counts[sieve, True] / total:.2f} |")
    found_right = sum(count for (_, correct), count in counts.items() if correct)
    print(f"| all | {counts.total()} | {found_right / counts.total():.2f} |")


if __name__ == "__main__":
    typer.run(main)
