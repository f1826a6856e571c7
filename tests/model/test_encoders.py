"""The families of encoders that are run a layer at a time."""

import pytest
import torch
from conftest import SMALL
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from spacy_acncr.model.encoder.loading import _FAMILIES, Source, load_encoder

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


@pytest.mark.parametrize("builder", [AutoModel, AutoModelForMaskedLM])
@pytest.mark.parametrize("kind", _FAMILIES)
def test_each_family_gives_its_own_vectors_layer_by_layer(kind, builder, tmp_path):
    sizes = {"embedding_size": 16} if kind == "electra" else {}
    published(kind, builder, **sizes).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(SMALL["encoder"]).save_pretrained(tmp_path)
    _, loaded = load_encoder(Source(str(tmp_path)), 2)
    ids = torch.randint(2, 50, (1, 9))
    theirs = AutoModel.from_pretrained(tmp_path)(ids).last_hidden_state
    torch.testing.assert_close(outputs(loaded, ids), theirs)


def test_weights_without_safetensors(tmp_path):
    (model := published("bert")).config.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(SMALL["encoder"]).save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    ids = torch.randint(2, 50, (1, 9))
    found = outputs(load_encoder(Source(str(tmp_path)), 2)[1], ids)
    torch.testing.assert_close(found, model(ids).last_hidden_state)
