"""The encoder in int8 against the same in float32."""

import pytest
import spacy
import torch
from conftest import STORY, marked, texts, with_component
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.training import Example

from spacy_acncr.model.encoder.int8 import FrozenLinear
from spacy_acncr.text.reading import read_text


def error(found, exact):
    return float((found - exact).detach().norm() / exact.detach().norm())


def token_vectors(pipe, text, int8):
    encoder = pipe.load().network.encoder.eval()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "int8", encoder.int8 if int8 else None)
        return torch.cat([vectors for _, vectors in encoder(read_text(text))])


@pytest.mark.parametrize("name", ["nlp", "fast"])
def test_token_vectors_are_close(name, request):
    nlp = request.getfixturevalue(name)
    pipe, doc = nlp.get_pipe("acncr"), nlp.make_doc(STORY)
    assert 0 < error(token_vectors(pipe, doc, True), token_vectors(pipe, doc, False)) < 0.1


def test_float32_gives_the_same_clusters(fast):
    exact = with_component("acncr", pretrained="en-fast", precision="float32")
    assert texts(exact(STORY)) == texts(fast(STORY))
    assert not exact.get_pipe("acncr").network.encoder.int8


def test_the_number_of_threads_changes_no_cluster(fast):
    before, found = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            found.append(texts(fast(STORY * 3)))
    finally:
        torch.set_num_threads(before)
    assert found[0] == found[1]


@settings(max_examples=10)
@given(st.sampled_from([(32, 32), (32, 96), (96, 32)]), st.integers(2, 40), st.integers(0, 99))
def test_a_frozen_matrix_and_its_gradient_despite_outliers(shape, rows, seed):
    torch.manual_seed(seed)
    layer, x = torch.nn.Linear(*shape), torch.randn(1, rows + 50, shape[0])
    if shape[0] > shape[1]:  # after GELU, single tokens stand out; elsewhere, single channels
        x = torch.nn.functional.gelu(x)
        x[0, 0, 0] = 300
    else:
        x[..., 3] += 300
    sample, x = x[0, rows:], x[:, :rows].requires_grad_()
    upstream = torch.randn(1, rows, shape[1]) * torch.logspace(0, -4, rows)[:, None]
    found, exact = FrozenLinear(layer, sample)(x), layer(x)
    assert (found - exact)[0, -1].abs().max() < 0.05
    gradients = [torch.autograd.grad(y, x, upstream)[0][0, -1] for y in (found, exact)]
    assert error(*gradients) < 0.05


def test_inference_follows_training_in_int8():
    nlp = spacy.blank("en")
    model = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "layers": 2, "tuned_layers": 1}
    pipe = nlp.add_pipe("acncr", config={"model": model, "objective": {"int8": True}})
    doc = marked(nlp.make_doc, "[Tom]1 lost [his]1 keys")
    examples = [Example(nlp.make_doc(doc.text), doc)]
    spacy.util.fix_random_seed(0)
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    before = token_vectors(pipe, doc, True)
    for _ in range(3):
        nlp.update(examples, sgd=optimizer)
    after, exact = token_vectors(pipe, doc, True), token_vectors(pipe, doc, False)
    assert error(after, exact) < 0.1 < error(before, exact)
