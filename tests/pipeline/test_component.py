"""What both components promise of their output, on ordinary and awkward text."""

import pickle
import subprocess
import sys
import textwrap
import warnings
from itertools import combinations
from unicodedata import normalize

import pytest
import spacy
from conftest import STORY, texts
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_acncr import Coref, make_conversation
from spacy_acncr.batch.jobs import Job
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.text.reading import read_text


def assert_well_formed(doc):
    clusters = read_clusters(doc)
    mentions = [mention for cluster in clusters for mention in cluster]
    assert len(mentions) == len(set(mentions)) == len(doc.spans["coref_mentions"])
    assert not any(a < c < b < d for (a, b), (c, d) in combinations(sorted(mentions), 2))
    assert not any(doc[a].is_space or doc[b - 1].is_space for a, b in mentions)
    assert [c[0][0] for c in clusters] == sorted(c[0][0] for c in clusters)
    for number, cluster in enumerate(clusters, 1):
        group = doc.spans[f"coref_clusters_{number}"]
        assert len(cluster) > 1
        assert {span.label_ for span in group} == {str(number)}
        assert len(group.attrs["scores"]) == len(cluster)
        assert all(0 <= score <= 1 for score in group.attrs["scores"])


@pytest.fixture(scope="module")
def command():
    return Job(component="acncr_adaptive").process


def test_the_first_example(either):
    doc = either("Maria bought a bicycle. She rides it to her office.")
    assert texts(doc) == [["Maria", "She", "her"], ["a bicycle", "it"]]
    assert [span.text for span in doc.spans["coref_mentions"]] == [
        "Maria", "a bicycle", "She", "it", "her",
    ]  # fmt: skip
    assert_well_formed(doc)


def test_empty_and_tiny_docs_alone_and_in_a_batch(either):
    tiny = ["", " ", "\n\n", "\t \r\n", "It", "."]
    docs = [*map(either, tiny), *either.pipe(tiny), *either.pipe(["", ""])]
    for doc in docs:
        assert list(doc.spans["coref_mentions"]) == []
        assert doc._.coref.clusters == []
        assert doc._.coref.resolve() == doc.text
    assert texts(list(either.pipe(["", STORY, " "]))[1]) == texts(either(STORY))


def test_a_batch_changes_nothing(either):
    batch = [STORY, "Tom lost his keys.", "The dogs barked until they slept."]
    for text, doc in zip(batch, either.pipe(batch), strict=True):
        alone = either(text)
        assert texts(doc) == texts(alone)
        assert [c.scores for c in doc._.coref.clusters] == [
            c.scores for c in alone._.coref.clusters
        ]


def test_a_mention_as_the_last_token(either):
    assert texts(either("Tom waved, so the girls greeted him")) == [["Tom", "him"]]


@pytest.mark.parametrize(
    "layout",
    [
        textwrap.fill(STORY, 24),
        textwrap.fill(STORY, 31).replace("\n", "\r\n") + "\r\n",
        STORY.replace(" ", "  "),
        "\n\n\t" + STORY.replace(" ", "\u00a0") + " ",
    ],
    ids=["wrapped", "crlf", "double spaces", "no-break spaces"],
)
@pytest.mark.parametrize("pipeline", ["nlp", "fast", "after_parser", "command"])
def test_layout_changes_no_cluster_and_no_score(pipeline, layout, request):
    resolve = request.getfixturevalue(pipeline)
    doc, clean = resolve(layout), resolve(STORY)
    assert texts(doc) == texts(clean) != []
    assert [c.scores for c in doc._.coref.clusters] == [c.scores for c in clean._.coref.clusters]


def test_layout_changes_no_tag_of_a_contraction(parser):
    text = "I don't think she's gonna win it, y'all."
    wrapped = read_text(parser.make_doc(text.replace(" win", "\nwin")), parser).doc
    assert [(t.tag_, t.head.i) for t in wrapped] == [(t.tag_, t.head.i) for t in parser(text)]


def test_decomposed_accents_change_no_score(either):
    text = "Zoë met René today. He lost her keys."
    docs = [either(normalize(form, text)) for form in ("NFC", "NFD")]
    composed, decomposed = ([c.scores for c in doc._.coref.clusters] for doc in docs)
    assert composed == decomposed != []


