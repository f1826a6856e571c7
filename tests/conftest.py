import re
from pathlib import Path

import pytest
import spacy
from hypothesis import HealthCheck, settings
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_acncr.cli import app
from spacy_acncr.formats import Format, read_docs
from spacy_acncr.formats.records import fail
from spacy_acncr.text.clusters import read_clusters, write_clusters

ROOT = Path(__file__).parent.parent
STORY = (
    "Maria bought a bicycle from an old shop in Lisbon. She rides it to her office. "
    "The shop closed last year, and its owner retired. He sent Maria a postcard."
)

SMALL = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "layers": 2, "tuned_layers": 1}
SMALL_OVERRIDES = {f"components.acncr.model.{name}": value for name, value in SMALL.items()}

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def parser():
    return spacy.load("en_core_web_sm")


def with_component(name, pipeline=None, **config):
    nlp = spacy.load(pipeline or ("en_core_web_sm" if name == "acncr_adaptive" else "blank:en"))
    nlp.add_pipe(name, config=config)
    return nlp


@pytest.fixture(scope="session")
def nlp():
    return with_component("acncr")


@pytest.fixture(scope="session")
def fast():
    return with_component("acncr", pretrained="en-fast")


@pytest.fixture(scope="session")
def after_parser():
    return with_component("acncr", "en_core_web_sm", pretrained="en-fast")


@pytest.fixture(scope="session")
def adaptive():
    return with_component("acncr_adaptive")


@pytest.fixture(params=["nlp", "fast", "adaptive"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public corpora in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def paths(tmp_path_factory):
    """Config overrides that train and evaluate on the sample."""
    path, vocab = tmp_path_factory.mktemp("corpus") / "sample.spacy", spacy.blank("en").vocab
    docs = read_docs(ROOT / "assets" / "sample.conllu", Format.CONLLU, vocab, fail)
    DocBin(docs=docs, store_user_data=True).to_disk(path)
    return {"paths.train": str(path), "paths.dev": str(path)}


@pytest.fixture
def in_a_scratch_folder(tmp_path, monkeypatch, adaptive):
    """The command then takes the adaptive resolver, which is loaded already."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(adaptive.get_pipe("acncr_adaptive"), "warns", False)
    monkeypatch.setattr("spacy_acncr.batch.jobs._mend_tokenizer", lambda tokenizer: None)
    monkeypatch.setattr("spacy_acncr.batch.jobs.load_pipeline", lambda model: adaptive)


def acncr(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def texts(doc, prefix="coref"):
    """Each cluster as the words of its mentions."""
    return [
        [" ".join(doc[a:b].text.split()) for a, b in cluster]
        for cluster in read_clusters(doc, prefix)
    ]


def marked(nlp, text):
    """A Doc with the clusters of a text such as "[Ana]1 lost [her]1 keys"."""
    plain, starts, clusters = "", [], {}
    for part in re.split(r"(\[|\]\d)", text):
        if part == "[":
            starts.append(len(plain))
        elif re.fullmatch(r"\]\d", part):
            clusters.setdefault(part, []).append((starts.pop(), len(plain)))
        else:
            plain += part
    doc = nlp(plain)
    spans = [[doc.char_span(*m, alignment_mode="expand") for m in c] for c in clusters.values()]
    write_clusters(doc, [[(span.start, span.end) for span in cluster] for cluster in spans])
    return doc
