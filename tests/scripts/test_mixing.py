"""The documents of each stage of the bundled weights."""

from collections import Counter

import mix_corpora
import spacy
from conftest import texts
from spacy.tokens import DocBin

from spacy_acncr.text.clusters import write_clusters


def test_the_stages_share_out_the_decisions_and_all_have_the_main_corpus(paths, tmp_path):
    nlp = spacy.blank("en")
    for name in ("litbank", "gap", "tne", "craft", "labelled"):
        DocBin().to_disk(tmp_path / f"{name}.spacy")
    decisions = [nlp(f"Order {number} says that it is late.") for number in range(10)]
    for doc in decisions:
        write_clusters(doc, [[(0, 2), (4, 5)]])
    DocBin(docs=decisions).to_disk(tmp_path / "decisions.spacy")
    inputs = paths["paths.train"], tmp_path, tmp_path / "labelled.spacy", tmp_path / "mixed"
    mix_corpora.main(*inputs, decisions=tmp_path / "decisions.spacy")

    runs = {path.stem: mix_corpora.read(path, nlp.vocab) for path in inputs[-1].iterdir()}
    assert sorted(runs) == ["first", "last-a", "last-b"]
    seen = Counter(doc.text for docs in runs.values() for doc in docs)
    assert [seen[doc.text] for doc in decisions] == [1] * 10
    own = mix_corpora.read(paths["paths.train"], nlp.vocab)
    for stage in ("first", "last-a"):
        assert all(texts(doc) in map(texts, runs[stage]) for doc in own)
    assert len(runs["last-b"]) >= len(own)
