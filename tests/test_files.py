"""The files of `acncr resolve`: nothing is lost, and nothing is misread."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from conftest import acncr
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.batch import shards
from spacy_acncr.batch.jobs import _mend_tokenizer
from spacy_acncr.doc.reading import read_text
from spacy_acncr.english.lm import LanguageModel
from spacy_acncr.formats.json_objects import objects
from spacy_acncr.formats.records import fail
from spacy_acncr.formats.tables import Sheet, read_table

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


def test_workers_end_with_a_parent_that_is_killed():
    code = (
        "import time; from spacy_acncr.batch.workers import in_workers\n"
        "for _ in in_workers(time.sleep, [0, 600, 600], 2): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
        assert children and parent.stdout.read() == b""  # they hold the pipe while they live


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


def test_a_tsv_file_without_quoting():
    table = read_table('id\ttext\n1\t"Go," he said.\n', "a", "text", tabs=True)
    assert table.rows == [(2, ["1", '"Go," he said.'])]


CELLS = st.lists(st.text('a ,;\t"\r\né', max_size=5), min_size=2, max_size=2)


@given(st.lists(CELLS, max_size=4), st.sampled_from(",;\t"))
def test_we_read_the_tables_that_we_write(rows, delimiter):
    sheet, tabs = Sheet(("id",), delimiter), delimiter == "\t"
    text = sheet.heading(["text"], tabs=tabs) + "".join(sheet.line(r, tabs=tabs) for r in rows)
    assert [row for _, row in read_table(text, "a", "text", tabs=tabs).rows] == rows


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
    ],
)
def test_other_kinds_of_file_are_refused_by_name(name, content, kind):
    Path(name).write_bytes(content)
    result = acncr("resolve", name)
    assert (result.exit_code, result.stdout) == (1, "") and f"this is {kind}," in result.stderr


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
@pytest.mark.parametrize("damage", [lambda b: b[:40], lambda b: b[:30] + b"\xff" * 9 + b[39:]])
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
    assert record["chunks"][1] == chunk | {"entities": ["Maria Lopez"]}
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
