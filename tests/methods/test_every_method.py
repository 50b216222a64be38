"""What must hold for every registered method."""

import random
import string

import numpy as np
import pytest

import nshot
from nshot import paths
from nshot.methods import METHODS, saving
from nshot.metrics.predictions import LabelScores
from nshot.models.shared import Shared
from nshot.runner.experiment import grid_of
from nshot.runner.plan import plan_of
from nshot.runner.runs import Learners
from tests import toy

MEMORISING = {
    "learning_rate": 5e-3,
    "head_learning_rate": 5e-3,
    "frozen_layers": "none",
    "epochs": 25,
    "batch_size": 20,
}
NEAR_COPIES = [str, str.upper, "{}.".format, " “{}”～\u200b".format, lambda text: chr(ord(text[0]) + 0xFEE0) + text[1:]]
WAYS_TO_FIT = [(name, kind) for name, method in METHODS.items() for kind in method.kinds if kind != "multiple-choice"]
TASKS = {"classification": "mldoc", "translation": "word-translation", "entities": "conll"}


@pytest.fixture
def settings_for(tiny_bert, tiny_gpt):
    def settings(name, **wanted):
        method = METHODS[name]
        model = {"encoder": tiny_bert, "language model": tiny_gpt, None: None}[method.model_role]
        taken = {key: value for key, value in wanted.items() if key in method.settings_type.model_fields}
        return {"method": name, "model": model, **taken}

    return settings


def random_rows(count, seed):
    generator = random.Random(seed)
    return [("".join(generator.choices(string.ascii_lowercase, k=6)), generator.choice("AB")) for _ in range(count)]


def write(name, rows):
    return toy.write(name, "text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))


@pytest.fixture(params=["cross-validation", "test data"])
def leaky_files(request, nothing_shipped):
    """Labels are random, and every query has near copies with its label. Only a leak can beat chance."""
    rows = random_rows(60, seed=0)
    copies = [(NEAR_COPIES[n % 5](text), label) for n, (text, label) in enumerate(rows)]
    if request.param == "cross-validation":
        return {"data": write("both.csv", rows + copies)}
    return {"data": write("train.csv", copies + random_rows(20, seed=1)), "test_data": write("test.csv", rows)}


@pytest.mark.parametrize("name", METHODS)
def test_random_labels_score_at_chance_though_the_queries_have_near_copies(name, leaky_files, settings_for):
    shots = 2 if METHODS[name].prompts else 0 if METHODS[name].shots_for_own_data == (0,) else "max"
    scores = nshot.run(**settings_for(name, **MEMORISING | {"epochs": 12}), **leaky_files, shots=shots, seeds=0)
    assert scores["value"][0] < 68


@pytest.mark.parametrize("name", METHODS)
def test_nothing_that_a_learner_or_predictor_gets_holds_a_query_or_its_answer(name, leaky_files, settings_for):
    def letters(example):
        return "".join(filter(str.isalpha, example.text.encode("ascii", "replace").decode().lower()))[-5:]

    plan = plan_of([grid_of({**settings_for(name), **leaky_files, "shots": 2})], Shared(paths.checkpoints()))
    for unit in plan.units:
        for run, trial in [(one, trial) for one in unit.runs for trial in one.trials]:
            setup = Learners(unit, plan.shared).of(run, trial).setup
            learnt_from = [*trial.support, *(e for texts in trial.unlabelled.values() for e in texts)]
            learnt_from += [e for split in (setup.source, setup.dev) if split for e in split.examples]
            assert learnt_from
            assert set(map(letters, learnt_from)).isdisjoint(map(letters, trial.queries))
            assert not any(e.label for e in (*trial.inputs, *setup.upcoming.inputs, *setup.upcoming.support))


@pytest.mark.parametrize(("name", "kind"), WAYS_TO_FIT)
def test_a_saved_predictor_loads_and_predicts_the_same(name, kind, toy_data, settings_for, tmp_path):
    grid = {"task": TASKS.get(kind, f"toy-{kind}"), "languages": "de", "shots": 1, "seeds": 0, "limit": 4}
    settings = settings_for(name, frozen_layers=1, epochs=1, directive="", template="{text}:", precision="float32")
    plan = plan_of([grid_of(grid | settings)], Shared(paths.checkpoints()))
    [unit], [run] = plan.units, plan.runs
    [trial] = run.trials
    predictor = Learners(unit, plan.shared).of(run, trial).fit(trial.support, trial.labels, trial.unlabelled, seed=0)
    predictor.save(tmp_path / "saved")
    assert sorted(path.suffix for path in (tmp_path / "saved").iterdir()) == [".json", ".safetensors"]

    before, after = (
        own.predict(trial.inputs) for own in (predictor, saving.Saved.read(tmp_path / "saved").predictor(Shared()))
    )
    if isinstance(before, LabelScores):
        assert after.labels == before.labels
        np.testing.assert_allclose(after.log_probabilities, before.log_probabilities, atol=1e-4)
    else:
        assert after == before

    arrays = tmp_path / "saved" / saving.ARRAYS
    arrays.write_bytes(arrays.read_bytes()[:-1] + b"\x7f")
    with pytest.raises(nshot.NshotError, match="is damaged"):
        saving.Saved.read(tmp_path / "saved")


def test_a_folder_that_is_no_predictor_is_named(tmp_path):
    with pytest.raises(nshot.NshotError, match="not a saved classifier"):
        saving.Saved.read(tmp_path)
