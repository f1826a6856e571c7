"""Token vectors from `model.tok2vec`: a listener, or the transformer that replaced one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import srsly
import torch
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch

from ..text.text import Text


def run_upstream(nlp: Language, name: str, docs: Sequence[Doc]) -> None:
    """Run the components that the component `name` listens to."""
    nlp._link_components()
    for _, pipe in nlp.pipeline:
        if name in getattr(pipe, "listening_components", ()):
            for doc in docs:
                pipe(doc)  # type: ignore[operator]


def with_vectors(tok2vec: Model, doc: Doc, text: Text) -> Text:
    _check_upstream(tok2vec, [doc], training=False)
    return _attach(text, tok2vec.predict([doc])[0])


def begin_update(
    tok2vec: Model, docs: Sequence[Doc], texts: Sequence[Text], *, learning: bool
) -> tuple[list[Text], Callable[[], None]]:
    """The texts with their vectors, and a callback that sends those vectors' gradients back."""
    _check_upstream(tok2vec, docs, training=True)
    arrays, backprop = tok2vec.begin_update(list(docs))
    attached = [_attach(text, array) for text, array in zip(texts, arrays, strict=True)]
    for text in attached:
        text.vectors.requires_grad_(learning)

    def send_back() -> None:
        gradients: list[Any] = [tok2vec.ops.alloc2f(*array.shape) for array in arrays]
        for text, gradient in zip(attached, gradients, strict=True):
            if text.vectors.grad is not None:
                gradient[text.source] = torch2xp(text.vectors.grad)
        # Even zeros go back: the last listener sets off the transformer's own update.
        backprop(gradients)

    return attached, send_back


def _holders(tok2vec: Model) -> list[Model]:
    """The layers with weights. `replace_listeners` nests them otherwise than its config does."""
    return [node for node in tok2vec.walk(order="dfs_pre") if node.shims or node.param_names]


def to_bytes(tok2vec: Model) -> bytes:
    return srsly.msgpack_dumps([node.to_bytes() for node in _holders(tok2vec)])


def from_bytes(tok2vec: Model, data: bytes) -> None:
    nodes, saved = _holders(tok2vec), srsly.msgpack_loads(data)
    if len(nodes) != len(saved):
        raise ValueError("model.tok2vec is not of the architecture that these weights had.")
    for node, state in zip(nodes, saved, strict=True):
        node.from_bytes(state)


def _check_upstream(tok2vec: Model, docs: Sequence[Doc], *, training: bool) -> None:
    """A listener that is given nothing would predict from zeros."""
    node: Any
    for node in tok2vec.walk():
        if node.name != "transformer-listener" or (training and node._batch_id is not None):
            continue
        if not all(Doc.has_extension("trf_data") and doc._.trf_data is not None for doc in docs):
            raise ValueError(
                "acncr listens to a transformer, but this Doc has no doc._.trf_data. A component "
                "`transformer` must run before it: check that it is in the pipeline, is not "
                "disabled and, if it is frozen, is among training.annotating_components. "
                "nlp.replace_listeners gives acncr a transformer of its own."
            )


def _attach(text: Text, array: Any) -> Text:
    vectors = xp2torch(array[text.source]).to(torch.float32)
    # Tokenizers drop some control characters and the like, which no mention needs.
    empty = (~vectors.any(1)).nonzero().flatten().tolist()
    if lost := [i for i in empty if any(map(str.isalnum, text.words[i]))]:
        raise ValueError(
            f"The transformer's windows left {len(lost)} tokens without a vector, the first being "
            f"token {text.source[lost[0]]}, {text.words[lost[0]][:40]!r}. Either its get_spans "
            "skips them, or a span has more wordpieces than the model reads: make "
            "components.transformer.model.get_spans.window smaller, and the stride no larger."
        )
    return replace(text, vectors=vectors)
