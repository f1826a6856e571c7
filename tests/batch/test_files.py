"""The files of `acncr resolve`: nothing is lost, and nothing is misread."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path
from unicodedata import normalize

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from conftest import acncr
from hypothesis import assume, given
from hypothesis import strategies as st

from spacy_acncr.batch import shards
from spacy_acncr.batch.jobs import Job, _mend_tokenizer
from spacy_acncr.batch.texts import read_rows
from spacy_acncr.cli.common import expand
from spacy_acncr.formats.json_objects import objects
from spacy_acncr.formats.records import fail
from spacy_acncr.formats.streams import write_chunks, zstd
from spacy_acncr.formats.tables import Sheet, read_table
from spacy_acncr.lang.en.lm import LanguageModel
from spacy_acncr.text.reading import read_text

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")
TEXT, RESOLVED = "Tom lost his keys.", "Tom lost Tom's keys."
RECORD = json.dumps({"text": TEXT, "clusters": []}) + "\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "resolve d/a.jsonl -o ./d/../d/a.jsonl",
        "resolve d/a.jsonl -o soft.jsonl",
        "resolve hard.jsonl -o d/a.jsonl",
        "resolve d -o d/a.jsonl",
        "resolve d --ray -o d/a.jsonl",
        "resolve d/a.jsonl --ray -o d",
        "convert d soft.jsonl",
        "convert d hard.jsonl --to conll",
        "build-lm d/a.jsonl -o soft.jsonl",
        "build-lm d/a.jsonl -o lm --words hard.jsonl",
    ],
)
def test_an_output_that_is_an_input_is_refused(arguments):
    Path("d").mkdir()
    Path("d/a.jsonl").write_text(RECORD)
    os.symlink("d/a.jsonl", "soft.jsonl")
    os.link("d/a.jsonl", "hard.jsonl")
    result = acncr(*arguments.split())
    assert result.exit_code == 2 and "an input" in result.stderr
    assert Path("d/a.jsonl").read_text() == RECORD


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_a_parent_that_is_killed_or_interrupted(stop):
    code = (
        "import signal, time; from spacy_acncr.batch.workers import mapping\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with mapping(time.sleep, 2) as each:\n"
        "    for _ in each([0, 6000, 6000]): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.send_signal(stop)
        assert children and parent.communicate(timeout=200)[0] == b""  # they hold the pipe


@pytest.mark.parametrize(
    ("name", "preamble", "delimiter"),
    [
        ("a.csv", "", ","),
        ("a.CSV", "\ufeff", ";"),
        ("a.csv", "sep=|\r\n", "|"),
        ("a.tsv", "", "\t"),
    ],
)
def test_a_table_keeps_every_row_and_column(name, preamble, delimiter):
    rows = [["n", "Body", "", "n"], ["007", TEXT, "=1+1", 'a,"b"\r\nc'], [""] * 4]
    rows += [["8", "He left.", "", ""], ["9", "=cmd()", "", ""]]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    Path(name).write_bytes((preamble + file.getvalue()).encode())
    output = acncr("resolve", name, "--field", "body").stdout_bytes.decode()
    assert output.startswith(preamble)
    added = ["resolved", RESOLVED, "", "He left.", "'=cmd()"]
    found = csv.reader(io.StringIO(output[len(preamble) :], newline=""), delimiter=delimiter)
    assert list(found) == [[*row, cell] for row, cell in zip(rows, added, strict=True)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "id,body\n1,a\n",
            'a.csv:1: the first row should name one column "text", and has: id, body',
        ),
        ('text\na\n"b\nc\n', "a.csv:3: a cell's quotes do not pair"),
        ("text\na,b\n", "a.csv:2: the row has 2 cells for 1 columns"),
        ("text,resolved\na,b\n", 'the column "resolved" would be overwritten'),
    ],
)
def test_a_bad_table_names_the_place(content, message):
    Path("a.csv").write_text(content)
    result = acncr("resolve", "a.csv", "-o", "b.csv")
    assert result.exit_code == 1 and message in result.stderr and not Path("b.csv").exists()


def table_of(text, *, tabs):
    return read_table(lambda: io.StringIO(text, newline=""), "a", "text", tabs=tabs)


@pytest.mark.parametrize(
    "cells",
    [
        ['"Go," he said.'],
        ['"Ravi left.', "Ana came.", 'So, it is over."'],
        ['"Hello"', 'Ravi said "hi".'],
        ['"Well, hello"', 'A 12" disc.'],
        ['"Hello"'],
    ],
)
def test_a_tsv_file_without_quoting_keeps_its_rows_and_marks(cells):
    Path("a.tsv").write_text("id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells))
    lines = acncr("resolve", "a.tsv").stdout.splitlines()
    assert lines[1:] == [f"1\t{cell}\t{cell}" for cell in cells]


CELLS = st.lists(st.text('a ,;\t"\r\né', max_size=5), min_size=2, max_size=2)


@given(st.lists(CELLS, max_size=4), st.sampled_from(",;\t"))
def test_we_read_the_tables_that_we_write(rows, delimiter):
    sheet, tabs = Sheet(("id",), delimiter), delimiter == "\t"
    lines = [sheet.line(row, tabs=tabs) for row in rows]
    # A row whose lines each have one tab is also several rows of a file without quoting.
    parts = [re.findall(r"[^\r\n]+", line) for line in lines]
    assume(not tabs or all(len(p) < 2 or {x.count("\t") for x in p} != {1} for p in parts))
    text = sheet.heading(["text"], tabs=tabs) + "".join(lines)
    assert [row for _, row in table_of(text, tabs=tabs).rows] == rows


@pytest.mark.parametrize(
    "top",
    ["Feedback\n\nid,text", 'The "best",\n,\nid,text', "\ufeffMay; 2020\nid,text", "ID,Text"],
)
def test_a_title_or_another_letter_case_changes_no_result(top):
    Path("clean.csv").write_text(f"id,text\n7,{TEXT}\n")
    Path("a.csv").write_text(f"{top}\n7,{TEXT}\n", encoding="utf-8")
    assert acncr("resolve", "a.csv", "-f", "conll").stdout.startswith("#begin document (7)")
    assert acncr("resolve", "clean.csv", "a.csv").stdout.splitlines() == [
        "id,text,resolved",
        *[f"7,{TEXT},{RESOLVED}"] * 2,
    ]
    acncr("resolve", "a.csv", "-o", "b.jsonl")
    assert acncr("convert", "b.jsonl", "b.spacy").exit_code == 0


def test_a_cell_is_not_taken_for_the_header():
    with pytest.raises(ValueError, match="a:1: the first row should name"):
        table_of("kind,body\ntext,Hello\n", tabs=False)


@given(st.lists(st.sampled_from(["a", "a_2", "a_3", "a_2_2", "", "_2"]), max_size=6))
def test_every_cell_has_a_key_of_its_own(names):
    Path("a.csv").write_text(",".join([*names, "text"]) + "\n" + "1," * len(names) + "x\n")
    (row,) = read_rows(Path("a.csv"), "utf-8", "text", [], fail)[1]
    assert list(json.loads(row.record).values()) == [*"1" * len(names), "x"]


@pytest.mark.parametrize("name", ["A.jsonl.GZ", "a.JSONL.zst"])
def test_a_compressed_file_by_its_ending_in_any_case(name):
    write_chunks([json.dumps({"text": TEXT})], Path(name))
    assert not Path(name).read_bytes().startswith(b"{")
    assert acncr("resolve", name).stdout == RESOLVED + "\n"


@pytest.mark.parametrize(
    ("name", "before", "filler", "after", "kept"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "', "x", '"}\n{"text": "b"}\n', 2),
        ("a.json", '[{"text": "a"},\n{"text": "', "x", '"}]', 1),
        ("a.csv", 'text\n"', "x", '"\n', 0),
        ("a.csv", 'text\n"', "x" * 99 + "\n", '"\n', 0),
    ],
)
def test_a_huge_record_is_refused_without_being_held(name, before, filler, after, kept):
    block = (filler * (10**7 // len(filler))).encode()
    Path(f"{name}.gz").write_bytes(
        gzip.compress(before.encode()) + gzip.compress(block) * 30 + gzip.compress(after.encode())
    )
    tracemalloc.start()
    result = acncr("resolve", f"{name}.gz", "-f", "jsonl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.stderr.startswith(f"acncr: {name}.gz:2: the record is over the limit")
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, kept)
    assert peak < 30 * len(block)


def test_an_array_on_one_line_may_be_longer_than_a_record(monkeypatch):
    monkeypatch.setattr("spacy_acncr.formats.streams._PIECE", 7)
    monkeypatch.setattr("spacy_acncr.formats.json_objects.LONGEST_RECORD", 40)
    Path("a.json").write_text(json.dumps([{"text": TEXT}] * 9))
    assert acncr("resolve", "a.json").stdout == f"{RESOLVED}\n" * 9


@pytest.mark.parametrize(
    "command", ["resolve a.txt -o", "resolve --ray a.txt -o", "convert --to conll a.txt", "resolve"]
)
def test_an_address_is_refused(command):
    Path("a.txt").write_text(TEXT)
    result = acncr(*command.split(), "s3://bucket/x")
    assert result.exit_code == 2 and "s3://bucket/x is an address" in result.stderr
    assert os.listdir() == ["a.txt"]


def test_a_record_that_fails_is_reported_with_its_place_and_the_rest_written(monkeypatch):
    monkeypatch.setattr(Job, "rewrite", lambda job, coref: str(1 // len(coref.clusters)))
    Path("a.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in (TEXT, "No.", TEXT)))
    result = acncr("resolve", "a.jsonl", "--entities", "-o", "b.jsonl")
    assert result.exit_code == 1 and result.stderr.startswith("acncr: a.jsonl:2: cannot be")
    assert len(Path("b.jsonl").read_text().splitlines()) == 2


def test_every_skipped_record_is_reported_and_written():
    text = "Der Hund lief in den Garten, und er hat sich nicht versteckt."
    Path("a.csv").write_text(f'text\n"{text}"\n{TEXT}\n"{text}"\n')
    result = acncr("resolve", "a.csv", "-f", "text")
    assert (result.exit_code, result.stdout.splitlines()) == (0, [text, RESOLVED, text])
    notice = "acncr: a.csv:{}: left as it is: it is not English"
    assert result.stderr.splitlines() == [notice.format(2), notice.format(4)]


def test_a_table_as_spark_writes_it():
    views = pa.array([[("k", "v")]], pa.map_(pa.string_view(), pa.string_view()))
    for folder in ("year=2020/zip=007", "year=2021/zip=a%2Fb", "_temporary/0/year=2021/zip=1"):
        Path("t", folder).mkdir(parents=True)
        pq.write_table(pa.table({"text": [TEXT], "m": views}), Path("t", folder, "a.parquet"))
    paths = expand([Path("t")], bool, fail)
    reader = shards.Reader("text", "utf-8", [], shards.numbered(paths))
    rows = [row for path in paths for row in reader.rows(path, fail)]
    assert [row.record.to_pylist()[0] for row in rows] == [
        {"text": TEXT, "m": [("k", "v")], "year": year, "zip": code}
        for year, code in ((2020, "007"), (2021, "a/b"))
    ]
    assert reader.columns(paths[1]) == shards.columns_like(rows[0])


def test_a_json_array_is_read_as_records():
    Path("a.json").write_text(json.dumps([{"text": TEXT}, 5, {"text": "He left."}], indent=2))
    result = acncr("resolve", "a.json", "-o", "b.json")
    assert (result.exit_code, result.stderr) == (1, "acncr: a.json:5: expected a JSON object\n")
    assert [r["resolved"] for r in json.loads(Path("b.json").read_text())] == [RESOLVED, "He left."]
    assert acncr("convert", "b.json", "b.spacy").exit_code == 0


RECORDS = st.lists(st.dictionaries(st.text("a]\n,", max_size=3), st.text(' "[\n', max_size=3)))


@given(RECORDS, st.sampled_from([None, 0, 2]))
def test_an_array_holds_what_its_lines_would(records, indent):
    found = list(objects(io.StringIO(json.dumps(records, indent=indent)), "a", fail))
    assert [value for *_, value in found] == [json.loads(text) for _, text, _ in found] == records
    assert not any("\n" in text for _, text, _ in found)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.html", b"<p>He left.</p>", "HTML"),
        ("a.txt", b"\n<!DOCTYPE html>\n<html>", "HTML"),
        ("a", b"%PDF-1.7\n\xe2\xe3", "PDF"),
        ("a.docx", b"PK\x03\x04\0", "Word"),
        ("a.xlsx", b"PK\x03\x04\0", "Excel"),
        ("a.py", b"for x in it: pass", "source code"),
        ("run", b"#!/bin/sh\necho it", "source code"),
        ("a.YML", b"lang: he", "YAML"),
        ("Dockerfile", b"FROM it", "a configuration"),
        ("a.eml", b"Subject: it\n\nHe left.", "a mail with its envelope"),
        ("a.conllu", b"# text = He left.", "a corpus"),
    ],
)
def test_other_kinds_of_file_are_refused_by_name(name, content, kind):
    Path(name).write_bytes(content)
    result = acncr("resolve", name)
    assert (result.exit_code, result.stdout) == (1, "") and f"this is {kind}," in result.stderr


@pytest.mark.parametrize(
    ("ending", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2), ("zst", zstd)]
)
@pytest.mark.parametrize("damage", [lambda b: b[:40], lambda b: b[:6] + b"\xff" * 33 + b[39:]])
def test_a_damaged_archive_is_reported_and_the_rest_resolved(ending, module, damage):
    Path(f"a.txt.{ending}").write_bytes(damage(module.compress(str(list(range(999))).encode())))
    Path("b.txt").write_text(TEXT)
    result = acncr("resolve", f"a.txt.{ending}", "b.txt")
    assert (result.exit_code, result.stdout) == (1, RESOLVED + "\n")
    assert result.stderr.startswith(f"acncr: a.txt.{ending}: ")


def test_entities_and_chunks_appear_only_with_their_flags():
    Path("a.txt").write_text("Maria Lopez is a pilot. She flies her own plane.")
    assert list(json.loads(acncr("resolve", "a.txt", "-f", "jsonl").stdout))[-1] == "scores"
    record = json.loads(acncr("resolve", "a.txt", "--entities", "--chunk-size", 30).stdout)
    entity = {"cluster": 0, "name": "Maria Lopez", "aliases": [], "label": "PERSON", "kb_id": ""}
    chunk = {"text": "Maria Lopez flies her own plane.", "start": 24, "end": 48}
    assert record["entities"] == [entity]
    assert record["chunks"][1] == chunk | {
        "entities": ["Maria Lopez"],
        "headings": [],
        "speaker": None,
    }
    for name in ("entities", "chunks"):
        assert pa.array([record[name]], shards.added_type(name)).to_pylist() == [record[name]]
    assert acncr("resolve", "a.txt", "--entities", "-f", "html").exit_code == 2


@pytest.mark.parametrize("options", [[], ["--field", "body", "--prefix", "my_"]])
def test_we_convert_the_records_that_we_write(options):
    records = [{"text": t, "body": t, "tokens": ["x"]} for t in ("", " ", TEXT, "\n")]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    acncr("resolve", "a.jsonl", "-o", "b.jsonl", *options)
    for name in ("c.spacy", "c.conll", "c.conllu", "c.jsonlines"):
        assert acncr("convert", "b.jsonl", name, *options).exit_code == 0
        lines = acncr("convert", name, "-", "--to", "jsonlines").stdout.splitlines()
        assert [json.loads(line)["clusters"] for line in lines] == [[], [], [[[0, 0], [2, 2]]], []]


@pytest.mark.parametrize("kind", [pa.dictionary(pa.int32(), pa.string()), pa.string_view()])
def test_parquet_columns_of_any_text_type_and_values_that_json_lacks(kind):
    odd = {"x": [float("nan"), float("inf"), 1.5], "raw": b"\0\xff"}
    pq.write_table(pa.table({"text": pa.array([TEXT, "b"], kind), "odd": [odd] * 2}), "a.parquet")
    first, _ = shards.Reader("text", "utf-8", []).rows(Path("a.parquet"), fail)
    assert json.loads(shards.as_jsonl([(first, {"resolved": ""})])) == {
        "text": TEXT,
        "odd": {"x": [None, None, 1.5], "raw": "AP8="},
        "resolved": "",
    }
    assert (first.text, first.record.schema.field("text").type) == (TEXT, pa.string())


def arpa(order):
    counts = "".join(f"ngram {n}=1\n" for n in range(2, order + 1))
    grams = "".join(f"\\{n}-grams:\n-1\t{' '.join('a' * n)}\n\n" for n in range(2, order + 1))
    words = "".join(f"-1\t{word}\t0\n" for word in ("<unk>", "<s>", "</s>", "a"))
    return f"\\data\\\nngram 1=4\n{counts}\n\\1-grams:\n{words}\n{grams}\\end\\\n".encode()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_a_language_model_may_be_compressed(compress):
    model = LanguageModel(compress(arpa(2)), "a.arpa")
    assert ("a" in model, "b" in model) == (True, False)
    with pytest.raises(ValueError, match="is not an ARPA"):
        LanguageModel(compress(arpa(2))[:30], "a.arpa")


def test_too_high_an_order_names_kenlms_limit():
    with pytest.raises(ValueError, match="has order 7, and KenLM's limit is 6"):
        LanguageModel(arpa(7), "a.arpa")


@pytest.mark.parametrize("mark", ["=", "(", '"', "_", "=-"])
def test_a_long_run_of_marks_is_no_long_text(parser, mark):
    tokenizer = spacy.blank("en").tokenizer
    _mend_tokenizer(tokenizer)
    assert len(tokenizer(f"Tom left.\n{mark * 50_000}\nHe wept.")) == 9
    assert len(read_text(parser.make_doc(f"Tom left {mark[0] * 200}"))) <= 10


def test_the_command_cuts_decomposed_accents_into_the_same_words():
    tokenizer = spacy.blank("en").tokenizer
    _mend_tokenizer(tokenizer)
    words = [token.text for token in tokenizer(normalize("NFD", "É. Zola met René."))]
    assert [normalize("NFC", word) for word in words] == ["É.", "Zola", "met", "René", "."]
