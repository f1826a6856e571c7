"""Building a Doc that says who speaks, and putting a transcript's labels in their clusters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from .text import SPEAKERS_KEY, Bounds, Turn, speaker_numbers


def make_conversation(
    nlp: Language, turns: Iterable[tuple[object, str] | Mapping[str, Any]]
) -> Doc:
    """A tokenised Doc of turns, one to a line. Pass it to `nlp` like a text.

    A turn is a pair of speaker and text, or a chat message with "role" and "content".
    """
    pairs = [
        _from_message(turn, number) if isinstance(turn, Mapping) else turn
        for number, turn in enumerate(turns, 1)
    ]
    doc = nlp.make_doc("\n".join(text for _, text in pairs))
    spans, offset = [], 0
    for speaker, text in pairs:
        if text.strip():
            start, end = offset + len(text) - len(text.lstrip()), offset + len(text.rstrip())
            span = doc.char_span(start, end, label=str(speaker), alignment_mode="expand")
            assert span is not None
            spans.append(span)
        offset += len(text) + 1
    doc.spans[SPEAKERS_KEY] = spans
    return doc


def _from_message(message: Mapping[str, Any], number: int) -> tuple[object, str]:
    """The content may be null, as in a tool call, or a list of parts, whose text is taken."""
    if "role" not in message or not ("content" in message or "tool_calls" in message):
        raise ValueError(f'Turn {number} needs "role" and "content", but has {list(message)}.')
    content = message.get("content") or ""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
        content = "\n".join(part for part in parts if isinstance(part, str))
    if not isinstance(content, str):
        raise ValueError(f'The "content" of turn {number} is neither text nor a list of parts.')
    return message.get("name") or message["role"], content


def add_labels(
    doc: Doc,
    turns: Sequence[Turn],
    voices: Mapping[int, Bounds],
    clusters: list[list[Bounds]],
    scores: dict[Bounds, float],
) -> None:
    """Put each speaker's labels in the cluster of their mention in `voices`, or in a new one."""
    numbers = speaker_numbers(turns)
    homes = {mention: cluster for cluster in clusters for mention in cluster} if turns else {}
    own = {number: homes[mention] for number, mention in voices.items() if mention in homes}
    for turn in turns:
        label = doc.char_span(*turn.label, alignment_mode="expand")
        if label is None or (label.start, label.end) in scores:
            continue
        if (number := numbers[turn.speaker]) not in own:
            clusters.append(own.setdefault(number, []))
        own[number].append((label.start, label.end))
        scores[label.start, label.end] = 1.0
