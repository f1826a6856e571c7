"""A LlamaIndex node parser whose nodes stand alone."""

from collections.abc import Sequence
from typing import Any

from spacy.language import Language

from .passages import Resolver

try:
    from llama_index.core.bridge.pydantic import PrivateAttr, SerializeAsAny
    from llama_index.core.node_parser import NodeParser
    from llama_index.core.schema import BaseNode, MetadataMode, TextNode
except ImportError as error:
    raise ImportError("This needs the extra: pip install 'spacy-acncr[llama-index]'") from error


class CorefNodeParser(NodeParser):
    """Cuts as `parser` does, and names each entity at its first mention in each node.

    `nlp` is a pipeline with a resolver. The default is a blank one with acncr.
    With `gloss`, names are added in brackets, and nothing is replaced.
    """

    parser: SerializeAsAny[NodeParser]
    _resolver: Resolver = PrivateAttr()

    def __init__(
        self, parser: NodeParser, nlp: Language | None = None, *, gloss: bool = False
    ) -> None:
        super().__init__(parser=parser)  # type: ignore[call-arg]
        self._resolver = Resolver(nlp, gloss)

    @classmethod
    def class_name(cls) -> str:
        return "CorefNodeParser"

    def to_dict(self, **kwargs: Any) -> dict[str, Any]:
        """An ingestion pipeline keys its cache by this."""
        return super().to_dict(**kwargs) | {"resolver": self._resolver.fingerprint()}

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        found = []
        for document in nodes:
            parts = self.parser([document], **kwargs)
            texts = [node for node in parts if isinstance(node, TextNode)]
            whole = document.get_content(MetadataMode.NONE)
            passages = self._resolver.passages(whole, [node.text for node in texts])
            for node, passage in zip(texts, passages, strict=True):
                node.text, added = passage.text, passage.metadata(node.metadata)
                node.start_char_idx, node.end_char_idx = passage.start_index, passage.end_index
                # New objects: a node shares these with its document.
                node.metadata = node.metadata | added
                node.excluded_embed_metadata_keys = [*node.excluded_embed_metadata_keys, *added]
                node.excluded_llm_metadata_keys = [*node.excluded_llm_metadata_keys, *added]
            found += parts
        return found

    def _postprocess_parsed_nodes(
        self, nodes: list[BaseNode], parent_doc_map: Any
    ) -> list[BaseNode]:
        """The wrapped parser has done this. Done again, it would look for the rewritten text."""
        return nodes
