import gc
import math
import pickle
import subprocess
import sys
import weakref
from html.parser import HTMLParser

import pytest
import spacy
from conftest import ROOT, marked
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_acncr import make_conversation
from spacy_acncr.text import reading
from spacy_acncr.text.clusters import write_clusters
from spacy_acncr.text.markup import read_markup
from spacy_acncr.views import html as drawing

BLANK = spacy.blank("en")


def test_tokens_and_spans_know_their_cluster(parser):
    doc = marked(parser, "[Paul]1 met [[his]1 sister, a nurse]2. [She]2 waved.")
    paul, sister = doc._.coref.clusters
    assert [token._.coref_cluster for token in doc[:4]] == [paul, None, paul, sister]
    assert (doc[2:7]._.coref_cluster, doc[2:4]._.coref_cluster) == (sister, None)
    assert (paul.main, sister.main.text) == (paul.mentions[0], "his sister")


def test_the_views_follow_clusters_that_a_user_writes():
    doc = BLANK("He " * 900)
    for size in (2, 800, 801):
        doc.spans["coref_clusters_7"] = [doc[i : i + 1] for i in range(size)]
        assert doc[size - 1]._.coref_cluster.number == 7
        assert doc[size]._.coref_cluster is None
    doc.spans["coref_clusters_7"].append(doc[850:851])
    assert len(doc[850]._.coref_cluster) == 802
    assert doc._.coref.clusters[0].main.start == 0
    reference = weakref.ref(doc)
    del doc
    gc.collect()
    assert reference() is None


def test_a_pass_over_a_long_doc_reads_its_markup_once(monkeypatch):
    doc, read = BLANK("Ana saw her . " * 200), []
    write_clusters(doc, [[(i, i + 1), (i + 2, i + 3)] for i in range(0, 800, 4)])
    monkeypatch.setattr(reading, "read_markup", lambda text: read.append(text) or read_markup(text))
    clusters = [cluster for token in doc if (cluster := token._.coref_cluster)]
    assert {(cluster.main.text, cluster.name) for cluster in clusters} == {("Ana", "Ana")}
    assert len(read) == 1
    for other in (doc.copy(), pickle.loads(pickle.dumps(doc))):
        assert other[2]._.coref_cluster.main.doc is other


def test_the_main_mention_keeps_a_users_ids():
    doc = BLANK("He lost his hat")
    first = Span(doc, 0, 1, "person", kb_id="Q42", span_id="e1")
    doc.spans["coref_clusters_1"] = [first, doc[2:3]]
    main = doc[2]._.coref_cluster.main
    assert (main.text, main.label_, main.kb_id_, main.id_) == ("He", "person", "Q42", "e1")


def test_make_conversation():
    doc = make_conversation(BLANK, [("A", " Hi there. "), ("B", ""), (7, "Hello\nagain")])
    turns = [(span.label_, span.text) for span in doc.spans["speakers"]]
    assert turns == [("A", "Hi there."), ("7", "Hello\nagain")]


