"""Teach a model's syntax heads, over its frozen encoder, what `label_syntax.py` labelled.

After an interruption, the same command goes on from what is in WORK.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import spacy
import torch
import typer
from label_syntax import HELD_OUT, labelled_text
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from syntax_lessons import Word, lessons, words_of
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from spacy_acncr.files import replacing
from spacy_acncr.model.encoder.base import Encoder
from spacy_acncr.model.parsing import FEATURE_SIZES, word_features
from spacy_acncr.model.syntax import SyntaxHeads, SyntaxSettings
from spacy_acncr.text.text import Text

_RARE = 12
"""A class with fewer words than this is not learned."""
_SHARD, _BATCH = 500, 2_500
"""Lessons in a file, and words in a step."""
_RATE, _ADAM_RATE, _WARM_UP, _DROPOUT = 0.003, 0.004, 100, 0.05
_TARGETS = ("starts", "analyses", "lemma_edits", "entities", "heads", "relations")


class Lesson(NamedTuple):
    vectors: Tensor  # [words, width]
    features: Tensor  # [words, features]
    targets: Tensor  # [words, targets]; -1 is not learned


def read(folder: Path, vocab: Vocab, *, held_out: bool) -> list[tuple[str, list[Word]]]:
    shards = ((path.stem.rpartition("-")[0], path) for path in sorted(folder.glob("*.spacy")))
    return [
        (kind, words_of(doc))
        for kind, path in shards
        if (kind in HELD_OUT) == held_out
        for doc in DocBin().from_disk(path).get_docs(vocab)
    ]


def lemma_edit(word: str, lemma: str) -> tuple[bool, str, str]:
    cased = lemma != lemma.lower()
    word = word if cased else word.lower()
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, word, lemma)))
    return cased, word[shared:], lemma[shared:]


def classes(texts: Sequence[list[Word]]) -> SyntaxSettings:
    words = [word for text in texts for word in text]

    def common(values: Iterator[Any]) -> list[Any]:
        return sorted(value for value, count in Counter(values).items() if count >= _RARE)

    return SyntaxSettings(
        analyses=common(word.analysis for word in words),
        lemma_edits=common(lemma_edit(word.text, word.lemma) for word in words),
        relations=["ROOT", *common(word.relation for word in words if word.head is not word)],
        entities=common(word.entity for word in words if word.entity),
    )


def text_of(words: list[Word], vocab: Vocab) -> Text:
    doc = Doc(vocab, [word.text for word in words], [word.space for word in words])
    return labelled_text(doc, [i for i, word in enumerate(words) if word.after_break])


@torch.no_grad()
def encode(
    texts: Sequence[list[Word]], encoder: Encoder, settings: SyntaxSettings, vocab: Vocab
) -> Iterator[Lesson]:
    """A lesson for each window."""
    analyses, edits, relations, entities = (
        {tuple(name) if isinstance(name, list) else name: i for i, name in enumerate(names)}
        for names in (
            settings.analyses,
            settings.lemma_edits,
            settings.relations,
            settings.entities,
        )
    )
    for words in texts:
        text, places = text_of(words, vocab), {word: i for i, word in enumerate(words)}
        rows = [
            (
                word.starts_sentence,
                analyses.get(word.analysis, -1),
                edits.get(lemma_edit(word.text, word.lemma), -1),
                1 + entities[word.entity] + len(entities) * (not word.begins_entity)
                if word.entity in entities
                else 0,
                places[word.head or word],
                relations.get(word.relation, -1),
            )
            for word in words
        ]
        targets, features = torch.tensor(rows), torch.as_tensor(word_features(text))
        for (start, end), vectors in encoder(text):
            own = targets[start:end].clone()
            own[:, 4] -= start
            own[(own[:, 4] < 0) | (own[:, 4] >= end - start), 4:] = -1
            yield Lesson(vectors.bfloat16(), features[start:end].short(), own.short())


def encoded(texts: Sequence[list[Word]], stem: Path, *rest: Any) -> list[Lesson]:
    found: list[Lesson] = []
    for first in range(0, len(texts), _SHARD):
        if not (path := Path(f"{stem}-{first:06}.pt")).exists():
            made = list(encode(texts[first : first + _SHARD], *rest))
            columns = [torch.cat(column) for column in zip(*made, strict=True)]
            with replacing(path) as scratch:
                torch.save([[len(lesson.targets) for lesson in made], *columns], scratch)
        sizes, *columns = torch.load(path, mmap=True)
        found += map(Lesson, *(column.split(sizes) for column in columns))
    return found


def batches(pool: Sequence[Lesson], draw: random.Random) -> list[list[Lesson]]:
    """Each has windows of about one length."""
    found: list[list[Lesson]] = [[]]
    for lesson in sorted(pool, key=lambda lesson: len(lesson.targets) * draw.uniform(1, 1.1)):
        if (len(found[-1]) + 1) * len(lesson.targets) > _BATCH:
            found.append([])
        found[-1].append(lesson)
    return draw.sample(found, len(found))


def scored(heads: SyntaxHeads, batch: list[Lesson], bfloat16: bool) -> list[tuple[Tensor, Tensor]]:
    """For each of `_TARGETS`, [words, classes] and the right ones."""
    vectors, features, targets = (
        pad_sequence(list(column), batch_first=True, padding_value=padding)
        for column, padding in zip(zip(*batch, strict=True), (0, 0, -1), strict=True)
    )
    targets, vectors = targets.long(), vectors if bfloat16 else vectors.float()
    if heads.training:
        vectors = vectors * (torch.rand(len(vectors), 1, vectors.shape[2]) > _DROPOUT)
    real = targets[..., 0] >= 0
    with torch.autocast("cpu", enabled=bfloat16):
        found = heads(vectors, features.long(), real)
        relations = heads.relations(found.hidden, targets[..., 4].clamp(min=0))
    starts = nn.functional.pad(found.starts[..., None], (1, 0))
    arcs = found.arcs.masked_fill(~real[:, None], -1e4)
    scores = (starts, found.analyses, found.lemma_edits, found.entities, arcs, relations)
    return [(s.flatten(0, 1).float(), targets[..., i].flatten()) for i, s in enumerate(scores)]


@torch.no_grad()
def accuracies(heads: SyntaxHeads, pool: Sequence[Lesson]) -> str:
    right, total = torch.zeros(len(_TARGETS)), sum(len(lesson.targets) for lesson in pool)
    for batch in batches(pool, random.Random(0)):
        pairs = scored(heads.eval(), batch, bfloat16=False)
        right += torch.stack([(scores.argmax(1) == wanted).sum() for scores, wanted in pairs])
    return ", ".join(f"{n} {100 * r / total:.2f}" for n, r in zip(_TARGETS, right, strict=True))


def teach(
    heads: SyntaxHeads,
    pool: list[Lesson],
    dev: list[Lesson],
    epochs: int,
    bfloat16: bool,
    path: Path,
) -> None:
    matrices = [p for n, p in heads.named_parameters() if p.ndim == 2 and n.endswith("weight")]
    matrices = [p for p in matrices if p is not heads.classes.weight]
    others = [p for p in heads.parameters() if all(p is not matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, _RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _ADAM_RATE, (0.9, 0.98), weight_decay=0.02, fused=True),
    ]
    parts, done = [heads, *optimizers], 0
    if path.exists():
        done, *states = torch.load(path)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)  # type: ignore[attr-defined]
    for epoch in range(done, epochs):
        torch.manual_seed(epoch)
        steps = batches(pool, random.Random(epoch))
        for step, batch in enumerate(steps, epoch * len(steps)):
            total = epochs * len(steps)
            share = min((step + 1) / min(_WARM_UP, total / 10), 1 - step / total)
            pairs = scored(heads.train(), batch, bfloat16)
            losses = (
                nn.functional.cross_entropy(*p, ignore_index=-1, reduction="sum") for p in pairs
            )
            (torch.stack(list(losses)).sum() / _BATCH).backward()
            nn.utils.clip_grad_norm_(heads.parameters(), 1.0)
            for optimizer, rate in zip(optimizers, (_RATE, _ADAM_RATE), strict=True):
                optimizer.param_groups[0]["lr"] = rate * share
                optimizer.step()
                optimizer.zero_grad()
        print(f"Epoch {epoch + 1}: {accuracies(heads, dev)}", flush=True)
        with replacing(path) as scratch:
            torch.save([epoch + 1, *(part.state_dict() for part in parts)], scratch)  # type: ignore[attr-defined]


def main(
    model: str,
    labelled: Path,
    work: Path,
    output: Path,
    epochs: int = 8,
    bfloat16: Annotated[bool, typer.Option(help="Faster on some processors.")] = False,
) -> None:
    """MODEL is named as `pretrained` is. LABELLED is the folder that `label_syntax.py` wrote.

    OUTPUT is the model's export, with its new heads.
    """
    nlp = spacy.blank("en")
    pipe: Any = nlp.add_pipe("acncr", config={"pretrained": model})
    texts = list(lessons(read(labelled, nlp.vocab, held_out=False), random.Random(0)))
    settings, encoder = classes(texts), pipe.load().network.encoder
    print(f"{len(texts)} lessons, {sum(map(len, texts))} words", flush=True)
    work /= pipe.fingerprint().hex()[:12]  # other weights give other vectors
    held_out = [words for _, words in read(labelled, nlp.vocab, held_out=True)]
    dev = encoded(held_out, work / "dev", encoder, settings, nlp.vocab)
    pool = encoded(texts, work / "train", encoder, settings, nlp.vocab)
    del texts
    torch.manual_seed(0)
    heads = SyntaxHeads(settings, encoder.width, FEATURE_SIZES)
    teach(heads, pool, dev, epochs, bfloat16, work / "checkpoint.pt")
    pipe.network.syntax = heads.eval().requires_grad_(False)
    pipe.export(output)


if __name__ == "__main__":
    typer.run(main)
