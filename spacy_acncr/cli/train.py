"""`acncr train`"""

import math
import shutil
import sys
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import spacy
import typer
from spacy.tokens import Doc, DocBin
from tqdm import tqdm

from .. import storage
from ..batch.faults import Faults
from ..batch.jobs import PARSER, check_pipeline, default_pipeline
from ..formats import Format
from ..formats.brackets import UnpairedBracket
from ..formats.streams import name_of, write_chunks
from ..model.encoder.loading import depth_of
from ..model.settings import Settings
from ..model.weights import COMPONENT
from ..text.clusters import read_clusters
from ..training.checkpoint import Progress
from ..training.config_parts import make_frozen_parser, shipped_config
from ..training.corpus import make_corpus
from ..training.run import Run, prefer_cuda
from .common import Encoding, Model, read_corpus

MULTILINGUAL = "FacebookAI/xlm-roberta-base"
_EVALUATIONS, _WARM_UP = 4, 0.15
_TUNING_STEPS, _PASSES, _WORDS_A_STEP, _TUNED_LAYERS = 200, 4, 700, 6
_MARK = "acncr_train"
"""In the meta of a pipeline that this command wrote, and so may replace."""


class _Stage(NamedTuple):
    config: str
    steps: int
    overrides: dict[str, Any]


