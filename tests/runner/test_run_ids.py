import json
import shutil

import pytest

import nshot
from nshot import paths
from nshot.methods import METHODS, get_method
from nshot.models.shared import Shared
from nshot.runner.experiment import Grid, grid_of, read_experiment
from nshot.runner.plan import plan_of
from nshot.spec import RunSpec
from nshot.store import files
from tests import tiny, toy

GRID = {"languages": "de", "shots": 1, "seeds": 0}
CHANGES = {
    "grid": {
        "languages": "en",
        "shots": 2,
        "seeds": 1,
        "limit": 5,
        "shot_unit": "total",
        "support_language": "en",
        "ways": 2,
    },
    "in-context": {
        "demonstrations": 2,
        "retrieval": "random",
        "direction": "from-english",
        "dtype": "bfloat16",
        "directive": "Do it",
        "template": "{text} ->",
        "delimiter": "",
        "separator": " | ",
        "label_words": {"CCAT": "firms"},
        "max_tokens": 3,
        "chat": True,
        "by_language": {"de": {"directive": "Los"}},
        "prompts": [{"directive": "Do it"}],
    },
    "quickfit": {
        "names": False,
        "unlabelled": False,
        "tuning": False,
        "descriptions": {"CCAT": "News of firms"},
        "precision": "float32",
    },
    "prototypes": {
        "layer": 1,
        "pooling": "first",
        "centre": False,
        "precision": "float32",
        "episodes": 5,
        "episode_queries": 2,
        "classes": "unseen",
        "trained_layers": 1,
        "training_episodes": 7,
    },
    "transfer": {
        "recipe": "paper",
        "source_language": "de",
        "select_on": "target",
        "adaptation": "encoder",
        "gold_pos": True,
        "precision": "float32",
        "training_seed": 1,
        "learning_rate": 0.1,
        "head_learning_rate": 0.1,
        "batch_size": 3,
        "batch_tokens": 99,
        "epochs": 9,
        "frozen_layers": "none",
        "pooling": "first",
    },
}
NEEDS = {
    "retrieval": {"demonstrations": 2},
    "direction": {"task": "word-translation"},
    "select_on": {"epochs": [1, 2]},
    "gold_pos": {"task": "toy-parsing"},
    "centre": {"support_language": "en"},
    "episode_queries": {"episodes": 5},
    "training_episodes": {"trained_layers": 1},
}


def run_id(**settings):
    [run] = plan_of([grid_of({"task": "mldoc", **GRID, **settings})], Shared()).runs
    return run.id


def test_the_changes_below_cover_every_setting():
    assert CHANGES["grid"].keys() == Grid.model_fields.keys() - {
        *["method", "task", "data", "test_data", "columns", "encoding", "sheet", "header_row", "model", "settings"],
        "fixed_support",  # it needs the real data, and has the test below
    }
    for method in METHODS:
        for_servers = {"endpoint", "scoring", "concurrency", "timeout"}  # test_endpoints.py has them
        assert CHANGES.get(method, {}).keys() == get_method(method).settings_type.model_fields.keys() - for_servers


def test_a_fixed_support_set_makes_a_new_run(real_data):
    grid = {"method": "tf-idf", "task": "hwu64", "languages": "en", "shots": 5}
    assert run_id(**grid) != run_id(**grid, fixed_support=True)


@pytest.mark.parametrize(("part", "name"), [(part, name) for part, changes in CHANGES.items() for name in changes])
def test_every_setting_makes_a_new_run(toy_data, tiny_gpt, part, name):
    base = {"method": "in-context" if part == "grid" else part, "model": tiny_gpt, **NEEDS.get(name, {})}
    assert run_id(**base) != run_id(**base, **{name: CHANGES[part][name]})


