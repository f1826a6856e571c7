"""On a real Ray, with a guard in each of its Python processes against all but loopback."""

import json
import os
import runpy
import sys
from contextlib import suppress

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
from conftest import ROOT, STORY
from typer.testing import CliRunner

from spacy_acncr.batch import (
    on_ray,
    shards,
)
from spacy_acncr.batch.jobs import Job
from spacy_acncr.cli import app
from spacy_acncr.ray_data import BatchResolver

TEXTS = [STORY, "Zoë met Tom.\r\nHe lost his keys.", "", "It rains."]
JOB = Job(pretrained="en-fast")


@pytest.fixture(scope="module", autouse=True)
def guarded(tmp_path_factory):
    """The folder in which the guards keep their records, and a home that stands for the user's."""
    folder, guard = tmp_path_factory.mktemp("guard"), ROOT / "tests" / "guard"
    (folder / "home").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder / "home"))
        patch.setenv("LOOPBACK_GUARD", str(folder))
        patch.setenv("PYTHONPATH", str(guard), prepend=os.pathsep)
        runpy.run_path(str(guard / "sitecustomize.py"))
        with on_ray.connected(None, 2):
            yield folder
        assert os.environ["HOME"] == str(folder / "home")
    assert_contained(folder)


def assert_contained(folder):
    assert [path.read_text() for path in folder.glob("refused-*")] == []
    assert list((folder / "home").iterdir()) == []


@pytest.fixture(autouse=True)
def stays_on_loopback(guarded):
    yield
    assert_contained(guarded)
    # The guard cannot see what Ray's C++ does, but the kernel can.
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            ends = [end for c in process.net_connections() for end in (c.laddr, c.raddr) if end]
            if process.pid == os.getpid():  # other tests leave connections to the hub open
                ends = [c.laddr for c in process.net_connections() if c.status == "LISTEN"]
            assert {end.ip for end in ends} <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_the_guard_is_in_rays_processes_and_would_refuse(guarded, tmp_path, monkeypatch):
    started = " ".join(path.read_text() for path in guarded.glob("started-*"))
    assert "dashboard.py" in started and "monitor.py" in started
    with monkeypatch.context() as patch:
        patch.setenv("LOOPBACK_GUARD", str(tmp_path))
        with pytest.raises(PermissionError):
            sys.audit("socket.connect", None, ("192.0.2.1", 80))  # the event alone: no socket
    assert "192.0.2.1" in next(tmp_path.glob("refused-*")).read_text()


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def resolve(*arguments):
    arguments = ["resolve", *arguments, "--pretrained", "en-fast"]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def expected(text):
    return json.loads(json.dumps(JOB.fields(JOB.process(text))))


def test_a_killed_worker_an_interruption_and_a_bad_record_lose_and_repeat_nothing(
    tmp_path, monkeypatch
):
    (tmp_path / "in").mkdir()
    for n in range(10):
        lines = [json.dumps({"id": f"{n}-{i}", "text": text}) for i, text in enumerate(TEXTS * 2)]
        (tmp_path / "in" / f"{n:02}.jsonl").write_text("\n".join(lines + ["{oops"] * (n == 1)))
    write, written, killed = on_ray.write_chunks, [], []

    def write_and_disturb(chunks, path):
        write(chunks, path)
        if not path.name.startswith("part-"):
            return
        written.append(path.name)
        if len(written) == 1:
            assert ray.nodes()[0]["NodeManagerAddress"] == "127.0.0.1"
            for child in psutil.Process().children(recursive=True):
                if child.status() != "zombie" and "MapWorker" in " ".join(child.cmdline()):
                    child.kill()
                    killed.append(child)
        if len(written) == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(on_ray, "write_chunks", write_and_disturb)
    arguments = ("in", "--ray", "--workers", "1", "-o", "out.jsonl")
    assert resolve(*arguments).exit_code != 0
    assert killed and not (tmp_path / "out.jsonl").exists()
    with pytest.raises(FileExistsError, match="other input or options"):
        resolve(*arguments, "--nouns")
    again, alone = resolve(*arguments), resolve("in", "-f", "jsonl")
    assert len(written) == len(set(written)) == 10
    assert (tmp_path / "out.jsonl").read_bytes() == alone.stdout_bytes
    assert again.exit_code == 1 and "01.jsonl:9: not valid JSON" in again.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.jsonl"]


def test_parquet_to_a_folder_of_parquet(tmp_path):
    table = pa.table({"n": pa.array(range(5), pa.int16()), "body": [*TEXTS, None]})
    pq.write_table(table, "in.parquet")
    result = resolve(
        "in.parquet", "--ray", "--workers", "1", "--field", "body", "-o", "out", "-f", "parquet"
    )
    assert result.exit_code == 1 and 'row 5: the field "body" is not a string' in result.stderr
    found = pq.read_table("out")
    assert found.to_pylist() == [row | expected(row["body"]) for row in table.to_pylist()[:4]]
    assert found["n"].type == pa.int16() and (tmp_path / "out" / "_SUCCESS").exists()


def test_json_fields_that_fit_no_column_are_kept_in_parquet(tmp_path):
    records = [
        {"id": 1, "text": "a"},
        {"id": "b", "text": "b", "tags": [1]},
        {"id": 2.5, "text": ""},
    ]
    rows = [shards.Row("", record["text"], json.dumps(record)) for record in records]
    results = [(row, JOB.fields(JOB.process(row.text))) for row in rows]
    data = shards.as_parquet(results, shards.columns_like(rows[0]))
    for record, row in zip(records, pq.read_table(pa.BufferReader(data)).to_pylist(), strict=True):
        other = json.loads(row["other_fields"] or "{}")
        assert {"id": row["id"], "text": row["text"]} | other == record


def test_the_batch_callable_marks_a_bad_record_and_goes_on():
    table = pa.table({"n": range(5), "text": [*TEXTS, None]})
    results = ray.data.from_arrow(table).map_batches(
        BatchResolver,
        fn_constructor_kwargs={"pretrained": "en-fast"},
        compute=ray.data.ActorPoolStrategy(size=1),
        batch_size=2,
    )
    rows = sorted(results.take_all(), key=lambda row: row["n"])
    good = [{"n": n, "text": t, **expected(t), "error": None} for n, t in enumerate(TEXTS)]
    assert rows[:4] == good
    assert (rows[4]["clusters"], rows[4]["error"]) == (None, 'the field "text" is not a string')
