"""Threads, worker processes, and what a CPU can show of other devices."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import torch
from conftest import SMALL, STORY, marked, texts, with_component
from spacy.training import Example
from torch.utils._python_dispatch import TorchDispatchMode

from spacy_acncr.neural import weights
from spacy_acncr.neural.encoder import int8
from spacy_acncr.training.muon import make_muon


def test_two_threads_that_make_the_first_call_load_once(monkeypatch, fast):
    expected, calls = texts(fast(STORY)), []
    for module, name in ((weights, "load_network"), (int8, "compile_layers")):

        def counted(*arguments, function=getattr(module, name), **options):  # noqa: B008
            calls.append(function.__name__)
            return function(*arguments, **options)

        monkeypatch.setattr(module, name, counted)
    nlp = with_component("acncr", pretrained="en-fast")
    with ThreadPoolExecutor(2) as pool:
        assert list(map(texts, pool.map(nlp, [STORY] * 2))) == [expected] * 2
    assert calls == ["load_network", "compile_layers"]


def test_spawned_workers_get_one_thread(tmp_path):
    (tmp_path / "program.py").write_text(
        textwrap.dedent("""
            import multiprocessing, spacy, torch
            torch.set_num_threads(2)

            @spacy.Language.component("threads")
            def threads(doc):
                doc.user_data["threads"] = torch.get_num_threads()
                return doc

            if __name__ == "__main__":
                multiprocessing.set_start_method("spawn")
                nlp = spacy.blank("en")
                nlp.add_pipe("acncr", config={"pretrained": "en-fast"})
                nlp.add_pipe("threads")
                docs = nlp.pipe(["Tom lost his keys."] * 2, n_process=2, batch_size=1)
                print([doc.user_data["threads"] for doc in docs], torch.get_num_threads())
        """)
    )
    done = subprocess.run([sys.executable, tmp_path / "program.py"], capture_output=True, text=True)
    assert done.stdout == "[1, 1] 2\n", done.stderr


class NoDoubles(TorchDispatchMode):
    """MPS has no float64."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        assert getattr(result, "dtype", None) != torch.float64, function
        return result


@pytest.mark.parametrize("objective", [{}, {"teacher": "en-fast"}], ids=["gold", "teacher"])
def test_no_tensor_is_made_on_the_default_device_or_in_float64(objective, tmp_path):
    """The model is on the CPU, so a tensor that lands on `meta` did not follow it."""
    objective = objective | {"cache": str(tmp_path)}
    nlp = with_component("acncr", model=SMALL, precision="float32", objective=objective)
    reference = marked(nlp.make_doc, f"[Tom]1 lost [his]1 keys. {STORY}")
    examples, pipe = [Example(nlp.make_doc(reference.text), reference)], nlp.get_pipe("acncr")
    spacy.util.fix_random_seed(0)
    pipe.initialize(lambda: examples)
    pipe.network.spans.cheap_output.bias.data.zero_()  # so that the actor has candidates to walk
    with torch.device("meta"), NoDoubles():
        assert pipe.update(examples, sgd=make_muon(0.001))["acncr"] > 0
        assert pipe.explain(nlp(STORY)[11:12]) is not None


def test_muon_stays_off_thincs_default_device(monkeypatch):
    """With MPS, thinc's arrays are numpy's, and its default device has no `eigh`."""
    monkeypatch.setattr("thinc.util.get_torch_default_device", lambda: torch.device("meta"))
    gradient = np.eye(40, dtype=np.float32)
    step, _ = make_muon(0.01)((0, "a.weight"), np.zeros_like(gradient), gradient)
    assert (step.diagonal() < 0).all()