def train(
    train: Annotated[Path, typer.Argument(help="The corpus to learn from: a file or a folder.")],
    dev: Annotated[
        Path, typer.Argument(help="Other documents, which choose the weights and calibrate them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the model.")],
    pretrained: Annotated[
        str | None,
        typer.Option(
            help="The weights to start from: en-base (default), en-large, en-fast or a folder."
        ),
    ] = None,
    lang: Annotated[
        str | None,
        typer.Option(help="spaCy's code for the language. Any but en gets a new model."),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            help=f"Train a new model on this encoder. Default with --lang: {MULTILINGUAL}."
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1, help="Batches of about 700 words. Default: 200, or for a new model four passes."
        ),
    ] = None,
    source: Annotated[
        Format | None, typer.Option("--from", help="Their format, if the names do not tell.")
    ] = None,
    model: Model = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Train acncr on your own clusters, in any of the formats of `acncr convert`.

    OUTPUT is a pipeline for `spacy.load` and `spacy evaluate`, which --pretrained and
    config={"pretrained": OUTPUT} can name too. After an interruption, the same command goes on
    from the checkpoint in OUTPUT.training.

    \b
    Examples:
      acncr train train.conllu dev.conllu -o my-model
      acncr train train.conllu dev.conllu -o norwegian --lang nb
    """
    _check_output(output)
    if encoder and pretrained:
        raise typer.BadParameter("--encoder starts a new model, so leave out --pretrained.")
    if lang not in (None, "en") and not pretrained:
        encoder = encoder or MULTILINGUAL
    lang = (lang or "en") if encoder else _language_of(pretrained or "en-base", lang, output)
    try:
        spacy.blank(lang)
    except ImportError as error:
        raise typer.BadParameter(
            f"spaCy cannot tokenise --lang {lang}; xx serves any. {error}"
        ) from None
    if model:
        check_pipeline(model)
    elif not encoder and default_pipeline(COMPONENT, pretrained) == PARSER:
        model = PARSER
    layers = min(Settings.layers, depth_of(encoder)) if encoder else 0

    work, common = Path(f"{output.resolve()}.training"), {"nlp.lang": lang, "paths.parser": model}
    corpora = {"train": _corpus(train, source, encoding), "dev": _corpus(dev, source, encoding)}
    for name, docs in corpora.items():
        write_chunks([DocBin(docs=docs, store_user_data=True).to_bytes()], work / f"{name}.spacy")
        common[f"paths.{name}"] = str(work / f"{name}.spacy")
    if encoder:
        batches = sum(min(1, len(doc) / _WORDS_A_STEP) for doc in corpora["train"])
        steps = steps or max(_TUNING_STEPS, math.ceil(_PASSES * batches))
        stages = _from_scratch(encoder, layers, steps, work)
    else:
        start = {"paths.start_from": pretrained or "en-base"}
        stages = [_Stage("finetune", steps or _TUNING_STEPS, start)]
    prefer_cuda()
    scores = [_run(stage, common, work / stage.config) for stage in stages][-1]
    _write(work / stages[-1].config / "best", output, lang, model, work / "dev.spacy")
    shutil.rmtree(work / "cache", ignore_errors=True)

    before, *later = (100 * score for score in scores)
    print(f"Dev CoNLL F1 before: {before:.1f}\n" * (not encoder), end="")
    print(f"Dev CoNLL F1 after: {max(before, *later):.1f}")
    if max(later) < before and not encoder:
        print(f"Training only lowered it, to {max(later):.1f} at best: the weights are unchanged.")
    print(f"Wrote {output}. Use it with: acncr resolve --pretrained {output}")


def _check_output(output: Path) -> None:
    if not ((output / "config.cfg").is_file() and storage.read_meta(output).get(_MARK)):
        storage.check_exportable(output, COMPONENT)


def _language_of(pretrained: str, asked: str | None, output: Path) -> str:
    start = storage.find_weights(pretrained, COMPONENT)
    if not storage.holds(start, COMPONENT):
        raise ValueError(
            f"{pretrained} is not for {COMPONENT}; give --pretrained en-base or en-fast."
        )
    if output.resolve() in (start.resolve(), start.resolve().parent):
        raise typer.BadParameter("--output would replace the starting weights; name a new folder.")
    own = storage.language_of(storage.read_meta(start), asked or "en")
    if asked not in (None, own):
        raise typer.BadParameter(f"{pretrained} is for {own}. For {asked}, leave out --pretrained.")
    return own


def _corpus(path: Path, source: Format | None, encoding: str) -> list[Doc]:
    faults = Faults()
    docs = list(read_corpus([path], source, encoding, faults))
    if any(kind is not UnpairedBracket for kind in faults.kinds):
        raise typer.Exit(1)
    if not any(len(cluster) > 1 for doc in docs for cluster in read_clusters(doc)):
        raise ValueError(f"{name_of(path)}: no document has a cluster of two mentions or more.")
    return docs


def _from_scratch(encoder: str, layers: int, steps: int, work: Path) -> list[_Stage]:
    """The scorers, then the actor. Both read the tokens that the pipeline will make."""
    both: dict[str, Any] = {"paths.cache": str(work / "cache")}
    both |= {f"corpora.{name}.gold_tokens": False for name in ("train", "dev")}
    shape = {"encoder": encoder, "layers": layers, "tuned_layers": min(_TUNED_LAYERS, layers)}
    start = {"paths.start_from": str(work / "supervised" / "best")}
    return [
        _Stage(
            "supervised", steps, both | {f"components.acncr.model.{k}": v for k, v in shape.items()}
        ),
        _Stage("actor-critic", math.ceil(min(steps, 1200) / 4), both | start),
    ]


def _run(stage: _Stage, common: dict[str, Any], folder: Path) -> list[float]:
    """Leaves the best weights in the folder, and returns the score of each evaluation."""
    steps, best = stage.steps, folder / "best"
    schedule = {
        "training.max_steps": steps,
        "training.eval_frequency": math.ceil(steps / _EVALUATIONS),
        # The first step has a rate of 0, so its score is that of the starting weights.
        "training.optimizer.learn_rate.warmup_steps": min(30, math.ceil(_WARM_UP * steps)),
        "training.optimizer.learn_rate.total_steps": steps + 1,
    }
    config = spacy.util.load_config(
        shipped_config(stage.config), common | stage.overrides | schedule
    )
    progress = Progress.of(config, folder / "checkpoint")
    if progress.finished and best.exists():
        return progress.scores
    progress = Progress(progress.run) if progress.finished else progress
    run = Run(config, folder / "checkpoint", progress)
    pipe: Any = run.nlp.get_pipe(COMPONENT)
    if progress.steps:
        print(f"Going on from step {progress.steps}.", file=sys.stderr)
    interval = 1 if sys.stderr.isatty() else 30
    with tqdm(
        desc=stage.config, total=steps, initial=progress.steps, unit=" steps", mininterval=interval
    ) as bar:
        for info in run.steps(lambda which: pipe.export(best) if which == "best" else None):
            bar.update(info["step"] - bar.n)
            if info["score"] is not None:
                bar.write(
                    f"Step {info['step']}: dev CoNLL F1 {100 * info['score']:.1f}", sys.stderr
                )
    return progress.scores


def _write(best: Path, output: Path, lang: str, parser: str | None, dev: Path) -> None:
    """A pipeline around the calibrated weights. Like an export, it holds only what was trained."""
    nlp = spacy.blank(lang)
    pipe: Any = nlp.add_pipe(COMPONENT)
    pipe.from_disk(best)
    if parser:
        make_frozen_parser(parser)(nlp)
    pipe.calibrate(make_corpus(dev)(nlp))
    nlp.meta[_MARK] = True
    earlier = storage.files_in(output) if storage.holds(output, COMPONENT) else []
    pipe.export(output / COMPONENT)
    for path in earlier:
        path.unlink(missing_ok=True)
    nlp.to_disk(output, exclude=[COMPONENT])