def test_a_heading_is_not_joined_to_the_next_mention(either):
    assert texts(either("Chapter One\n\nMaria lost her keys.")) == [["Maria", "her"]]


def test_emoji_shift_no_offset(either):
    text = "Look 👩‍👩‍👧 🎉! Maria bought a bicycle. She rides it."
    doc = either(text)
    mentions = doc.spans["coref_mentions"]
    assert [text[m.start_char : m.end_char] for m in mentions] == [
        "Maria",
        "a bicycle",
        "She",
        "it",
    ]


IDS = " ".join(f"https://example.org/{i * 7919:x}?id=Zq{i}x{'9f' * 30}" for i in range(40))


@pytest.mark.parametrize(
    "noise", [IDS + " .", "The list has " + "red, green and blue, " * 120 + "in stock."]
)
def test_text_that_overflows_a_window(nlp, noise):
    doc = nlp(f"Tom lost his keys. {noise} Maria bought a bicycle. She rides it.")
    assert ["Tom", "his"] in texts(doc)
    assert ["Maria", "She"] in texts(doc)
    assert_well_formed(doc)


PIECES = [*STORY.split(), "\n", "\r\n\r\n", "  ", "🎉", '"', "(", ")", "<s>", "\u200b", "x" * 90]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_output_is_well_formed_for_any_text(fast, adaptive, pieces):
    for pipeline in (fast, adaptive):
        assert_well_formed(pipeline(" ".join(pieces)))


@given(st.lists(st.sampled_from([*PIECES, "a1b2c3" * 9, "."]), min_size=1, max_size=900))
def test_windows_cover_every_word_within_the_budget(nlp, pieces):
    network = nlp.get_pipe("acncr").load().network
    text = read_text(nlp.make_doc("So " + " ".join(pieces * 9)))
    windows = network.encoder.windows(text)
    assert [i for w in windows for i in range(*w.bounds)] == list(range(len(text)))
    for window in windows:
        assert len(window.ids) <= network.settings.window
        assert (window.pieces[:, 0] < window.pieces[:, 1]).all()
        assert window.pieces.min() >= 1 and window.pieces.max() < len(window.ids)


def test_a_name_finds_its_cluster_beyond_the_window_of_mentions(either):
    filler = " ".join(f"On day {i} the price of wheat rose in one town." for i in range(80))
    doc = either(f"Ingrid Solberg lost her map. {filler} Then Ingrid Solberg came home.")
    assert texts(doc)[0] == ["Ingrid Solberg", "her", "Ingrid Solberg"]


def test_running_again_replaces_the_output(either):
    doc = either(STORY)
    expected = texts(doc)
    doc.spans["coref_clusters_99"] = [doc[0:1], doc[1:2]]
    doc.spans["mine"] = [doc[2:3]]
    doc = either.pipeline[-1][1](doc)
    assert texts(doc) == expected
    assert len(doc.spans["mine"]) == 1


@pytest.mark.parametrize(
    "round_trip",
    [
        lambda doc: next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab)),
        lambda doc: Doc(spacy.blank("en").vocab).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
    ],
    ids=["docbin", "bytes", "pickle"],
)
def test_docs_keep_their_clusters_when_stored(nlp, round_trip):
    doc = nlp(STORY)
    resolved = doc._.coref.resolve()
    loaded = round_trip(doc)
    assert texts(loaded) == texts(doc)
    assert loaded._.coref.resolve() == resolved
    assert loaded._.coref.clusters[0].scores == doc._.coref.clusters[0].scores
    assert loaded.spans["coref_mentions"][0].label_ == "1"


def test_without_any_syntax_it_works_and_warns_once():
    nlp = spacy.blank("en")
    nlp.add_pipe("coref", config={"spans_prefix": "mine", "pretrained": "en-fast", "syntax": "doc"})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        docs = [nlp("Maria bought a bicycle. She rides it.") for _ in range(2)]
    assert sum("without a dependency parse" in str(w.message) for w in caught) == 1
    assert texts(docs[1], "mine") == [["Maria", "She"], ["a bicycle", "it"]]
    assert docs[1]._.coref.clusters == []
    assert Coref(docs[1], prefix="mine").resolve().endswith("Maria rides the bicycle.")


