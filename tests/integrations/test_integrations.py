import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_text_splitters import CharacterTextSplitter, RecursiveCharacterTextSplitter
from llama_index.core import Document as LlamaDocument
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.ingestion.pipeline import get_transformation_hash
from llama_index.core.node_parser import MarkdownNodeParser
from llama_index.core.schema import MetadataMode

from spacy_acncr.integrations.langchain import CorefTextSplitter
from spacy_acncr.integrations.llama_index import CorefNodeParser
from spacy_acncr.integrations.placing import place

TEXT = "# Life\n\nMaria Lopez is a pilot.\n\n# Work\n\nShe flies her own plane."
SECOND = "# Work\n\nMaria Lopez flies her own plane."


def test_the_package_imports_neither_library():
    code = "import sys, spacy_acncr; print([m for m in sys.modules if m[:5] in ('langc', 'llama')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_langchain(adaptive):
    splitter = CorefTextSplitter(CharacterTextSplitter(chunk_size=32, chunk_overlap=0), adaptive)
    source = Document(TEXT, metadata={"source": "a.md"})
    _, second = splitter.split_documents([source])
    assert second.page_content == SECOND == splitter.split_text(TEXT)[1]
    assert second.metadata == {
        "source": "a.md",
        "original_text": TEXT[33:],
        "start_index": 33,
        "end_index": len(TEXT),
        "entities": "Maria Lopez",
        "headings": "Work",
        "speaker": "",
    }
    assert (source.metadata, splitter.split_text("")) == ({"source": "a.md"}, [])


def test_the_wrappers_gloss(adaptive):
    cutter = CharacterTextSplitter(chunk_size=32, chunk_overlap=0)
    _, second = CorefTextSplitter(cutter, adaptive, gloss=True).split_text(TEXT)
    _, node = CorefNodeParser(MarkdownNodeParser(), adaptive, gloss=True)(
        [LlamaDocument(text=TEXT)]
    )
    assert second == node.text == "# Work\n\nShe [Maria Lopez] flies her own plane."


def test_a_pipeline_without_a_resolver_is_refused(parser):
    with pytest.raises(ValueError, match="add_pipe"):
        CorefTextSplitter(CharacterTextSplitter(), parser).split_text(TEXT)


def test_llama_index(adaptive):
    source = LlamaDocument(text=TEXT, metadata={"source": "a.md"})
    pipeline = IngestionPipeline(transformations=[CorefNodeParser(MarkdownNodeParser(), adaptive)])
    first, second = pipeline.run(documents=[source])
    assert (second.text, second.start_char_idx, second.end_char_idx) == (SECOND, 33, len(TEXT))
    assert (second.metadata["entities"], second.metadata["source"]) == ("Maria Lopez", "a.md")
    assert "She flies" not in second.get_content(MetadataMode.EMBED)
    assert (second.prev_node.node_id, second.ref_doc_id) == (first.node_id, source.id_)
    assert (source.metadata, source.excluded_embed_metadata_keys) == ({"source": "a.md"}, [])


def test_repeated_text_is_rewritten_by_its_own_place(nlp):
    text = "Tom is here.\n\nHe is tired.\n\nPeter came in and sat down.\n\nHe is tired."
    splitter = CorefTextSplitter(CharacterTextSplitter(chunk_size=1, chunk_overlap=0), nlp)
    assert splitter.split_text(text)[1::2] == ["Tom is tired.", "Peter is tired."]


@given(
    st.lists(st.sampled_from(["ab", "ab", "c.", " ", " ", "\n", "\n\n"]), max_size=60).map("".join),
    st.integers(4, 20),
    st.integers(0, 3),
)
def test_chunks_map_back_in_order_and_cover_the_text(text, size, overlap):
    splitter = RecursiveCharacterTextSplitter(chunk_size=size, chunk_overlap=overlap)
    chunks = splitter.split_text(text)
    places = place(text, chunks)
    assert ["".join(text[a:b].split()) for a, b in places] == ["".join(c.split()) for c in chunks]
    covered = {i for start, end in places for i in range(start, end)}
    assert all(i in covered or character.isspace() for i, character in enumerate(text))
    assert overlap or [text[a:b] for a, b in places] == chunks


def test_a_text_that_only_repeats():
    text = "It is so. " * 400
    chunks = [text[start : start + 100].strip() for start in range(0, 3901, 60)]
    assert [start for start, _ in place(text, chunks)] == list(range(0, 3901, 60))


def test_a_splitter_that_changes_the_text_is_refused():
    with pytest.raises(ValueError, match="not in its text"):
        place("One two", ["one", "two"])


def test_a_documents_own_metadata_is_kept(adaptive):
    own = {"entities": ["mine"]}
    chunk = CorefTextSplitter(CharacterTextSplitter(), adaptive).create_documents([TEXT], [own])[0]
    parser = CorefNodeParser(MarkdownNodeParser(), adaptive)
    node = parser.get_nodes_from_documents([LlamaDocument(text=TEXT, metadata=own)])[1]
    for metadata in (chunk.metadata, node.metadata):
        assert (metadata["entities"], metadata["coref_entities"]) == (["mine"], "Maria Lopez")
    assert "mine" in node.get_content(MetadataMode.EMBED)


def test_llama_indexs_cache_follows_the_model(adaptive, fast, monkeypatch):
    def key(nlp):
        return get_transformation_hash([], CorefNodeParser(MarkdownNodeParser(), nlp))

    keys = [key(adaptive), key(fast), key(fast)]
    monkeypatch.setattr(fast.get_pipe("acncr"), "threshold", 0.9)
    keys.append(key(fast))
    neutral = fast.get_pipe("acncr").network.pairs.neutral
    monkeypatch.setattr(neutral, "data", neutral.data + 1)
    assert keys[1] == keys[2] and len({*keys, key(fast)}) == 4


@pytest.mark.parametrize("given", [False, True])
def test_a_wrapper_that_was_used_can_be_pickled(fast, given):
    nlp = fast if given else None
    splitter = CorefTextSplitter(CharacterTextSplitter(chunk_size=32, chunk_overlap=0), nlp)
    parser, documents = CorefNodeParser(MarkdownNodeParser(), nlp), [LlamaDocument(text=TEXT)]
    for _ in range(2):
        assert splitter.split_text(TEXT)[1] == parser(documents)[1].text == SECOND
        splitter, parser = pickle.loads(pickle.dumps((splitter, parser)))
    assert (parser._resolver._nlp is not None) == given


def test_threads_that_share_a_wrapper_get_what_one_would():
    splitter = CorefTextSplitter(CharacterTextSplitter(chunk_size=32, chunk_overlap=0))
    texts = [TEXT, "Paul has a sister.\n\nHe gave her flowers, and she's pleased."] * 12
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(splitter.split_text, texts))
    assert shared == list(map(splitter.split_text, texts[:2])) * 12
