import io
import json

import pytest
import spacy
import udapi
from conftest import ROOT, acncr, marked, texts
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import Validator

from spacy_acncr.formats import Format, read_docs, write_docs
from spacy_acncr.formats.records import FormatError, Record, fail
from spacy_acncr.formats.streams import write_chunks
from spacy_acncr.text.clusters import drop_crossing, read_clusters

VOCAB = spacy.blank("en").vocab
SAMPLE = ROOT / "assets" / "sample.conllu"


def read(path, form, report=fail):
    return list(read_docs(path, form, VOCAB, report))


@st.composite
def records(draw):
    vocabulary = ["a", "Éa", "#", "_", "-", "(", "1)", "|", "🎉", '"', "#end"]
    words = draw(st.lists(st.sampled_from(vocabulary), min_size=1, max_size=12))
    size = len(words)
    span = (
        st.lists(st.integers(0, size), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    )
    clusters = draw(st.lists(st.lists(span, min_size=1, max_size=4), max_size=4))
    return Record(
        draw(st.sampled_from(["", "a b", "x (1); part 2"])),
        words,
        draw(st.lists(st.booleans(), min_size=size, max_size=size)),
        draw(st.lists(st.integers(0, size))),
        [draw(st.sampled_from(["", "Ann"]))] * size,
        [drop_crossing(cluster) for cluster in clusters],
    )


@given(st.lists(records(), max_size=3), st.permutations(list(Format)))
def test_no_cluster_is_lost_on_a_round_trip(tmp_path_factory, originals, forms):
    def content(doc):
        speakers = [(s.start, s.end, s.label_) for s in doc.spans.get("speakers", [])]
        return [token.text for token in doc], sorted(read_clusters(doc)), speakers

    path = tmp_path_factory.getbasetemp() / "round-trip"
    docs = [record.to_doc(VOCAB) for record in originals]
    expected = list(map(content, docs))
    for form in forms:
        write_chunks(write_docs(docs, form), path)
        docs = read(path, form)
        assert list(map(content, docs)) == expected


def test_udapi_reads_our_conllu(tmp_path):
    docs = read(SAMPLE, Format.CONLLU)
    write_chunks(write_docs(docs, Format.CONLLU), tmp_path / "out.conllu")
    entities = udapi.Document(str(tmp_path / "out.conllu")).coref_entities
    found = [sorted(" ".join(w.form for w in m.words) for m in e.mentions) for e in entities]
    assert sorted(found) == sorted(sorted(cluster) for doc in docs for cluster in texts(doc))


@settings(max_examples=20)
@given(st.lists(records(), min_size=1, max_size=3))
def test_uds_validator_passes_our_conllu(tmp_path_factory, originals):
    path = tmp_path_factory.getbasetemp() / "valid.conllu"
    for number, record in enumerate(originals):
        record.id, seen = f"folder/a b{number}.txt", set()
        record.clusters = [
            [m for m in c if not (m in seen or seen.add(m))] for c in record.clusters
        ]
    write_chunks(write_docs([record.to_doc(VOCAB) for record in originals], Format.CONLLU), path)
    report = io.StringIO()
    state = Validator(lang="ud", level=2, check_coref=True, output=report).validate_files(
        [str(path)]
    )
    assert state.passed(), report.getvalue()
    assert len(udapi.Document(str(path)).bundles) == path.read_text("utf-8").count("# sent_id")


def test_mentions_of_one_cluster_that_share_an_edge_word(tmp_path):
    doc = Record("a", list("abc"), speakers=[""] * 3, clusters=[[(0, 2), (1, 3)]]).to_doc(VOCAB)
    with pytest.raises(ValueError, match="cross at word 2"):
        list(write_docs([doc], Format.CONLL))
    write_chunks(write_docs([doc], Format.CONLLU), tmp_path / "a")
    assert read_clusters(read(tmp_path / "a", Format.CONLLU)[0]) == [[(0, 2), (1, 3)]]


def conllu(*rows):
    return "".join(f"{n}\t{word}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for n, word, misc in rows)


def test_multiword_tokens_empty_nodes_and_discontinuous_mentions(tmp_path):
    rows = [
        ("1-2", "Ann's", "_"),
        ("1", "Ann", "Entity=(e2-animal(e1-person-1"),
        ("2", "'s", "Entity=e1)"),
        ("3", "cat", "Entity=e2)|SpaceAfter=No"),
        ("3.1", "it", "Entity=(e2-animal)"),
        ("4", ",", "_"),
        ("5", "she", "Entity=(e1[1/2]-person)"),
        ("6", "too", "Entity=(e1[2/2]-person)"),
    ]
    (tmp_path / "a").write_text("# speaker = Bo\n" + conllu(*rows))
    (doc,) = read(tmp_path / "a", Format.CONLLU)
    assert doc.text == "Ann's cat, she too "
    assert texts(doc) == [["Ann's cat"], ["Ann's", "she"]]
    assert doc.spans["speakers"][0].label_ == "Bo"


def conll(*cells):
    rows = "".join(f"d 0 {i} w{i} {cell}\n" for i, cell in enumerate(cells))
    return f"#begin document (d); part 000\n{rows}#end document\n"


@pytest.mark.parametrize(
    ("form", "content", "message"),
    [
        (Format.CONLL, conll("(1)", "(2", "-"), r"bad:3: the bracket \(2 is never closed"),
        (Format.CONLL, conll("-", "-", "2)"), r"bad:4: the bracket 2\) was never opened"),
        (Format.CONLL, conll("((1"), "bad:2: malformed brackets"),
        (Format.CONLL, conll("-")[:-14], "bad:2: the file ends before"),
        (Format.CONLL, "some prose\n", "bad:1: expected '#begin document'"),
        (Format.CONLLU, conllu((1, "a", "_"), (2, "b", "Entity=(7")), r"bad:2: the bracket \(7"),
        (Format.CONLLU, conllu((1, "a", "Entity=7")), "bad:1: malformed brackets"),
        (Format.CONLLU, "1 a _ _\n", "bad:1: expected a word's number"),
        (
            Format.JSONLINES,
            '\n{"tokens": ["a"], "clusters": [[[0, 1]]]}',
            "bad:2: the mention at 0",
        ),
        (Format.JSONLINES, '{"tokens": "a", "clusters": []}', 'bad:1: "tokens" should be'),
        (Format.JSONLINES, '{"tokens": ["a"]}', 'bad:1: the record has no "clusters"'),
        (Format.DOCBIN, "text", "bad: not a DocBin"),
    ],
)
def test_a_fault_is_reported_with_its_place(tmp_path, form, content, message):
    (tmp_path / "bad").write_text(content)
    with pytest.raises(FormatError, match=message):
        read(tmp_path / "bad", form)


def test_reading_goes_on_after_a_reported_fault(tmp_path):
    (tmp_path / "a").write_text(conll("(1)", "(2", "(1)") + conll("(3)"))
    faults = []
    docs = read(tmp_path / "a", Format.CONLL, faults.append)
    assert (list(map(texts, docs)), len(faults)) == ([[["w0", "w2"]], [["w0"]]], 1)


def test_fastcorefs_character_offsets_may_split_a_token(tmp_path):
    record = {"text": "Anna/Bo  said she left", "clusters": [[[0, 3], [14, 17]]]}
    (tmp_path / "a").write_text(json.dumps(record))
    (doc,) = read(tmp_path / "a", Format.JSONLINES)
    assert (doc.text, texts(doc)) == (record["text"], [["Ann", "she"]])


@pytest.mark.parametrize("form", [Format.CONLL, Format.CONLLU, Format.JSONLINES])
def test_a_bom_crlf_and_blank_lines_change_nothing(tmp_path, form):
    docs = read(SAMPLE, Format.CONLLU)
    content = "\ufeff" + "".join(write_docs(docs, form)).replace("\n", "\r\n") + "\r\n \r\n"
    (tmp_path / "a").write_bytes(content.encode())
    assert list(map(read_clusters, read(tmp_path / "a", form))) == list(map(read_clusters, docs))


def test_the_public_corpora(data):
    path = data / "winobias" / "dev_type1_anti_stereotype.v4_auto_conll"
    winobias = read(path, Format.CONLL)
    assert len(winobias) == 396
    assert all(read_clusters(doc) for doc in winobias)
    path = data / "litbank" / "coref" / "conll" / "1342_pride_and_prejudice_brat.conll"
    (litbank,) = read(path, Format.CONLL)
    mentions = sum(map(len, read_clusters(litbank)))
    assert mentions == sum(line.split("\t")[-1].count("(") for line in path.open() if "\t" in line)


def test_the_three_columns_that_ontogum_publishes(tmp_path):
    rows = "0\tNew York\t(1)\n1\tgrew\t_\n2\tits\t(2(1)\n3\t7\t2)\n"
    (tmp_path / "a").write_text(f"# begin document \n{rows}# end document\n")
    (doc,) = read(tmp_path / "a", Format.CONLL)
    assert texts(doc) == [["New York", "its"], ["its 7"]]


def test_the_fields_of_an_entity_are_in_the_files_order(tmp_path):
    rows = [(1, "Ida", "Entity=(person-1"), (2, "Moss", "Entity=person-1)")]
    rows += [(3, "Bo", "Entity=(person-2)"), (4, "her", "Entity=(person-1)")]
    later = "\n# newdoc id = b\n" + conllu(*rows)
    (tmp_path / "a").write_text("# global.Entity = entity-GRP\n" + conllu(*rows) + later)
    docs = read(tmp_path / "a", Format.CONLLU)
    assert list(map(texts, docs)) == [[["Ida Moss", "her"], ["Bo"]]] * 2


def heads(docs, path):
    write_chunks(write_docs(docs, Format.CONLLU), path)
    entities = udapi.Document(str(path)).coref_entities
    return [[mention.head.form for mention in entity.mentions] for entity in entities]


def test_conllu_has_syntactic_heads_and_ids_that_are_unique_in_the_file(tmp_path, parser):
    docs = [marked(parser, "[The old owner of the mill]1 sold [his]1 land.")] * 2
    assert heads(docs, tmp_path / "a.conllu") == [["owner", "his"]] * 2


@pytest.mark.parametrize(
    ("named", "tree", "head"), [("-1", "_", "a"), ("-3", "_", "c"), ("", "2", "b")]
)
def test_the_heads_that_we_read_are_kept(tmp_path, named, tree, head):
    rows = [
        (1, "a", tree, f"Entity=(e1-{named}"),
        (2, "b", tree.replace("2", "0"), "_"),
        (3, "c", tree, "Entity=e1)"),
    ]
    lines = "".join(
        f"{n}\t{word}\t_\t_\t_\t_\t{above}\t_\t_\t{misc}\n" for n, word, above, misc in rows
    )
    (tmp_path / "a").write_text("# global.Entity = eid-etype-head\n" + lines)
    write_chunks(write_docs(read(tmp_path / "a", Format.CONLLU), Format.DOCBIN), tmp_path / "b")
    assert heads(read(tmp_path / "b", Format.DOCBIN), tmp_path / "c.conllu") == [[head]]


def test_wordpieces_are_joined(tmp_path):
    record = {
        "sentences": [["[CLS]", "Il", "##se", "ran", ".", "[SEP]"], ["[CLS]", "She", "[SEP]"]],
        "speakers": [["[SPL]", *"AAAA", "[SPL]"], ["[SPL]", "B", "[SPL]"]],
        "subtoken_map": [0, 0, 0, 1, 2, 2, 2, 3, 3],
        "sentence_map": [0, 0, 0, 0, 0, 0, 1, 1, 1],
        "clusters": [[[1, 2], [7, 7]]],
    }
    (tmp_path / "a").write_text(json.dumps(record))
    (doc,) = read(tmp_path / "a", Format.JSONLINES)
    assert [sentence.text for sentence in doc.sents] == ["Ilse ran .", "She"]
    assert [turn.label_ for turn in doc.spans["speakers"]] == ["A", "B"]
    assert texts(doc) == [["Ilse", "She"]]


def test_conll_parts_pair_with_e2e_corefs_keys(tmp_path):
    parts = [conll("(1)", "(1)"), conll("(1)", "-", "(1)").replace("000", "001")]
    (tmp_path / "a.conll").write_text("".join(parts))
    records = [
        {
            "doc_key": f"d_{n}",
            "tokens": ["w0", "w1", "w2"][: n + 2],
            "clusters": [[[0, 0], [n + 1] * 2]],
        }
        for n in (1, 0)
    ]
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, records)))
    for pair in (("a.conll", "b.jsonl"), ("b.jsonl", "a.conll")):
        result = acncr("score", *(tmp_path / name for name in pair), "--json")
        assert json.loads(result.stdout)["CoNLL"]["f"] == 1


def test_the_first_part_of_a_discontinuous_mention_yields_to_a_whole_one(tmp_path):
    marks = ["(e1[1/2])(e2)", "(e2)", "(e1[2/2])"]
    rows = (f"{i}\tw\t" + "_\t" * 7 + f"Entity={mark}\n" for i, mark in enumerate(marks, 1))
    (tmp_path / "a").write_text("".join(rows))
    assert read_clusters(read(tmp_path / "a", Format.CONLLU)[0]) == [[(0, 1), (1, 2)]]


def test_the_words_of_a_contraction_are_joined_only_if_they_spell_it(tmp_path):
    rows = ["1-2 del", "1 de", "2 el", "3-4 don't", "3 do", "4 n't"]
    (tmp_path / "a").write_text("".join("\t".join([*row.split(), *"_" * 8]) + "\n" for row in rows))
    assert read(tmp_path / "a", Format.CONLLU)[0].text == "de el don't "
