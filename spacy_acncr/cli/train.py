"""`acncr train`"""

import math
import shutil
import sys
from pathlib import Path
from typing import Annotated, Any

import spacy
import typer
from spacy.tokens import DocBin
from tqdm import tqdm

from .. import storage
from ..batch.faults import Faults
from ..batch.jobs import check_pipeline
from ..formats import Format
from ..formats.streams import name_of, write_chunks
from ..model.weights import COMPONENT
from ..text.clusters import read_clusters
from ..training.checkpoint import Progress
from ..training.config_parts import shipped_config
from ..training.run import Run, prefer_cuda
from .common import Encoding, Model, read_corpus

_EVALUATIONS, _WARM_UP = 4, 0.15


def _corpus(path: Path, source: Format | None, encoding: str) -> bytes:
    faults = Faults()
    docs = list(read_corpus([path], source, encoding, faults))
    faults.exit_if_any()
    if not any(len(cluster) > 1 for doc in docs for cluster in read_clusters(doc)):
        raise ValueError(f"{name_of(path)}: no document has a cluster of two mentions or more.")
    return DocBin(docs=docs, store_user_data=True).to_bytes()


def train(
    train: Annotated[Path, typer.Argument(help="The corpus to learn from: a file or a folder.")],
    dev: Annotated[Path, typer.Argument(help="Other documents, which choose the best weights.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the weights.")],
    pretrained: Annotated[
        str, typer.Option(help="The weights to start from: en-base, en-large, en-fast or a folder.")
    ] = "en-base",
    steps: Annotated[int, typer.Option(min=1, help="Batches of about 700 words.")] = 200,
    source: Annotated[
        Format | None, typer.Option("--from", help="Their format, if the names do not tell.")
    ] = None,
    model: Model = "en_core_web_sm",
    encoding: Encoding = "utf-8",
) -> None:
    """Fine-tune acncr on your own clusters, in any of the formats of `acncr convert`.

    Use the result with --pretrained OUTPUT, or config={"pretrained": OUTPUT}. After an
    interruption, the same command goes on from the checkpoint in OUTPUT.training.

    Example: acncr train train.conllu dev.conllu -o my-weights
    """
    storage.check_exportable(output, COMPONENT)
    start = storage.find_weights(pretrained, COMPONENT)
    if not storage.holds(start, COMPONENT):
        raise ValueError(
            f"{pretrained} is not for {COMPONENT}; give --pretrained en-base or en-fast."
        )
    if start.resolve() == output.resolve():
        raise typer.BadParameter("--output would replace the starting weights; name a new folder.")
    check_pipeline(model)
    corpora = {"train": _corpus(train, source, encoding), "dev": _corpus(dev, source, encoding)}
    work = Path(f"{output.resolve()}.training")
    overrides: dict[str, Any] = {
        "paths.start_from": pretrained,
        "paths.parser": model,
        "training.max_steps": steps,
        "training.eval_frequency": math.ceil(steps / _EVALUATIONS),
        # The first step has a rate of 0, so its score is that of the starting weights.
        "training.optimizer.learn_rate.warmup_steps": math.ceil(_WARM_UP * steps),
        "training.optimizer.learn_rate.total_steps": steps + 1,
    }
    for name, data in corpora.items():
        write_chunks([data], work / f"{name}.spacy")
        overrides[f"paths.{name}"] = str(work / f"{name}.spacy")
    config = spacy.util.load_config(shipped_config("finetune"), overrides)
    progress = Progress.of(config, work / "checkpoint")
    if progress.finished and not (work / "best").exists():
        progress = Progress(progress.run)
    if not progress.finished:
        prefer_cuda()
        _train(Run(config, work / "checkpoint", progress), progress, steps, work / "best")
    with storage.saving(output, COMPONENT) as folder:
        shutil.copytree(work / "best", folder, dirs_exist_ok=True)
    before, *later = (100 * score for score in progress.scores)
    print(f"Dev CoNLL F1 before: {before:.1f}\nDev CoNLL F1 after: {max(before, *later):.1f}")
    if max(later) < before:
        print(f"Training only lowered it, to {max(later):.1f} at best: the weights are unchanged.")
    print(f"Wrote {output}. Use it with: acncr resolve --pretrained {output}")


def _train(run: Run, progress: Progress, steps: int, best: Path) -> None:
    pipe: Any = run.nlp.get_pipe(COMPONENT)
    if progress.steps:
        print(f"Going on from step {progress.steps}.", file=sys.stderr)
    interval = 1 if sys.stderr.isatty() else 30
    with tqdm(total=steps, initial=progress.steps, unit=" steps", mininterval=interval) as bar:
        for info in run.steps(lambda which: pipe.export(best) if which == "best" else None):
            bar.update(info["step"] - bar.n)
            if info["score"] is not None:
                bar.write(
                    f"Step {info['step']}: dev CoNLL F1 {100 * info['score']:.1f}", sys.stderr
                )