def test_the_adaptive_resolver_needs_a_parse_and_uses_a_given_one(parser):
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("acncr_adaptive", config={"mode": "sieves"})
    with pytest.raises(ValueError, match="needs tags and a dependency parse"):
        nlp("Tom lost his keys.")
    assert texts(pipe(parser("Tom  lost his\nkeys."))) == [["Tom", "his"]]


@pytest.mark.parametrize(
    "config",
    [
        {"threshold": 2.0},
        {"linker": "magic"},
        {"spans_prefix": ""},
        {"precision": "int4"},
        {"syntax": "x"},
    ],
)
def test_bad_settings_are_refused_at_once(config):
    with pytest.raises(ValueError, match=next(iter(config))):
        spacy.blank("en").add_pipe("acncr", config=config)


def test_a_higher_threshold_gives_fewer_links(either, monkeypatch):
    counts = []
    for threshold in (0.01, 0.5, 1.0):
        monkeypatch.setattr(either.pipeline[-1][1], "threshold", threshold)
        counts.append(sum(len(cluster) - 1 for cluster in texts(either(STORY))))
    assert counts[0] >= counts[1] > counts[2] == 0


def test_singletons(either, monkeypatch):
    monkeypatch.setattr(either.pipeline[-1][1], "singletons", True)
    assert texts(either("Tom lost his keys.")) == [["Tom", "his"], ["his keys"]]


def test_given_mentions_are_only_linked(either, monkeypatch):
    monkeypatch.setattr(either.pipeline[-1][1], "mentions_key", "given")
    doc = either.make_doc("Maria bought a  bicycle. She rides it to her office.")
    with pytest.raises(ValueError, match=r"doc.spans\['given'\]"):
        either(doc)
    doc.spans["given"] = [doc[10:11], doc[0:1], doc[0:1], doc[3:4], doc[2:5], doc[8:9]]
    assert texts(either(doc)) == [["Maria", "her"], ["a bicycle", "it"]]
    doc.spans["given"] = []
    assert texts(either(doc)) == []


@pytest.mark.parametrize("labels", [("Ada", "Ben"), (2, 1), ("you", "<b>")])
def test_speakers_decide_who_i_and_you_are(either, labels):
    lines = ["I sent you my report.", "I read your report on my way home."]

    def cluster_of_first_word(speakers):
        doc = either(make_conversation(either, zip(speakers, lines, strict=True)))
        return [mention.text for mention in doc[0]._.coref_cluster]

    assert cluster_of_first_word(labels) == ["I", "my", "your"]
    assert cluster_of_first_word(labels[:1] * 2) == ["I", "my", "I", "my"]


def test_explain(nlp):
    explain = nlp.get_pipe("acncr").explain
    doc = nlp("Maria bought a bicycle. She rides it. The court lost its authority over a case.")
    as_object, possessive, person = explain(doc[7:8]), explain(doc[12:13]), explain(doc[5:6])
    assert [c[0].span.text for c in (as_object, possessive, person)] == [
        "a bicycle",
        "The court",
        "Maria",
    ]
    assert (as_object[0].salience, as_object[0].compatibility) == (1.0, None)
    assert (possessive[0].salience, possessive[0].compatibility) == (1.0, 1.0)
    assert (person[0].salience, person[0].compatibility) == (None, None)
    assert [c.score for c in possessive] == sorted((c.score for c in possessive), reverse=True)
    assert explain(doc[0:1]) == []


def test_two_processes_after_the_parent_ran_and_nothing_printed(tmp_path):
    script = tmp_path / "program.py"
    script.write_text(
        textwrap.dedent(f"""
            import spacy, torch
            if __name__ == "__main__":
                torch.set_num_threads(2)
                nlp = spacy.blank("en")
                nlp.add_pipe("acncr", config={{"pretrained": "en-fast"}})
                expected = str(nlp({STORY!r})._.coref)
                docs = nlp.pipe([{STORY!r}] * 4, n_process=2, batch_size=1)
                assert [str(doc._.coref) for doc in docs] == [expected] * 4
        """)
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
