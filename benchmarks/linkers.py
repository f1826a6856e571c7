"""The linkers over one fixed scorer, on dev: best score, supervised LSTM and actor-critic.

The scorer reads each document once, so a seed costs only the policy's training. That follows
configs/actor-critic.cfg, with one document to a step.
"""

import random
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import spacy
import torch
import typer
from ablation import parsed_examples
from spacy.tokens import Doc
from spacy.util import load_config
from thinc.api import Adam, fix_random_seed, warmup_linear

from spacy_acncr.evaluation.metrics import add_up, conll
from spacy_acncr.evaluation.scorer import count_document
from spacy_acncr.linking.decoding import link
from spacy_acncr.linking.observation import environment, non_crossing
from spacy_acncr.model.network import Detection, Ranking
from spacy_acncr.model.policy import Policy
from spacy_acncr.model.settings import Objective
from spacy_acncr.pipeline.architecture import apply_gradients
from spacy_acncr.text.clusters import write_clusters
from spacy_acncr.training.gold import align, look_up
from spacy_acncr.training.objective import set_dropout
from spacy_acncr.training.reinforcement import policy_loss

CONFIG = Path(__file__).parent.parent / "configs" / "actor-critic.cfg"
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


class Scored(NamedTuple):
    reference: Doc
    detection: Detection
    rankings: list[Ranking]
    gold: list[int]


@torch.no_grad()
def scored(pipe: Any, corpus: Path, dropout: float = 0.0) -> list[Scored]:
    network, documents = pipe.network, []
    network.train(bool(dropout)).encoder.eval()
    set_dropout(network, dropout)
    for example in parsed_examples(corpus):
        text = pipe.read_text(example.predicted, corpus=True)
        detection = network.detect(text, pipe.lang)
        rankings = list(network.rank(detection, pipe.lang, None))
        gold = look_up(detection.bounds, align(example, "coref", text).clusters, 0)
        documents.append(Scored(example.reference, detection, rankings, gold.tolist()))
    return documents


def train_policy(pipe: Any, train: list[Scored], config: Any, seed: int, supervised: bool) -> None:
    fix_random_seed(seed)
    network, steps = pipe.network, config["training"]["max_steps"]
    network.policy = Policy(network.settings)
    options = config["components"]["acncr"]["objective"].items()
    objective = Objective(**{name: value for name, value in options if name != "@misc"})
    rate = config["training"]["optimizer"]["learn_rate"]["initial_rate"]
    rates: Any = warmup_linear(rate, 30, steps)
    optimizer = Adam(rates, beta2=0.99, L2=0.01)
    order = [d for _ in range(steps // len(train) + 1) for d in random.sample(train, len(train))]
    for _, detection, rankings, gold in order[:steps]:
        allowed = non_crossing(detection)
        discourse = pipe.lang.discourse(detection.text, pipe.constraints)
        env = environment(network.settings, discourse, detection, rankings, allowed)
        inputs = (network.policy, detection.vectors, env, gold, objective)
        if (loss := policy_loss(*inputs, supervised=supervised)).requires_grad:
            loss.backward()
        apply_gradients(pipe.model, optimizer, 0.0)
        optimizer.step_schedules()


def scores(pipe: Any, dev: list[Scored], use_actor: bool) -> list[float]:
    """CoNLL F1 at each of THRESHOLDS."""
    results = []
    for threshold in THRESHOLDS:
        counts = []
        for reference, detection, rankings, _ in dev:
            choices = pipe.choices._replace(use_actor=use_actor, threshold=threshold)
            made, doc = (
                link(pipe.network, detection, rankings, choices).prediction,
                detection.text.doc,
            )
            write_clusters(doc, [cluster for cluster in made.clusters if len(cluster) > 1])
            counts.append(count_document(reference, doc))
        results.append(100 * conll(add_up(counts)))
    return results


def main(
    train: Path,
    dev: Path,
    pretrained: str = "en-base",
    seeds: int = 3,
    cache: Path = Path("training/cache"),
) -> None:
    config = load_config(CONFIG).interpolate()
    pipe: Any = spacy.blank("en").add_pipe("acncr", config={"pretrained": pretrained})
    pipe.load().network.encoder.use_cache(cache, tuning=False)
    dropout = config["components"]["acncr"]["objective"].get("dropout", Objective.dropout)
    train_docs, dev_docs = scored(pipe, train, dropout), scored(pipe, dev)
    print("| Linker |", " | ".join(f"threshold {t}" for t in THRESHOLDS), "|")
    print("| best score |", " | ".join(f"{f:.2f}" for f in scores(pipe, dev_docs, False)), "|")
    for name in ("actor-critic", "supervised"):
        runs = []
        for seed in range(seeds):
            train_policy(pipe, train_docs, config, seed, name == "supervised")
            runs.append(scores(pipe, dev_docs, True))
        columns = zip(*runs, strict=True)
        cells = (f"{mean(c):.2f} ({min(c):.2f} to {max(c):.2f})" for c in columns)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
