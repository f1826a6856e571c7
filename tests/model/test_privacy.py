"""Nothing is sent to anyone, but the bare requests for a model that is lacking."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import types
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from spacy_acncr.model.encoder import hub
from spacy_acncr.model.encoder.loading import Source, load_encoder

PINNED = "FacebookAI/roberta-base"
STAND_IN = """import os
print("on import:", os.environ.get("ORT_DISABLE_TELEMETRY"))
def disable_telemetry_events():
    print("events off")
    raise SystemExit
"""


def test_onnx_runtime_is_told_to_keep_quiet_before_it_is_imported(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(STAND_IN)
    env = {k: v for k, v in os.environ.items() if k not in ("CI", "ORT_DISABLE_TELEMETRY")}
    code = """import spacy
nlp = spacy.blank("en")
nlp.add_pipe("acncr", config={"pretrained": "en-fast"})
nlp("Ravi sold his bike.")"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout == "on import: 1\nevents off\n", done.stderr


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A hub on loopback, an empty cache, and a user who is logged in."""
    config = json.dumps({"model_type": "bert"}).encode()
    files = {"config.json": config, "vocab.txt": b"a", "pytorch_model.bin": b"b"}
    state = types.SimpleNamespace(requests=[], files=files, refuse=lambda request: None)

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.requests.append(self)
            data = files.get(self.path.rpartition("/")[2])
            if (status := state.refuse(self)) == "hang up":
                return b""
            self.send_response(status or (200 if data else 404))
            self.send_header("X-Repo-Commit", hub.REVISIONS[PINNED])
            self.send_header("ETag", hashlib.sha256(data or b"").hexdigest())
            self.send_header("Content-Length", str(len(data or b"")))
            self.end_headers()
            return data or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{running.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "secret")
        yield state
        running.shutdown()


def test_a_download_asks_for_files_at_the_pinned_revision_and_tells_nothing(server):
    folder = hub.fetch(PINNED, lambda _: None)
    assert {path.name for path in folder.iterdir()} == set(server.files)
    for request in server.requests:
        assert request.path.startswith(f"/{PINNED}/resolve/{hub.REVISIONS[PINNED]}/")
        assert request.headers["User-Agent"] == "spacy-acncr"
        assert "Authorization" not in request.headers
    server.requests.clear()
    assert hub.fetch(PINNED, lambda _: None) == folder and not server.requests


@pytest.mark.parametrize("failure", ["hang up", 503])
def test_a_failing_network_gets_one_attempt_and_no_other_revision(server, failure):
    server.refuse = lambda request: failure
    with pytest.raises(OSError, match="name a folder"):
        load_encoder(Source(PINNED), 2)
    assert len(server.requests) == 1


def test_a_mirror_that_lacks_the_revision_gives_its_latest(server):
    server.refuse = lambda request: None if "/main/" in request.path else 404
    assert (hub.fetch(PINNED, lambda _: None) / "vocab.txt").is_file()


def test_the_token_is_sent_only_after_a_refusal(server):
    server.refuse = lambda request: None if "Authorization" in request.headers else 401
    assert (hub.fetch("me/private", lambda _: None) / "vocab.txt").is_file()
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "mpnet"},
        {"model_type": "modernbert"},
        {"model_type": "distilbert"},
        {"model_type": "bert", "position_embedding_type": "relative_key"},
        {"model_type": "electra", "embedding_size": 128, "hidden_size": 256},
    ],
)
def test_another_family_is_refused_before_its_weights_are_fetched(server, config):
    server.files["config.json"] = json.dumps(config).encode()
    with pytest.raises(ValueError, match=f"is a {config['model_type']} model that acncr cannot"):
        load_encoder(Source("someone/model"), 2)
    assert all(request.path.endswith("config.json") for request in server.requests)
