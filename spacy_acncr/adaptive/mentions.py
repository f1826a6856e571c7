"""Rule-based mention detection from the parse, in the OntoNotes scheme."""

from spacy.tokens import Token

from ..lang.en.agreement import is_pleonastic, pronoun_class
from ..text.clusters import drop_crossing, text_order
from ..text.text import Bounds, Text

_NOT_HEADS = frozenset("compound amod nmod det mark nummod quantmod predet advmod aux".split())
_OUTSIDE = frozenset("cc conj preconj advcl parataxis dep intj mark aux nsubj ccomp neg".split())
_FOCUS = frozenset("just even only also especially particularly then so not now again".split())
_PAIRS = {"(": ")", "[": "]", "“": "”", '"': '"'}
_EDGE_TAGS = frozenset([",", ".", ":", "CC", "UH", "HYPH", "NFP", "SYM"])
_MAX_WIDTH = 40


def find_mentions(text: Text) -> dict[Bounds, int]:
    """From the bounds of each noun phrase and pronoun to its head, in text order."""
    found: dict[Bounds, int] = {}
    for token in text.doc:
        pronoun = pronoun_class(token)
        if pronoun in ("this", "these"):
            if token.tag_ == "DT" and token.dep_ not in _NOT_HEADS:
                found[token.i, token.i + 1] = token.i
        elif pronoun or token.tag_ == "PRP":
            if not is_pleonastic(token):
                found[token.i, token.i + 1] = token.i
        elif _heads_phrase(token):
            found.setdefault(_phrase(text, token), token.i)
        else:
            continue
        if token.dep_ != "conj" and any(
            t.dep_ == "conj" and t.pos_ != "VERB" for t in token.rights
        ):
            found.setdefault(_phrase(text, token, conjuncts=True), token.i)
    for entity in text.doc.ents:
        # A name that modifies a noun is a mention too: "the [Ohio] border".
        root = entity.root
        if root.dep_ in ("compound", "nmod") and root.tag_.startswith("NNP"):
            found.setdefault((entity.start, entity.end), root.i)
    names = {text.words[head] for head in found.values() if text.doc[head].tag_ == "NNP"}
    for token in text.doc:
        if token.dep_ == "compound" and token.text in names and token.head.pos_ == "NOUN":
            found.setdefault((token.left_edge.i, token.i + 1), token.i)
    return {span: found[span] for span in sorted(drop_crossing(found), key=text_order)}


def _heads_phrase(token: Token) -> bool:
    if token.dep_ in _NOT_HEADS:
        return False
    if token.dep_ == "appos" and not token.tag_.startswith("NNP"):
        return False  # one mention with its head
    return token.tag_.startswith("NN") or (token.tag_ == "CD" and token.ent_type_ == "DATE")


def _phrase(text: Text, head: Token, *, conjuncts: bool = False) -> Bounds:
    doc, start, end = text.doc, head.i, head.i + 1
    for child in reversed(list(head.lefts)):
        if child.dep_ in _OUTSIDE or child.lower_ in _FOCUS or child.dep_ == "prep":
            break
        start = child.left_edge.i
    for child in head.rights:
        joined = conjuncts and child.dep_ in ("cc", "conj")
        if (child.dep_ in _OUTSIDE and not joined) or child.right_edge.i - start >= _MAX_WIDTH:
            break
        if child.dep_ != "punct":
            end = child.right_edge.i + 1
        if child.dep_ == "case":
            break
    segment = text.segments[head.i]
    while start < head.i and (text.segments[start] != segment or doc[start].tag_ in _EDGE_TAGS):
        start += 1
    while end > head.i + 1 and (
        text.segments[end - 1] != segment or doc[end - 1].tag_ in _EDGE_TAGS
    ):
        end -= 1
    return _balanced(text.words, start, end, head.i)


def _balanced(words: list[str], start: int, end: int, head: int) -> Bounds:
    """Take in, or leave out, a bracket or quotation mark so that both of a pair are inside."""
    for opener, closer in _PAIRS.items():
        inside = words[start:end]
        odd = (
            inside.count(opener) % 2
            if opener == closer
            else inside.count(opener) - inside.count(closer)
        )
        if not odd:
            continue
        if opener in inside and words[end : end + 1] == [closer]:
            end += 1
        elif words[start] == opener and start < head:
            start += 1
        elif words[end - 1] == closer and end > head + 1:
            end -= 1
    return start, end
