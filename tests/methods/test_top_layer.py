"""Transfer's adaptation of a classifier by its top layer. The toy task's German teaches other than its English."""

import numpy as np
import pytest
import torch

from nshot import paths
from nshot.errors import NshotError
from nshot.example import Example
from nshot.methods.saving import Saved
from nshot.methods.transfer import top_layer
from nshot.methods.transfer.heads import TextClassifier
from nshot.models.lower_layers import LowerLayers
from nshot.models.shared import Shared
from nshot.runner.experiment import grid_of
from nshot.runner.plan import plan_of
from nshot.runner.runs import Learners

TRAINING = {"learning_rate": 5e-3, "head_learning_rate": 5e-3, "epochs": 6, "batch_size": 16, "frozen_layers": "none"}


@pytest.fixture
def fitted(toy_data, tiny_bert):
    """Gives the inputs, and a predictor for each run."""

    def fit(language, shots, **changes):
        grid = {"method": "transfer", "task": "mldoc", "model": tiny_bert, "languages": language, "shots": shots}
        settings = TRAINING | {"adaptation": "top-layer", "seeds": 0, "precision": "float32"} | changes
        plan = plan_of([grid_of(grid | settings)], Shared(paths.checkpoints()))
        learners = Learners(plan.units[0], plan.shared)
        trials = [(run, run.trials[0]) for run in plan.runs]
        return trials[0][1].inputs, [learners.of(run, t).fit(t.support, t.labels, {}, seed=0) for run, t in trials]

    return fit


def scores(predictor, inputs):
    return predictor.predict(inputs).log_probabilities


def test_only_the_top_layers_attention_changes_and_a_saved_copy_predicts_the_same(fitted, tmp_path):
    inputs, (plain, tuned) = fitted("de", [0, 4])
    before, after = plain.learnt().arrays, tuned.learnt().arrays
    changed = [name for name in after if not np.array_equal(before[name], after[name])]
    assert changed
    assert all(".layer.1.attention." in name for name in changed)
    tuned.save(tmp_path / "saved")
    restored = Saved.read(tmp_path / "saved").predictor(Shared())
    np.testing.assert_allclose(scores(restored, inputs), scores(tuned, inputs), atol=1e-4)
    assert not np.allclose(scores(plain, inputs), scores(tuned, inputs), atol=1e-3)


def test_the_lower_layers_read_each_text_once_and_change_no_score(fitted, monkeypatch):
    inputs, [alone] = fitted("de", 0)
    computed, read = LowerLayers._computed, []

    def counted(self, batch):
        read.extend(tuple(row[row > 0].tolist()) for row in batch["input_ids"] * batch["attention_mask"])
        return computed(self, batch)

    monkeypatch.setattr(LowerLayers, "_computed", counted)
    _, (plain, *tuned) = fitted("de", [0, 4, 8])
    read_before_predicting = len(read)
    for predictor in tuned:
        predictor.predict(inputs)
    assert len(read) == read_before_predicting >= len({example.text for example in inputs})
    np.testing.assert_allclose(scores(plain, inputs), scores(alone, inputs), atol=1e-4)


def test_a_model_that_is_good_enough_on_its_support_set_is_left_as_it_is(fitted, monkeypatch):
    monkeypatch.setattr(top_layer, "GOOD_ENOUGH", 0.4)
    inputs, (plain, adapted) = fitted("de", [0, 8])
    assert np.array_equal(scores(plain, inputs), scores(adapted, inputs))


def test_examples_that_the_model_was_trained_on_change_nothing(fitted):
    inputs, (plain, adapted) = fitted("en", [0, 8], adaptation="head")
    assert np.array_equal(scores(plain, inputs), scores(adapted, inputs))


@pytest.mark.parametrize(("shots", "changes"), [(1, {}), (4, {"frozen_layers": 2})])
def test_with_one_shot_or_a_frozen_top_layer_the_head_is_refitted(fitted, monkeypatch, shots, changes):
    monkeypatch.setattr(top_layer, "GOOD_ENOUGH", 1.1)
    inputs, [chosen] = fitted("de", shots, **changes)
    _, [refitted] = fitted("de", shots, **changes, adaptation="head")
    assert np.array_equal(scores(chosen, inputs), scores(refitted, inputs))


def test_a_tagger_has_no_such_adaptation(transfer):
    with pytest.raises(NshotError, match="adapts classifiers only"):
        transfer(task="toy-tagging", shots=1, adaptation="top-layer")


def test_tuning_in_the_default_precision_agrees_with_float32(fitted):
    """On a processor with bfloat16, the lower layers' weights are then in a layout that torch cannot copy."""
    inputs, (plain, tuned) = fitted("de", [0, 4], precision="mixed")
    _, [exact] = fitted("de", [4])
    assert not np.allclose(scores(plain, inputs), scores(tuned, inputs), atol=1e-3)
    assert np.mean(scores(tuned, inputs).argmax(1) == scores(exact, inputs).argmax(1)) > 0.9


@pytest.mark.parametrize(("shots", "learnt"), [("aabb", [0.8, 0.2]), ("abbb", [0.25, 0.75])])
def test_on_unreadable_texts_the_sources_class_shares_stay_unless_the_shots_have_their_own(shots, learnt):
    head = TextClassifier(2, ["a", "b"]).eval()
    head.linear.weight.data = torch.eye(2)
    support, source = ([Example(label=label) for label in labels] for labels in (shots, "a" * 799 + "b" * 199))
    frozen, vector = top_layer.head_for_tuning(head, support, source), torch.zeros(1, 2, requires_grad=True)
    optimiser = torch.optim.SGD([vector], lr=0.3)
    for _ in range(100):
        optimiser.zero_grad()
        frozen.loss(vector.expand(len(support), 2), support).backward()
        optimiser.step()
    assert head.linear(vector).softmax(1)[0].tolist() == pytest.approx(learnt, abs=1e-3)
