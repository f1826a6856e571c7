"""A LangChain text splitter whose chunks stand alone."""

from copy import deepcopy
from typing import Any

from spacy.language import Language

from .passages import Passage, Resolver

try:
    from langchain_core.documents import Document
    from langchain_text_splitters import TextSplitter
except ImportError as error:
    raise ImportError("This needs the extra: pip install 'spacy-acncr[langchain]'") from error


class CorefTextSplitter(TextSplitter):
    """Cuts as `splitter` does, and names each entity at its first mention in each chunk.

    `nlp` is a pipeline with a resolver. The default is a blank one with acncr.
    With `gloss`, names are added in brackets, and nothing is replaced.
    """

    def __init__(
        self, splitter: TextSplitter, nlp: Language | None = None, *, gloss: bool = False
    ) -> None:
        super().__init__()
        self._splitter, self._resolver = splitter, Resolver(nlp, gloss)

    def _passages(self, text: str) -> list[Passage]:
        chunks = self._splitter.split_text(text)
        if not all(isinstance(chunk, str) for chunk in chunks):
            raise TypeError(
                f"{type(self._splitter).__name__} is no TextSplitter, since it does not split text "
                "into strings. Wrap one such as MarkdownTextSplitter."
            )
        return self._resolver.passages(text, chunks)

    def split_text(self, text: str) -> list[str]:
        return [passage.text for passage in self._passages(text)]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        return [
            Document(passage.text, metadata=deepcopy(metadata) | passage.metadata(metadata))
            for text, metadata in zip(texts, metadatas or [{}] * len(texts), strict=True)
            for passage in self._passages(text)
        ]
