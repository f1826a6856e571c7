import gc
import pickle
import weakref
from html.parser import HTMLParser

import spacy
from conftest import marked
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span

from spacy_acncr import make_conversation
from spacy_acncr.doc.clusters import write_clusters
from spacy_acncr.doc.markup import read_markup
from spacy_acncr.views import html as drawing
from spacy_acncr.views import prose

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
    monkeypatch.setattr(prose, "read_markup", lambda text: read.append(text) or read_markup(text))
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
