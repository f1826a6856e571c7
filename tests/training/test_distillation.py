"""Learning from a teacher, on unlabelled text."""

import pytest
import spacy
import torch
from conftest import SMALL, STORY, texts
from spacy.training import Example

from spacy_acncr.model.encoder.embedded import EmbeddedEncoder
from spacy_acncr.training.distillation import _by_entity, _entities


def test_a_student_inherits_its_teachers_head_and_learns_from_unlabelled_text(fast):
    nlp = spacy.load("en_core_web_sm")
    config = {"model": SMALL, "linker": "best", "objective": {"teacher": "en-fast", "dropout": 0.0}}
    pipe = nlp.add_pipe("acncr", config=config)
    examples = [Example(nlp.make_doc(STORY), nlp.make_doc(STORY))]
    spacy.util.fix_random_seed(0)
    pipe.initialize(lambda: examples)
    assert pipe.network.pairs.biaffine.weight.equal(
        fast.get_pipe("acncr").load().network.pairs.biaffine.weight
    )
    pipe.network.spans.cheap_output.bias.data -= 12
    assert texts(nlp(STORY)) != texts(fast(STORY))
    optimizer = pipe.create_optimizer()
    optimizer.learn_rate = 5e-4
    losses = [pipe.update(examples, sgd=optimizer)["acncr"] for _ in range(40)]
    assert losses[-1] < 0.2 * losses[0]
    assert texts(nlp(STORY)) == texts(fast(STORY))


def test_a_second_student_reads_the_teachers_vectors_from_the_cache(tmp_path, monkeypatch):
    def first_loss():
        nlp = spacy.blank("en")
        objective = {"teacher": "en-fast", "dropout": 0.0, "cache": str(tmp_path)}
        pipe = nlp.add_pipe("acncr", config={"linker": "best", "objective": objective})
        examples = [Example(nlp.make_doc(STORY), nlp.make_doc(STORY))]
        pipe.initialize(lambda: examples, start_from="en-fast")
        read.clear()
        loss = pipe.update(examples)["acncr"]
        return loss, pipe._teacher.encoder in read

    read, compute = [], EmbeddedEncoder._compute
    monkeypatch.setattr(
        EmbeddedEncoder, "_compute", lambda self, *a: read.append(self) or compute(self, *a)
    )
    (first, computed), (second, computed_again) = first_loss(), first_loss()
    assert (computed, computed_again) == (True, False)
    assert first == second  # so nothing was dropped out


def test_a_teachers_entities_follow_its_likeliest_links():
    odds = torch.zeros(6, 6)
    odds[1, 0], odds[2, 1], odds[3, 0], odds[3, 2], odds[4, 3] = 0.9, 0.6, 0.2, 0.3, 0.7
    assert _entities(odds).tolist() == [0, 0, 0, 3, 3, 5]


@pytest.mark.parametrize("seed", range(5))
def test_a_student_may_link_to_any_mention_of_the_entity(seed):
    torch.manual_seed(seed)
    odds, entities = torch.randn(4, 8).softmax(1), torch.randint(3, (4, 7))
    pooled = _by_entity(odds.log(), entities).exp()
    for own, numbers, found in zip(odds, entities, pooled, strict=True):
        wanted = [own[0], *(own[1:][numbers == number].sum() for number in numbers)]
        assert torch.allclose(found, torch.stack(wanted))
