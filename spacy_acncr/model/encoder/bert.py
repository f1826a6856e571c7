"""BERT and RoBERTa, the same as in transformers, whose models take three seconds to import.

The parameters have the same names and order too, on which saved weights and checksums depend.
"""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

WEIGHTS = "model.safetensors"
_ORDERS = {
    "bert": "word_embeddings position_embeddings token_type_embeddings LayerNorm".split(),
    "roberta": "word_embeddings token_type_embeddings LayerNorm position_embeddings".split(),
}


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, device="meta")


def _table(rows: int, config: Any) -> nn.Embedding:
    """Drawing random numbers for it, even on the meta device, would import torch's compiler."""
    empty = torch.empty(rows, config.hidden_size, device="meta")
    return nn.Embedding.from_pretrained(empty, freeze=False)


def _norm(config: Any) -> nn.LayerNorm:
    return nn.LayerNorm(config.hidden_size, eps=config.layer_norm_eps, device="meta")


class _Embeddings(nn.Module):
    word_embeddings: nn.Embedding
    position_embeddings: nn.Embedding
    token_type_embeddings: nn.Embedding
    LayerNorm: nn.LayerNorm

    def __init__(self, config: Any) -> None:
        super().__init__()
        parts = {
            "word_embeddings": _table(config.vocab_size, config),
            "position_embeddings": _table(config.max_position_embeddings, config),
            "token_type_embeddings": _table(config.type_vocab_size, config),
            "LayerNorm": _norm(config),
        }
        for name in _ORDERS[config.model_type]:
            self.add_module(name, parts[name])
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.padding_idx = config.pad_token_id if config.model_type == "roberta" else -1
        """Positions are counted from the number after it."""

    def forward(self, input_ids: Tensor) -> Tensor:
        position_ids = torch.ones_like(input_ids).cumsum(1) + self.padding_idx
        x = self.word_embeddings(input_ids) + self.token_type_embeddings.weight[0]
        return self.dropout(self.LayerNorm(x + self.position_embeddings(position_ids)))


class _Attention(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width, self.num_attention_heads = config.hidden_size, config.num_attention_heads
        self.query, self.key, self.value = (_linear(width, width) for _ in range(3))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            part(x).unflatten(2, (self.num_attention_heads, -1)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        attended = nn.functional.scaled_dot_product_attention(query, key, value)
        return attended.transpose(1, 2).flatten(2)


class _Residual(nn.Module):
    def __init__(self, inputs: int, config: Any) -> None:
        super().__init__()
        self.dense, self.LayerNorm = _linear(inputs, config.hidden_size), _norm(config)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def forward(self, x: Tensor, skipped: Tensor) -> Tensor:
        return self.LayerNorm(self.dropout(self.dense(x)) + skipped)


class _Layer(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width, wide = config.hidden_size, config.intermediate_size
        self.attention = nn.ModuleDict(
            {"self": _Attention(config), "output": _Residual(width, config)}
        )
        self.intermediate = nn.ModuleDict({"dense": _linear(width, wide)})
        self.output = _Residual(wide, config)

    def forward(self, x: Tensor) -> Tensor:
        x = self.attention["output"](self.attention["self"](x), x)
        return self.output(nn.functional.gelu(self.intermediate["dense"](x)), x)


class Bert(nn.Module):
    """It has no weights until it is filled."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config, self.embeddings = config, _Embeddings(config)
        layers = nn.ModuleList(_Layer(config) for _ in range(config.num_hidden_layers))
        self.encoder = nn.ModuleDict({"layer": layers})

    @staticmethod
    def fits(config: Any) -> bool:
        return config.model_type in _ORDERS and config.hidden_act == "gelu"

    @property
    def device(self) -> torch.device:
        return self.embeddings.LayerNorm.weight.device

    def allocate(self) -> "Bert":
        """Make room for the weights. `to_empty` would import torch's compiler."""
        room = {name: torch.empty(x.shape) for name, x in self.state_dict().items()}
        self.load_state_dict(room, assign=True)
        return self

    def fill(self, folder: Path) -> bool:
        """From the file in `folder`, if it has all the weights."""
        if not (folder / WEIGHTS).is_file():
            return False
        wanted, prefix = self.state_dict(), f"{self.config.model_type}."
        saved = safetensors.torch.load_file(folder / WEIGHTS)
        found = {name.removeprefix(prefix): x for name, x in saved.items()}
        if complete := wanted.keys() <= found.keys():
            self.load_state_dict({name: found[name].float() for name in wanted}, assign=True)
        return complete

    def save_pretrained(self, folder: Path) -> None:
        self.config.save_pretrained(folder)
        safetensors.torch.save_file(self.state_dict(), folder / WEIGHTS, {"format": "pt"})
