"""Training in large batches: it computes what the component does, and it learns."""

import json
import random
import shutil
from dataclasses import replace

import collect_text
import numpy as np
import prepare
import pytest
import torch
from collect_passages import long_passages, short_passages, write
from conftest import ROOT, SMALL, STORY, with_component
from hypothesis import given
from hypothesis import strategies as st

from spacy_acncr.bulk import forward, losses, models
from spacy_acncr.bulk.batches import Stream, collate, read_records, write_records
from spacy_acncr.bulk.optimizer import orthogonalise
from spacy_acncr.bulk.recipe import read_recipe
from spacy_acncr.bulk.records import DECIDED, IDLE, MARKED, VERB, make_record
from spacy_acncr.bulk.run import Run
from spacy_acncr.bulk.table import BatchTable, token_attributes
from spacy_acncr.doc.reading import read_text
from spacy_acncr.english.knowledge import Knowledge
from spacy_acncr.english.spans import SpanFeatures
from spacy_acncr.neural import objective
from spacy_acncr.neural.pair_features import MentionTable
from spacy_acncr.nn.settings import Objective, Settings
from spacy_acncr.training.gold import Gold

CPU = torch.device("cpu")
WORDS = (
    "the a The U.S. US United States National Health Service NHS Dr. Okafor 's it its she I you "
    'we they itself report reports old new long and of in said sold , . " ( )'
).split()
RECIPE = """
steps = 30
tokens = 150
warmup = 0.1
stages = [{until = 0.5, sources = {dev = 1.0}}, {until = 1.0, sources = {SOURCES}}]
[learners.small]
rate = 0.002
encoder_rate = 0.0003
table_rate = 0.02
dropout = 0.0
encoder_dropout = 0.0
settings = {encoder = "ENCODER", layers = 2, tuned_layers = 1, window = 64, antecedents = 40}
""".replace("ENCODER", SMALL["encoder"])


@pytest.fixture(scope="module")
def knowledge():
    return Knowledge.load()


@pytest.fixture(scope="module")
def network():
    return models.load_teacher("en-fast", CPU)


@pytest.fixture(scope="module")
def exact():
    nlp = with_component("acncr", pretrained="en-fast", precision="float32")
    return nlp.get_pipe("acncr").load()


def record_of(network, knowledge, text, gold=None):
    return make_record(text, gold, knowledge, {network.settings: network.encoder.tokenizer})


def batch_of(network, records):
    batch = collate(records, [network.settings])
    return {name: x if x.is_floating_point() else x.long() for name, x in batch.items()}


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14), st.booleans())
def test_a_batch_has_the_pair_features_of_a_text(parser, knowledge, words, parsed):
    text = read_text(parser.make_doc(" ".join(words)), parser if parsed else None, markup=False)
    features = SpanFeatures(text)
    bounds = features.enumerate((0, len(text)), 8)
    heads, rows = features.describe(bounds)[0], np.arange(len(bounds))
    pool = np.minimum(rows[:, None], rows)
    attributes = torch.tensor(token_attributes(text, knowledge.lexicon)).long()
    table = BatchTable(attributes, torch.tensor(bounds), torch.tensor(heads), 8)
    wanted = MentionTable(text, bounds, heads, knowledge.lexicon).features(rows, pool)
    assert np.array_equal(table.features(torch.tensor(rows), torch.tensor(pool)), wanted)


@torch.no_grad()
def test_a_batch_scores_each_text_as_the_component_does(parser, network, knowledge, exact):
    sources = ["I sold the car and its roof rack.", STORY * 8, "She is my boss."]
    texts = [read_text(parser(source)) for source in sources]
    texts[1] = texts[1].without_parse()
    real = exact.network
    found = [real.detect(text, knowledge, learning=True) for text in texts]
    starts = np.cumsum([0, *map(len, texts)])
    bounds = np.concatenate([d.bounds + start for d, start in zip(found, starts, strict=False)])

    batch = batch_of(network, [record_of(network, knowledge, text) for text in texts])
    rows = {(a, b): row for row, (a, b, _) in enumerate(batch["spans"].tolist())}
    kept = torch.tensor([rows[a, b] for a, b in bounds.tolist()])
    mentions = forward.detect(network, batch, kept)
    shared = torch.searchsorted(mentions.kept, kept)
    vectors, logits = mentions.vectors[shared], mentions.logits[shared]
    scores = forward.rank(network, batch, forward.pair_up(network, batch, kept), vectors, logits)

    assert torch.allclose(logits, torch.cat([d.logits for d in found]), atol=1e-3)
    rankings = (
        r for t, d in zip(texts, found, strict=True) for r in real.rank(t, knowledge, d, None)
    )
    best = torch.cat([ranking.scores.amax(1) for ranking in rankings])
    assert torch.allclose(scores.fine.amax(1).clamp(min=-99), best.clamp(min=-99), atol=1e-2)


