"""What a model is (`Settings`) and how it is trained (`Objective`)."""

from dataclasses import dataclass

LINKERS = ("actor-critic", "supervised", "best")
PRECISIONS = ("int8", "float32")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Saved beside the weights. docs/api.md describes each; the defaults are for a new model."""

    encoder: str = "FacebookAI/roberta-base"
    layers: int = 9
    tuned_layers: int = 4
    adapter_rank: int = 32
    window: int = 384
    max_width: int = 30
    spans_per_token: float = 0.35
    antecedents: int = 250
    candidates: int = 20
    text_order: bool = False
    span_width: int = 384
    hidden_width: int = 256
    feature_width: int = 20
    lstm_width: int = 64
    state_width: int = 8
    policy_prior: bool = True
    salience: bool = True
    compatibility: bool = True
    prune: bool = False
    cluster_walk: bool = False
    standalone: bool = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, bool | str):
                may_be_zero = name in ("tuned_layers", "adapter_rank")
                if value < 0 or (value == 0 and not may_be_zero):
                    raise ValueError(f"The model setting {name} cannot be {value}.")
        if self.tuned_layers > self.layers:
            raise ValueError(f"tuned_layers ({self.tuned_layers}) exceeds layers ({self.layers}).")
        if self.window < 32:
            raise ValueError(f"The model setting window must be 32 or more, not {self.window}.")


@dataclass(frozen=True, kw_only=True)
class Objective:
    """Which parts learn, and from what. docs/training.md describes each."""

    train_encoder: bool = True
    train_scorer: bool = True
    encoder_lr_scale: float = 0.7
    dropout: float = 0.3
    detection_weight: float = 1.0
    partial_preferences: bool = False
    gold_reward: float = 1.0
    metric_reward: float = 0.0
    score_reward: float = 0.1
    distance_decay: float = 0.02
    discount: float = 1.0
    entropy_weight: float = 0.2
    all_actions: bool = False
    teacher: str | None = None
    max_tokens: int = 2500
    int8: bool = False
    bfloat16: bool = False
    cache: str | None = None

    @property
    def tunes_encoder(self) -> bool:
        return self.train_encoder and self.train_scorer
