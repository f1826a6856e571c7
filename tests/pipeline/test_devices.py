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

from spacy_acncr.model import weights
from spacy_acncr.model.encoder import int8
from spacy_acncr.pipeline import neural
from spacy_acncr.training import run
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
    code = """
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
    """
    done = run_program(code, tmp_path)
    assert done.stdout == "[1, 1] 2\n", done.stderr


def run_program(code, tmp_path):
    (tmp_path / "program.py").write_text(textwrap.dedent(code))
    command = [sys.executable, tmp_path / "program.py"]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_child_that_is_forked_after_a_call_on_two_threads_exits(tmp_path):
    code = """
        import os, signal, sys, spacy, torch
        torch.set_num_threads(2)
        nlp = spacy.blank("en")
        nlp.add_pipe("acncr", config={"pretrained": "en-fast"})
        nlp("Tom lost his keys.")
        if not os.fork():
            signal.alarm(100)
            sys.exit()
        print(os.wait()[1])
    """
    assert run_program(code, tmp_path).stdout == "0\n"


def test_loaded_weights_reach_the_workers_of_a_fork_server(tmp_path):
    code = """
        import multiprocessing, spacy
        if __name__ == "__main__":
            multiprocessing.set_start_method("forkserver")
            nlp = spacy.blank("en")
            nlp.add_pipe("acncr").load()
            for doc in nlp.pipe(["Tom lost his keys."] * 2, n_process=2, batch_size=1):
                print(doc.spans["coref_mentions"])
    """
    done = run_program(code, tmp_path)
    assert done.stdout == "[Tom, his]\n" * 2, done.stderr


def test_load_leaves_nothing_to_compile(monkeypatch):
    nlp = with_component("acncr", pretrained="en-fast")
    nlp.get_pipe("acncr").load()
    monkeypatch.setattr(int8, "compile_layers", None)
    assert texts(nlp("Tom lost his keys.")) == [["Tom", "his"]]


def test_weights_load_on_the_device_of_the_thread_that_made_the_component(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(neural, "get_torch_default_device", lambda: torch.device("meta"))
        pipe = spacy.blank("en").add_pipe("acncr", config={"pretrained": "en-fast"})
    with ThreadPoolExecutor(1) as pool:
        network = pool.submit(pipe.load).result().network
    assert {parameter.device.type for parameter in network.parameters()} == {"meta"}


@pytest.mark.parametrize("cuda", [False, True])
def test_training_takes_no_other_gpu_than_cudas(monkeypatch, cuda):
    asked = []
    monkeypatch.setattr(run, "has_cupy_gpu", cuda)
    monkeypatch.setattr(run, "prefer_gpu", lambda: asked.append(True))
    run.prefer_cuda()
    assert bool(asked) == cuda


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
        assert {found.span.start < 11 for found in pipe.explain(nlp(STORY)[11:12])} == {True}


def test_muon_stays_off_thincs_default_device(monkeypatch):
    """With MPS, thinc's arrays are numpy's, and its default device has no `eigh`."""
    monkeypatch.setattr("thinc.util.get_torch_default_device", lambda: torch.device("meta"))
    gradient = np.eye(40, dtype=np.float32)
    step, _ = make_muon(0.01)((0, "a.weight"), np.zeros_like(gradient), gradient)
    assert (step.diagonal() < 0).all()