WRONG = {(0, 3): 1, (12, 13): 1, (5, 6): 2, (9, 10): 2, (14, 15): 2}


@pytest.mark.parametrize(
    "gold",
    [
        Gold(WRONG),
        Gold(WRONG, masked={(14, 16)}),
        Gold(WRONG, all_mentions=dict.fromkeys(WRONG, "person")),
        Gold(WRONG, partial=True),
        Gold(WRONG, partial=True, decided={(9, 10), (12, 13), (14, 15)}),
    ],
)
@torch.no_grad()
def test_labels_cost_a_batch_what_they_cost_the_component(parser, network, knowledge, exact, gold):
    text = read_text(parser("The old mill closed. It was sold to Ann, and she loved its roof."))
    batch = batch_of(network, [record_of(network, knowledge, text, gold)])
    options = Objective(partial_preferences=True), "best", exact.constraints
    wanted = objective._loss(exact.network, knowledge, text, gold, *options).item()
    assert wanted > 10
    assert losses.gold_loss(network, batch).item() == pytest.approx(wanted, rel=1e-3)


def test_a_partly_marked_document_labels_heads_and_denies_no_mention(parser, network, knowledge):
    text = read_text(parser("The old mill closed. It was sold."))
    gold = Gold({(0, 3): 1, (5, 6): 1}, partial=True, decided={(5, 6)})
    record = record_of(network, knowledge, text, gold)
    spans = map(tuple, record["spans"][:, :2].tolist())
    labels = dict(zip(spans, record["labels"].tolist(), strict=True))
    assert {tuple(row[:3]) for row in labels.values()} == {(-1, -1, -1)}
    assert [labels[span][3:] for span in ((0, 3), (1, 3), (5, 6), (3, 4))] == [
        [1, MARKED],
        [1, IDLE],
        [1, DECIDED],
        [VERB, IDLE],
    ]
    wrong = record_of(network, knowledge, text, replace(gold, clusters={(5, 6): 1}))
    costs = [losses.gold_loss(network, batch_of(network, [r])) for r in (record, wrong)]
    assert costs[0] < 0.5 < costs[1]


def test_records_survive_their_file_and_sources_get_their_shares(
    parser, network, knowledge, tmp_path
):
    texts = {"short": "It is.", "long": STORY}
    records = {n: record_of(network, knowledge, read_text(parser(t))) for n, t in texts.items()}
    for name, record in records.items():
        write_records([record] * 3, tmp_path / name / "0.safetensors")
        read = read_records(tmp_path / name / "0.safetensors")[2]
        assert all(np.array_equal(read[key], record[key], equal_nan=True) for key in record)
    shares = {tmp_path / "short": 0.25, tmp_path / "long": 0.75}
    sizes = next(iter(Stream(shares, 2000, [network.settings], 0)))["document"].bincount()
    assert sizes[sizes == 3].sum() / sizes.sum() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("shape", [(3, 32, 80), (2, 90, 40)])
def test_a_step_is_about_as_large_in_every_direction(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalise(matrices))
    assert values.min() > 0.6 and values.max() < 1.25


