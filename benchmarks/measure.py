"""The commands behind each figure of docs/figures.md. Run it in the project's folder."""

import shlex
import subprocess
import sys
from pathlib import Path

import typer

_RUN = "-m spacy_acncr.training.run"
_GUM = "--paths.train corpus/train.spacy --paths.dev corpus/dev.spacy"
_BOOK = "{data}/novels/1342_pride_and_prejudice.txt"
_SPEED = f"benchmarks/speed.py corpus/test.spacy {_BOOK} --rival-python={{rival_python}}"
_BUNDLED = (
    *(("acncr", name) for name in ("en-base", "en-large", "en-fast")),
    ("acncr_adaptive", "en-adaptive"),
)
_ACTOR = (
    "--paths.train corpus/train-commercial.spacy --paths.dev corpus/dev.spacy "
    "--paths.start_from {pretrained}"
)


def _short(name: str, change: str = "") -> str:
    """Two passes over GUM with a frozen encoder, which takes minutes."""
    return (
        f"{_RUN} configs/supervised.cfg {{output}}/{name} {_GUM} {change} "
        "--components.acncr.model.tuned_layers 0 --corpora.train.excerpts 0.0 "
        "--training.max_steps 354 --training.eval_frequency 354 "
        "--training.optimizer.learn_rate.initial_rate 0.0006"
    )


FIGURES = {
    "ontogum": [
        "scripts/evaluate.py blank:en corpus/test.spacy metrics/ontogum.json "
        "--add acncr --pretrained {pretrained}"
    ],
    "tales": [
        "-m spacy_acncr convert {data}/fantasycoref/dev.english.v4_gold_conll corpus/tales.spacy",
        "scripts/evaluate.py blank:en corpus/tales.spacy metrics/tales.json "
        "--add acncr --pretrained {pretrained}",
    ],
    "pronouns": ["benchmarks/pronouns.py {data} --pretrained {pretrained}"],
    "rewrites": ["benchmarks/rewrites.py corpus/test.spacy --pretrained {pretrained}"],
    "edits": ["scripts/judged_edits.py audit {data} --pretrained {pretrained}"],
    "retrieval": [
        "benchmarks/retrieval.py {data}/wikipedia/part-0.txt.bz2 --pretrained {pretrained}"
    ],
    "novels": ["benchmarks/novels.py {data} --pretrained {pretrained}"],
    "rules": [
        "benchmarks/constraints.py corpus/dev.spacy",
        "benchmarks/quotations.py {data}",
        "benchmarks/parts.py {data} corpus/train.spacy --pretrained {pretrained}",
    ],
    "confidence": [
        f"benchmarks/confidence.py {name} corpus/dev.spacy" for name in ("acncr", "acncr_adaptive")
    ],
    "calibration": [
        f"benchmarks/confidence.py {component} corpus/test.spacy --pretrained {name}"
        for component, name in _BUNDLED
    ],
    "litbank": [
        _RUN + " configs/litbank.cfg {output}/litbank --paths.train corpus/litbank-train.spacy "
        "--paths.dev corpus/litbank-dev.spacy --paths.start_from {pretrained}",
        "scripts/evaluate.py {output}/litbank/model-best corpus/litbank-test.spacy "
        "metrics/litbank.json",
    ],
    "listener": [f"-m spacy train configs/transformer.cfg --output {{output}}/listener {_GUM}"],
    "speed": [
        _SPEED,
        f"{_SPEED} --inputs prose --calls nlp "
        "--systems en-base:sm,en-base:float32,en-large,en-fast:sm,en-fast:float32,en-adaptive",
    ],
    "syntax": ["benchmarks/syntax.py corpus/syntax"],
    "scale": [
        f"benchmarks/long_text.py {_BOOK} --pretrained {{pretrained}}",
        "benchmarks/many_texts.py {data}/wikipedia/part-0.txt.bz2",
    ],
    "linker": [
        "benchmarks/linkers.py corpus/train-commercial.spacy corpus/dev.spacy "
        "--pretrained {pretrained}"
    ],
    "seeds": [
        f"{_RUN} configs/actor-critic.cfg {{output}}/seed-{seed} {_ACTOR} --system.seed {seed}"
        for seed in (1, 2)
    ],
    "shuffled": ["benchmarks/shuffled.py corpus/dev.spacy --pretrained {pretrained}"],
    "width": ["benchmarks/widths.py corpus/dev.spacy --pretrained {pretrained}"],
    "baseline": [_short("baseline")],
    "detection": [_short("no-detection", "--components.acncr.objective.detection_weight 0")],
    "segments": [
        _short(f"window-{size}", f"--components.acncr.model.window {size}")
        for size in (128, 256, 512)
    ],
    "commercial": [
        "scripts/mix_corpora.py corpus/train.spacy corpus/partial corpus/labelled.spacy "
        "corpus/mixed-all --decisions corpus/decisions.spacy",
        _RUN + " configs/hard.cfg {output}/base-all --paths.train corpus/mixed-all/last-a.spacy "
        "--paths.dev corpus/dev.spacy --paths.start_from {output}/base-first/model-last",
        *(
            f"scripts/evaluate.py {{output}}/{run}/model-last corpus/dev.spacy metrics/{run}.json"
            for run in ("base-a", "base-all")
        ),
    ],
    "paper": [f"{_RUN} configs/paper.cfg {{output}}/paper {_GUM}"],
    "features": [
        "benchmarks/ablation.py acncr corpus/train.spacy corpus/dev.spacy "
        "--start-from {output}/actor-critic/model-best"
    ],
}


def main(
    figure: str,
    pretrained: str = "en-base",
    data: str = "assets/data",
    output: str = "training",
    rival_python: str = "",
) -> None:
    """Print what FIGURE's commands print, and keep it in metrics/FIGURE.txt."""
    if figure not in FIGURES:
        sys.exit(f"No figure {figure}. There are: {', '.join(FIGURES)}.")
    values = {"pretrained": pretrained, "data": data, "output": output}
    Path("metrics").mkdir(exist_ok=True)
    with Path("metrics", f"{figure}.txt").open("w", encoding="utf-8") as log:
        for command in FIGURES[figure]:
            words = (w.format(**values, rival_python=rival_python) for w in shlex.split(command))
            with subprocess.Popen(
                [sys.executable, *words], stdout=subprocess.PIPE, text=True
            ) as run:
                for line in run.stdout or ():
                    print(line, end="", flush=True)
                    log.write(line)
            if run.returncode:
                sys.exit(run.returncode)


if __name__ == "__main__":
    typer.run(main)