@pytest.mark.parametrize(("part", "name"), [(part, name) for part in [*CHANGES][1:] for name in CHANGES[part]])
def test_every_setting_of_a_method_makes_another_system_with_its_own_caption(toy_data, tiny_gpt, part, name):
    base = {"task": "mldoc", **GRID, "method": part, "model": tiny_gpt, **NEEDS.get(name, {})}
    grids = [grid_of(base), grid_of(base | {name: CHANGES[part][name]})]
    usual, changed = plan_of(grids, Shared()).runs
    in_language = name == "source_language"  # that is another setting of the same system
    assert str(usual) != str(changed) or (in_language and changed.design.setting == "in-language")


def test_the_weights_count_and_their_location_does_not(toy_data, tiny_gpt, tmp_path):
    original = run_id(method="in-context", model=tiny_gpt)
    moved = shutil.copytree(tiny_gpt, tmp_path / "tiny-gpt")
    assert run_id(method="in-context", model=str(moved)) == original
    assert run_id(method="in-context", model=tiny.language_model(moved, "gpt2", initializer_range=0.1)) != original


@pytest.mark.parametrize("file", ["german.test", "german.train.1000", "english.train.1000"])
def test_the_data_counts_and_its_order_does_not(toy_data, tiny_bert, tmp_path, file):
    original = run_id(method="transfer", model=tiny_bert)
    lines = (tmp_path / "data" / "mldoc" / file).read_text().splitlines(keepends=True)
    toy.write(f"mldoc/{file}", "".join(reversed(lines)))
    assert run_id(method="transfer", model=tiny_bert) == original
    toy.write(f"mldoc/{file}", "".join(lines).replace("CCAT", "MCAT", 1))
    assert run_id(method="transfer", model=tiny_bert) != original


def test_a_new_method_version_makes_a_new_run(toy_data, tiny_gpt, monkeypatch):
    original = run_id(method="in-context", model=tiny_gpt)
    monkeypatch.setattr(get_method("in-context"), "version", 99)
    assert run_id(method="in-context", model=tiny_gpt) != original


def test_only_taggers_whose_tokenizer_has_bare_spaces_are_marked_as_dropping_them(toy_data, tiny_bert, tiny_gpt):
    def drops(task, model):
        [run] = plan_of([grid_of({"method": "transfer", "task": task, "model": model, **GRID})], Shared()).runs
        return run.spec.options.drops_bare_spaces

    assert [drops("conll", tiny_gpt), drops("conll", tiny_bert), drops("mldoc", tiny_gpt)] == [True, None, None]


def test_settings_that_change_nothing_make_no_new_run(toy_data, tiny_gpt):
    base = {"method": "in-context", "model": tiny_gpt, "shots": 0}
    assert run_id(**base) == run_id(**base, seeds=7, limit=10_000, ways=4, shot_unit="total", dtype="float32")


@pytest.mark.parametrize("experiment", ["sst2", "word-translation", "ud-pos"])
def test_a_shipped_experiment_has_nothing_left_to_compute(real_data, experiment):
    grids = read_experiment(paths.HOME / "results" / "experiments" / f"{experiment}.toml", {"shots": [0, 1]})
    runs = plan_of(grids, Shared()).runs
    assert runs
    assert {run.id for run in runs} <= files.finished()


def test_the_shipped_runs_ids_still_follow_from_their_specs():
    runs = nshot.sql("SELECT run_id, result_id, spec FROM runs WHERE seed < 2 AND shots < 5")
    assert len(runs)
    for run in runs.itertuples():
        fields = json.loads(run.spec)
        spec = RunSpec(**fields | {"options": get_method(fields["method"]).options_type(**fields["options"])})
        assert (spec.run_id, spec.result_id) == (run.run_id, run.result_id)


def test_every_shipped_results_choices_follow_from_its_spec_as_they_did_when_it_ran():
    query = "SELECT scores.variant AS read, runs.variant AS written FROM scores JOIN runs USING (result_id)"
    variants = nshot.sql(f"SELECT DISTINCT * FROM ({query})")
    assert len(variants) > 5
    assert variants["read"].tolist() == variants["written"].tolist()
