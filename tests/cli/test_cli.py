import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, acncr

from spacy_acncr.batch import workers
from spacy_acncr.batch.jobs import MAX_CHARACTERS, load_pipeline
from spacy_acncr.cli import main
from spacy_acncr.lang.en.lm import LanguageModel

TEXT, RESOLVED = "Zoë met Tom.\nHe lost his keys.\n", "Zoë met Tom.\nTom lost Tom's keys.\n"
SAMPLE = ROOT / "assets" / "sample.conllu"


pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


def mentions(record, field="text"):
    return [[record[field][a:b] for a, b in cluster] for cluster in record["clusters"]]


def test_standard_input_through_the_real_command():
    command = [sys.executable, "-m", "spacy_acncr", "resolve"]
    done = subprocess.run(command, input=b"Maria lost her keys.\r\n", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"Maria lost Maria's keys.\r\n", b"")


@pytest.mark.parametrize(
    ("name", "text", "encoding", "options"),
    [
        ("a.txt", TEXT, "utf-8", []),
        ("a.txt", TEXT, "utf-8-sig", []),
        ("a.txt", TEXT, "utf-8-sig", ["--encoding", "UTF8"]),
        ("it's [a] <b>#?.TXT", "\r\n\r\n" + TEXT.replace("\n", "\r\n"), "utf-8", []),
        ("a", TEXT, "utf-16", ["--encoding", "utf-16"]),
        ("a.txt", TEXT, "cp1252", ["--encoding", "cp1252"]),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text, encoding, options):
    (tmp_path / name).write_bytes(text.encode(encoding))
    record = json.loads(acncr("resolve", name, "-f", "jsonl", *options).stdout)
    assert (record["id"], record["text"]) == (name, text)
    assert mentions(record) == [["Tom", "He", "his"]]
    assert record["resolved"].split() == RESOLVED.split()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_another_encoding_names_the_option_and_keeps_the_output(tmp_path, name, encoding):
    (tmp_path / name).write_bytes('{"text": "Zoë"}\n'.encode(encoding))
    (tmp_path / "out.txt").write_text("old")
    result = acncr("resolve", name, "-o", "out.txt")
    assert result.exit_code == 1
    assert f"{name}:1: not utf-8 text" in result.stderr and "--encoding" in result.stderr
    assert (tmp_path / "out.txt").read_text() == "old"


def test_a_folder_and_a_missing_file(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    for name in ("a.txt", "deep/b.md", ".hidden.txt", "picture.png"):
        (tmp_path / "in" / name).write_text(TEXT.strip(), encoding="utf-8")
    result = acncr("resolve", "gone.txt", "in")
    assert (result.exit_code, result.stdout) == (1, RESOLVED * 2)
    assert result.stderr == "acncr: gone.txt: No such file or directory\n"


def test_bad_records_are_reported_and_the_others_pass_through(tmp_path):
    good = b'{"n": 1.10, "body": "Tom lost his keys.", "tags": {"a": []}}'
    bad = [b"{oops", b"[1]", b'{"text": ""}', b'{"body": 5}', b'{"body": "\xe9"}']
    bad += [b'{"body": "\\ud800"}', b'{"body": "", "clusters": []}']
    (tmp_path / "a.jsonl").write_bytes(b"\r\n".join([good, b"", *bad, good]))
    result = acncr("resolve", "a.jsonl", "--field", "body", "-o", "out.jsonl")
    assert result.exit_code == 1
    assert [line.split(":")[2] for line in result.stderr.splitlines()] == list("3456789")
    lines = (tmp_path / "out.jsonl").read_bytes().splitlines()
    assert [line.startswith(good[:-1]) for line in lines] == [True, True]
    assert mentions(json.loads(lines[1]), "body") == [["Tom", "his"]]


def test_text_over_the_limit_is_refused_before_a_model_loads(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_acncr.batch.jobs.load_pipeline", None)
    (tmp_path / "a.txt").write_text("a" * (MAX_CHARACTERS + 1))
    result = acncr("resolve", "a.txt")
    assert result.exit_code == 1 and "limit of 4,000,000 characters" in result.stderr


def test_every_output_format_holds_the_same_clusters(tmp_path):
    (tmp_path / "<i>.txt").write_text("\n" + TEXT, encoding="utf-8")
    for name in ("a.jsonl", "a.conll", "a.conllu", "a.spacy", "a.html"):
        assert acncr("resolve", "<i>.txt", "-o", name).exit_code == 0
    for name in ("a.conll", "a.conllu", "a.spacy"):
        assert json.loads(acncr("score", "a.jsonl", name, "--json").stdout)["CoNLL"]["f"] == 1
    assert "<h2>&lt;i&gt;.txt</h2>" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_convert_and_score(tmp_path):
    assert acncr("convert", SAMPLE, "all.jsonlines").exit_code == 0
    lines = (tmp_path / "all.jsonlines").read_text().splitlines()
    (tmp_path / "turned.jsonl").write_text("\n".join(reversed(lines)))
    result = acncr("score", SAMPLE, "turned.jsonl")
    assert result.exit_code == 0 and "CoNLL       100.00  100.00  100.00" in result.stdout

    (tmp_path / "some.jsonl").write_text("\n".join(lines[1:]))
    result = acncr("score", SAMPLE, "some.jsonl")
    assert result.exit_code == 1 and "sample_bakery is missing" in result.stderr
    (tmp_path / "other.jsonl").write_text('{"id": "sample_bakery", "text": "No", "clusters": []}')
    with pytest.raises(ValueError, match="sample_bakery has another text"):
        acncr("score", SAMPLE, "other.jsonl")
    assert acncr("convert", "some.jsonl", "other.jsonl").exit_code == 2


def test_build_lm_names_the_missing_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="needs KenLM's programs lmplz and build_binary"):
        acncr("build-lm", SAMPLE, "-o", "a.kenlm")


@pytest.mark.skipif(not shutil.which("lmplz"), reason="needs KenLM's lmplz and build_binary")
def test_build_lm(tmp_path):
    text = "The ship's mast broke. The tree's leaves fell. The ship carried\ngrain. " * 3
    (tmp_path / "a.txt").write_text(text)
    assert acncr("build-lm", "a.txt", "-o", "a.kenlm", "--words", "words.json.gz").exit_code == 0
    lm = LanguageModel((tmp_path / "a.kenlm").read_bytes(), "a.kenlm")
    for context in (["'s", "mast"], ["carry", "grain"]):
        assert lm.conditional("ship", context) > lm.conditional("tree", context)


def test_score_sorts_the_errors_by_kind_word_and_genre(tmp_path):
    tokens = "Ann saw the old dog . She fed it . It ran".split()
    for name, clusters in (
        ("key", [[[0, 0], [6, 6]], [[2, 4], [8, 8], [10, 10]]]),
        ("response", [[[0, 0], [6, 6], [8, 8]], [[3, 4], [10, 10]]]),
    ):
        record = {"doc_key": "GUM_news_dog", "tokens": tokens, "clusters": clusters}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(record))
    arguments = ("score", "key.jsonl", "response.jsonl", "--errors")
    tables = json.loads(acncr(*arguments, "--json").stdout)["Errors"]
    found = {name: {k: n for k, n in row.items() if n} for name, row in tables["Mention"].items()}
    assert found == {
        "she": {"gold": 1},
        "it": {"gold": 2, "merge": 1, "split": 1},
        "other": {"gold": 2, "boundary": 1},
        "all": {"gold": 5, "boundary": 1, "merge": 1, "split": 1},
    }
    assert tables["Genre"] == {"news": tables["Mention"]["all"]}
    assert acncr(*arguments).stdout.splitlines()[-1].split() == ["news", *"5001011"]


def test_workers_give_the_same_records_in_the_same_order(tmp_path):
    records = [json.dumps({"id": i, "text": TEXT * (1 + i % 3)}) for i in range(40)]
    (tmp_path / "a.jsonl").write_text("\n".join([*records[:9], "{oops", *records[9:]]))
    arguments = ("resolve", "a.jsonl", "-f", "jsonl", "--component", "acncr_adaptive")
    alone, shared = acncr(*arguments), acncr(*arguments, "--workers", 2)
    assert (shared.exit_code, shared.stdout, shared.stderr) == (1, alone.stdout, alone.stderr)
    assert len(alone.stdout.splitlines()) == 40


@pytest.mark.parametrize("asked", [2, 3, 1000])
def test_workers_never_oversubscribe_the_cores(asked):
    processes, threads = workers.share_cores(asked)
    assert 1 <= processes * threads <= os.cpu_count()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.parquet"], "Parquet needs --ray"),
        (["a.jsonl", "--ray"], "give --output"),
        (["a.jsonl", "--ray", "-o", "a.html"], "only JSON Lines and Parquet"),
    ],
)
def test_options_that_do_not_go_together(arguments, message):
    result = acncr("resolve", *arguments)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("folder", [".", "new/", "new.spacy/"])