class Page(HTMLParser):
    """The tags of a page, and each character of its text with the mentions around it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.characters, self.open = set(), [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "div":
            self.open = []
        elif self.open is not None:
            self.open.append(int(dict(attrs)["data-n"]))

    def handle_endtag(self, tag):
        if tag == "div":
            assert self.open == []
            self.open = None
        elif self.open is not None:
            self.open.pop()

    def handle_data(self, data):
        if self.open is not None:
            self.characters += [(character, set(self.open)) for character in data]


def test_text_stays_text_in_html():
    doc = marked(BLANK, '[<script>alert("x")</script> Inc]1 &amp; [its]1 <img src=x>\n\nfans')
    for html in (doc._.coref.to_html(), doc._.coref._repr_html_()):
        page = Page(html)
        assert not page.tags & {"script", "img", "link"}
        assert "".join(character for character, _ in page.characters) == doc.text


SPANS = st.lists(st.tuples(st.integers(0, 19), st.integers(1, 8)), max_size=4)


@given(st.text("a<&>\"' \né", min_size=20, max_size=20), st.lists(SPANS, max_size=4))
def test_every_character_is_inside_exactly_its_mentions(text, clusters):
    entities = [
        drawing.Highlight(number, "x", [(start, min(20, start + size)) for start, size in spans])
        for number, spans in enumerate(clusters, 1)
    ]
    assert Page(drawing.section(text, entities)).characters == [
        (character, {e.number for e in entities if any(a <= i < b for a, b in e.mentions)})
        for i, character in enumerate(text)
    ]


def test_the_getters_follow_changes_to_a_doc_with_many_clusters():
    doc = spacy.blank("en")("Ann lost her key " * 1000)
    write_clusters(doc, [[(i, i + 1), (i + 2, i + 3)] for i in range(0, len(doc), 4)])
    numbers = [cluster.number for token in doc if (cluster := token._.coref_cluster)]
    assert numbers == [n for n in range(1, 1001) for _ in range(2)]
    assert doc[6]._.coref_cluster.main == doc._.coref.clusters[1].main
    assert doc[7]._.coref_cluster is None
    doc.spans["coref_clusters_1"].append(doc[7:8])
    assert doc[7]._.coref_cluster.number == 1
    write_clusters(doc, [[(i + 1, i + 2), (i + 3, i + 4)] for i in range(0, len(doc), 4)])
    assert doc[8]._.coref_cluster is None


def test_the_getters_follow_every_edit_of_a_long_doc():
    doc = BLANK("Ann lost her key " * 1000)
    write_clusters(doc, [[(i, i + 1), (i + 2, i + 3)] for i in range(0, len(doc), 4)])
    assert doc[2]._.coref_cluster.label == "PERSON"
    doc.spans["coref_clusters_2"].append(doc[3:4])
    assert doc[3]._.coref_cluster.number == 2
    doc.spans["coref_clusters_9"][1] = doc[5:6]
    assert (doc[5]._.coref_cluster.number, doc[34]._.coref_cluster) == (9, None)
    doc.ents = [Span(doc, 0, 1, "ROBOT", kb_id="Q1"), Span(doc, 8, 9, "SHIP")]
    assert [doc[i]._.coref_cluster.label for i in (2, 10)] == ["ROBOT", "SHIP"]
    assert doc[2]._.coref_cluster.kb_id == "Q1"


def doubtful():
    doc = BLANK("Ana left, so she rang her aunt.")
    scores = {(0, 1): 1.0, (4, 5): 0.5, (6, 7): 0.25}
    write_clusters(doc, [scores], scores=scores)
    return doc


def through_json(doc):
    return Doc(BLANK.vocab).from_json(doc.to_json())


def test_confidences_survive_json_and_joining():
    assert through_json(doubtful())._.coref.clusters[0].scores == [1, 0.5, 0.25]
    joined = Doc.from_docs([doubtful(), doubtful()])
    assert [cluster.scores for cluster in joined._.coref.clusters] == [[1, 0.5, 0.25]] * 2
    assert joined._.coref.resolve(min_confidence=0.9) == joined.text


@pytest.mark.parametrize(
    ("starts", "scores"),
    [([0, 6], [1, 0.25]), ([0, 4, 6, 7], [1, 0.5, 0.25, 1]), ([0, 6, 7], [1, 0.25, 1])],
)
@pytest.mark.parametrize("attrs", [False, True])
def test_confidences_survive_an_edit_and_a_users_own_link_is_sure(starts, scores, attrs):
    doc = doubtful()
    before = doc.spans["coref_clusters_1"].attrs
    doc.spans["coref_clusters_1"] = [doc[i : i + 1] for i in starts]
    doc.spans["coref_clusters_1"].attrs = before if attrs else {}
    assert doc._.coref.clusters[0].scores == scores


@pytest.mark.parametrize("lose", [through_json, lambda doc: Doc.from_docs([BLANK("So"), doc])])
def test_a_lost_confidence_is_unknown_and_passes_no_bar(lose):
    doc = doubtful()
    del doc.spans["coref_scores"]  # as version 0.1 stored it
    assert doc._.coref.clusters[0].scores == [1, 0.5, 0.25]
    coref = lose(doc)._.coref
    assert list(map(math.isnan, coref.clusters[0].scores)) == [False, True, True]
    assert (len(coref.edits()), coref.edits(min_confidence=0.01)) == (2, [])


def test_a_bare_vocab_names_the_cure():
    doc = Doc(Vocab()).from_bytes(doubtful().to_bytes())
    with pytest.raises(ValueError, match=r"bare Vocab.*spacy.blank"):
        doc._.coref.resolve()


@pytest.mark.parametrize(
    ("pipeline", "weights"),
    [
        ("blank:en", "-"),
        ("blank:en", "en-fast"),
        ("en_core_web_sm", "-"),
        ("en_core_web_sm", "en-fast"),
        ("en_core_web_sm", "en-adaptive"),
    ],
)
def test_no_view_fails_on_generated_text(pipeline, weights):
    command = [sys.executable, ROOT / "tests" / "every_view.py", pipeline, weights, "0", "200"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout.splitlines()[-1:], done.stderr)