def test_a_teacher_and_its_student_learn_pause_and_load(paths, tmp_path, capsys):
    shutil.copy(paths["paths.dev"], tmp_path / "dev.spacy")
    (tmp_path / "free.jsonl").write_text(json.dumps({"text": STORY}) + "\n\n")
    recipes = [tmp_path / "teacher.toml", tmp_path / "student.toml"]
    for path, sources in zip(recipes, ("dev = 1.0", "dev = 0.8, free = 0.2"), strict=True):
        path.write_text(RECIPE.replace("SOURCES", sources))
    prepared, models_ = tmp_path / "prepared", (read_recipe(recipes[0]).learners["small"].settings,)
    for source in ("dev.spacy", "free.jsonl"):
        for job in prepare.jobs_for(tmp_path / source, prepared, models_):
            prepare.prepare(job)
        assert not list(prepare.jobs_for(tmp_path / source, prepared, models_))

    assert not Run(read_recipe(recipes[0]), prepared, tmp_path / "teacher").train(pause_after=0)
    resumed = Run(read_recipe(recipes[0]), prepared, tmp_path / "teacher")
    assert resumed.step == 1 and resumed.train()
    teacher = str(tmp_path / "teacher" / "small")
    assert Run(read_recipe(recipes[1]), prepared, tmp_path / "student", teacher).train()
    reports = [line for line in capsys.readouterr().out.splitlines() if line.startswith("step 30,")]
    assert [float(line.split("dev links ")[1].split()[0]) > 80 for line in reports] == [True, True]
    nlp = with_component("acncr", pretrained=str(tmp_path / "student" / "small"))
    assert [m.text for m in nlp("Tom lost his keys again.")._.coref.clusters[0]] == ["Tom", "his"]


def test_unprepared_documents_are_named(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace("SOURCES", "dev = 1.0"))
    with pytest.raises(FileNotFoundError, match="dev has no prepared documents"):
        Run(read_recipe(tmp_path / "recipe.toml"), tmp_path, tmp_path / "out")


def test_what_was_prepared_of_an_older_text_goes(tmp_path):
    source, settings = tmp_path / "free.jsonl", (Settings(),)
    paths = []
    for text in ("It rained.", "It snowed."):
        source.write_text(json.dumps({"text": text}))
        ((_, _, path, _),) = prepare.jobs_for(source, tmp_path, settings)
        path.parent.mkdir(exist_ok=True)
        path.touch()
        paths.append(path)
    assert [path.exists() for path in paths] == [False, True]


def test_passages_are_collected_as_they_were_written(parser, tmp_path):
    passages = ["It rained.\n\nZoë left.", "she said so"]
    write([*passages, ""], tmp_path / "free.jsonl.bz2", random.Random(0))
    docs = collect_text.documents(parser, tmp_path / "free.jsonl.bz2", 0.0)
    assert sorted(doc.text for doc in docs) == passages


@pytest.mark.parametrize("line", ['{"text": 3}', '{"body": "It is."}', "It is."])
def test_a_bad_passage_is_named_by_its_line(tmp_path, line):
    (tmp_path / "free.jsonl").write_text('{"text": "It is."}\n' + line)
    with pytest.raises(ValueError, match=r"free\.jsonl:2: "):
        list(prepare.jobs_for(tmp_path / "free.jsonl", tmp_path, ()))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("until = 1.0", "until = 0.9", "until = 1"),
        ("SOURCES", "dev = 0", "share above 0"),
        ("warmup = 0.1", "warmup = 0", "warmup between"),
        ("tokens =", "words =", "words"),
        ("stages =", "phases =", "stages: Field required"),
        ("window =", "widow =", "small.settings.widow"),
        ("rate = 0.002", 'rate = ""', "small.rate: .* number"),
        ("layers = 2", "layers = 0", "layers cannot be 0"),
        ("steps = 30", "steps = ", "line 2"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "bad.toml").write_text(RECIPE.replace(old, new).replace("SOURCES", "dev = 1"))
    with pytest.raises(ValueError, match=rf"bad\.toml: .*{cause}"):
        read_recipe(tmp_path / "bad.toml")


@pytest.mark.parametrize("name", ["teacher", "students"])
def test_the_recipes_end_and_their_rates_rise_and_fall(name):
    recipe = read_recipe(ROOT / "recipes" / f"{name}.toml")
    assert recipe.stages[-1].until == 1
    assert [recipe.rate_at(x) for x in (0, recipe.warmup, 1, 1.1)] == pytest.approx([0, 1, 0, 0])


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=90), min_size=1, max_size=6))
def test_passages_lose_no_paragraph_and_short_ones_invent_no_word(paragraphs):
    text = "\n".join(map(" ".join, paragraphs))
    assert "\n\n".join(long_passages([text], random.Random(0))) == text.replace("\n", "\n\n")
    for short in short_passages([text], 1.0, random.Random(0)):
        assert all(word.strip(".") in text.lower() for word in short.lower().split())