@pytest.mark.parametrize(
    "command",
    [
        "resolve a.txt -o",
        "convert --to docbin a.jsonl",
        "build-lm a.txt -o",
        "build-lm a.txt -o a.kenlm --words",
    ],
)
def test_a_folder_is_no_output_file(tmp_path, command, folder):
    (tmp_path / "a.txt").write_text("Ana lost her keys.")
    (tmp_path / "a.jsonl").write_text('{"sentences": [["Hi"]], "clusters": []}')
    result = acncr(*command.split(), folder)
    assert result.exit_code == 2 and f"{folder} names a folder" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "a.txt"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("-o", "out.xlsx"), "out.csv"),
        (("-m", "en-fast"), "--pretrained en-fast"),
        (("--pretrained", "en-adaptive"), "--component acncr_adaptive"),
        (("--pretrained", "."), "acncr train"),
    ],
)
def test_a_mistake_gets_advice(tmp_path, monkeypatch, capsys, options, advice):
    (tmp_path / "a.txt").write_text("Ana lost her keys.")
    monkeypatch.setattr("spacy_acncr.batch.jobs.load_pipeline", load_pipeline)
    monkeypatch.setattr(sys, "argv", ["acncr", "resolve", "a.txt", *options])
    with pytest.raises(SystemExit) as stop:
        main()
    assert advice in f"{stop.value.code} {capsys.readouterr().err}"
