"""Our own BERT and RoBERTa against those of transformers."""

import subprocess
import sys

import pytest
import torch
from conftest import SMALL
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from spacy_acncr.model.encoder.bert import Bert
from spacy_acncr.model.encoder.loading import Source, load_encoder

TINY = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}


def published(kind, builder=AutoModel, **changes):
    torch.manual_seed(0)
    model = builder.from_config(AutoConfig.for_model(kind, intermediate_size=24, **TINY, **changes))
    for parameter in model.parameters():
        parameter.data.normal_()
    return model.eval()


def outputs(model, ids):
    hidden = model.embeddings(input_ids=ids)
    for layer in model.encoder.layer:
        hidden = layer(hidden)
    return hidden


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize("builder", [AutoModel, AutoModelForMaskedLM])
def test_it_has_the_same_parameters_in_the_same_order_and_the_same_output(kind, builder, tmp_path):
    published(kind, builder).save_pretrained(tmp_path)
    theirs = AutoModel.from_pretrained(tmp_path, add_pooling_layer=False)
    own = Bert(theirs.config).eval()
    assert own.fill(tmp_path)
    assert list(dict(own.named_parameters())) == list(dict(theirs.named_parameters()))
    ids = torch.randint(2, 50, (1, 9))
    torch.testing.assert_close(outputs(own, ids), theirs(ids).last_hidden_state)

    own.save_pretrained(tmp_path / "again")
    again = AutoModel.from_pretrained(tmp_path / "again")
    assert torch.equal(again(ids).last_hidden_state, theirs(ids).last_hidden_state)


@pytest.mark.parametrize(
    ("kind", "activation", "old_file"),
    [("xlm-roberta", "gelu", False), ("bert", "relu", False), ("bert", "gelu", True)],
)
def test_any_other_encoder_is_left_to_transformers(kind, activation, old_file, tmp_path):
    (model := published(kind, hidden_act=activation)).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(SMALL["encoder"]).save_pretrained(tmp_path)
    if old_file:
        (tmp_path / "model.safetensors").unlink()
        torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    _, loaded = load_encoder(Source(str(tmp_path)), 2)
    ids = torch.randint(2, 50, (1, 9))
    assert not isinstance(loaded, Bert)
    torch.testing.assert_close(outputs(loaded, ids), model(ids).last_hidden_state)


def test_a_first_result_needs_none_of_the_slow_imports(nlp):
    nlp("The encoder is downloaded by now.")
    program = """import sys, spacy
for name in ("en-base", "en-fast"):
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("acncr", config={"pretrained": name})
    print(len(nlp("Ravi sold his bike.")._.coref.clusters))
print({"transformers.modeling_utils", "torch._dynamo", "scipy.special"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["1", "1", "set()"], done.stderr
