import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import nshot
from nshot import paths
from nshot.errors import NshotError
from nshot.labelling.corpus import Corpus
from nshot.labelling.learners import learner_for
from nshot.methods import get_method
from nshot.metrics import outcomes
from nshot.metrics.scores import METRICS, Clusters
from nshot.models.shared import Shared
from nshot.report import advice
from nshot.report import labels as captions
from nshot.report.series import curves_of
from nshot.runner.experiment import grid_of
from nshot.runner.plan import plan_of
from nshot.store import files
from tests import toy
from tests.conftest import stored


def test_a_file_alone_compares_three_methods_up_to_all_its_labels(tickets, tiny_bert):
    scores = nshot.run(data=tickets, model=tiny_bert, seeds=[0, 1])
    assert set(scores["method"]) == {"quickfit", "prototypes", "tf-idf"}
    assert set(scores["metric"]) == {"accuracy", "macro_f1"}
    assert (set(scores["task"]), set(scores["examples"])) == ({"tickets"}, {30})
    assert scores.groupby("shots")["seeds"].max().to_dict() == {0: 1, 1: 2, 2: 2, 4: 2, 8: 1}
    assert scores.query("method == 'tf-idf' and shots == 8")["value"].tolist() == [100, 100]
    assert "accuracy of 100.0" in advice.sentences(stored(origin="local"))[0]


def test_every_row_is_scored_once_and_never_with_its_duplicate_in_support(nothing_shipped):
    file = toy.tickets(more="\n".join(["Wo ist es;Konto;", "wo  ist ES;Konto;", "Wo ist es;Zahlung;"]))
    [run] = plan_of([grid_of({"data": file, "method": "tf-idf", "shots": "max"})], Shared()).runs
    scored = [query.id for fold in run.trials for query in fold.queries]
    assert len(set(scored)) == len(scored) == 33
    for fold in run.trials:
        known, asked = ({"".join(e.text.lower().split()) for e in part} for part in (fold.support, fold.queries))
        assert known.isdisjoint(asked)
        assert len(known | asked) == 31


def test_a_rare_class_is_reported_and_stops_nothing(nothing_shipped, capsys):
    scores = nshot.run(data=toy.tickets(more="xxxx;Selten;"), method="tf-idf", shots=4, seeds=0).set_index("metric")
    assert "'Selten' (1)" in capsys.readouterr().err
    answers = nshot.sql("FROM outcomes")
    assert scores["value"]["accuracy"] == pytest.approx(100 * 30 / 31)
    assert scores["value"]["macro_f1"] == pytest.approx(
        100 * f1_score(answers["gold"], answers["prediction"], average="macro")
    )


def test_macro_f1s_error_is_the_jackknifes():
    generator = np.random.default_rng(0)
    gold = generator.choice(list("abcd"), 400, p=[0.6, 0.2, 0.1, 0.1])
    found = np.where(generator.random(400) < 0.7, gold, generator.choice(list("abcd"), 400))
    rows = [outcomes.Outcome(gold=a, prediction=b, correct=0, total=1) for a, b in zip(gold, found, strict=True)]
    metric = METRICS["macro_f1"]
    score = Clusters(list(map(str, range(400)))).score(metric, metric.counts(outcomes.fields_of(rows)))
    left_out = [100 * f1_score(np.delete(gold, n), np.delete(found, n), average="macro") for n in range(400)]
    assert np.linalg.norm(score.errors) == pytest.approx(np.std(left_out) * 399**0.5, rel=0.03)


def test_tf_idf_is_scikit_learns_pipeline_fitted_on_the_support_alone():
    examples = [example for example in nshot.read_examples("sample") if example.label]
    support, queries, labels = examples[:30], examples[30:], sorted({example.label for example in examples})
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True)
    model = LogisticRegression(alpha=0.1) if "alpha" in LogisticRegression().get_params() else LogisticRegression(C=10)
    model.fit(vectors.fit_transform(e.text for e in support), [e.label for e in support])
    theirs = model.predict_proba(vectors.transform(example.text for example in queries))
    method = get_method("tf-idf")
    learner = learner_for(method, method.find_model(None, None), Corpus(examples), Shared(), False, queries[:9])
    ours = learner.fit(support, labels, {}, seed=0).predict(queries)
    assert np.exp(ours.log_probabilities) == pytest.approx(theirs, abs=0.01)


def test_test_data_takes_the_place_of_cross_validation(tickets, capsys):
    test = toy.write(
        "test.jsonl", '{"text": "zzzz", "label": "rückgabe"}\n{"text": "qqqq qqqq, Nr. 1", "label": "Zahlung"}'
    )
    [row, _] = nshot.run(data=tickets, test_data=test, method="tf-idf", shots="max").itertuples()
    assert (row.split, row.examples, row.support_size, row.value) == ("test", 2, 29, 100)
    assert "in the test data too" in capsys.readouterr().err


def test_runs_on_a_users_data_are_never_published(tickets, prompt, monkeypatch):
    nshot.run(data=tickets, method="tf-idf", shots=1)
    with pytest.raises(NshotError, match="never published"):
        nshot.publish()
    prompt()
    assert nshot.publish() == 1
    assert set(nshot.scores(origin="shipped")["task"]) == {"mldoc"}
    written = "".join(str(files.read(path).to_pylist()) for path in files.listing(paths.local_results()))
    assert "zzzz" not in written
    assert str(tickets.parent) not in written
    monkeypatch.setenv("NSHOT_RESULTS", str(paths.SHIPPED))
    with pytest.raises(NshotError, match="never put in results/runs"):
        nshot.run(data=tickets, method="tf-idf", shots=2)


def test_a_file_named_as_a_task_is_not_mixed_with_it(nothing_shipped):
    assert set(nshot.run(data=toy.tickets("sst2.csv"), method="tf-idf", shots=1)["task"]) == {"sst2-own"}


def test_prompts_run_on_own_classes_and_translations(tickets, tiny_gpt):
    assert len(nshot.run(data=tickets, method="in-context", model=tiny_gpt, shots=0, limit=6)) == 2
    words = toy.write("words.csv", "text,translation\n" + "".join(f"w{n},e{n}\n" for n in range(10)))
    assert set(nshot.run(data=words, model=tiny_gpt, shots=2, seeds=0)["metric"]) == {"chrf", "accuracy"}


def test_own_sentences_train_a_tagger_for_each_fold(toy_data, tiny_bert):
    file = paths.data() / "conll" / "en" / "train.txt"
    settings = {
        "learning_rate": 5e-3,
        "head_learning_rate": 5e-3,
        "frozen_layers": "none",
        "epochs": 6,
        "batch_size": 16,
    }
    [row] = nshot.run(data=file, model=tiny_bert, **settings).itertuples()
    assert (row.setting, row.metric, row.examples) == ("in-language", "f1", 96)
    assert row.value > 90
    assert len(list(paths.checkpoints().glob(f"*/{paths.WEIGHTS}"))) == 5


def test_a_small_file_trains_for_more_epochs(nothing_shipped, tiny_bert):
    file = toy.write("few.conll", "".join(f"a B-PER\n{word} O\n\n" for word in "cegmt"))
    nshot.run(data=file, model=tiny_bert, frozen_layers=0)
    assert nshot.sql("SELECT spec ->> '$.options.grid[0].epochs' FROM runs").to_numpy().tolist() == [["30"]]


def test_ids_are_not_taken_for_texts():
    with pytest.raises(nshot.NshotError, match="not clear which column holds the texts"):
        nshot.read_examples(toy.write("ids.csv", "id,label\n1,a\n2,b\n3,a"))


def test_a_task_is_declared_in_toml_outside_the_package(nothing_shipped):
    for language in ("de", "fr"):
        toy.tickets(f"mine/{language}.csv")
    declaration = toy.write("mine/shop.toml", 'languages = ["de", "fr"]\nfiles.train = "{language}.csv"\n')
    scores = nshot.run(task=declaration, method="tf-idf", shots=2, seeds=0)
    assert (set(scores["task"]), set(scores["language"])) == ({"shop"}, {"de", "fr"})


def test_a_hub_dataset_gives_its_label_names_and_its_labelled_split(nothing_shipped):
    import datasets

    features = datasets.Features(sentence=datasets.Value("string"), label=datasets.ClassLabel(names=["bad", "good"]))
    for split, size in {"train": 12, "validation": 4, "test": 2}.items():
        rows = pd.DataFrame({"sentence": [f"{'xy'[n % 2] * 4} {split}{n}" for n in range(size)]})
        rows["label"] = -1 if split == "test" else rows.index % 2
        file = toy.write(f"hub/me/reviews/{split}.parquet", "")
        datasets.Dataset.from_pandas(rows, features=features).to_parquet(file)
    [row, _] = nshot.run(data="me/reviews", method="tf-idf", shots=2, seeds=0).itertuples()
    assert (row.task, row.split, row.examples) == ("reviews", "validation", 4)
    assert set(nshot.sql("FROM outcomes")["gold"]) == {"bad", "good"}


def test_each_language_is_scored_on_the_held_out_split_that_it_has(nothing_shipped):
    card = ["---", "configs:"]
    for language, splits in {
        "de": {"train": 12, "test": 6},
        "fr": {"train": 12, "validation": 4},
        "it": {"train": 8},
    }.items():
        card += [f"- config_name: {language}", "  data_files:"]
        for split, size in splits.items():
            rows = [f"{'xy'[n % 2] * 4} {language} {split}{n},{'xy'[n % 2]}" for n in range(size)]
            toy.write(f"hub/me/mixed/{language}-{split}.csv", "\n".join(["text,label", *rows]))
            card += [f"  - split: {split}", f"    path: {language}-{split}.csv"]
    toy.write("hub/me/mixed/README.md", "\n".join([*card, "---"]))

    def run(languages):
        task = toy.write("mixed.toml", f'hub = "me/mixed"\nconfig = "{{language}}"\nlanguages = {languages}')
        return nshot.run(task=task, method="tf-idf", shots=2, seeds=0).query("metric == 'accuracy'")

    found = run(["de", "fr"])[["language", "split", "examples"]]
    assert found.to_numpy().tolist() == [["de", "test", 6], ["fr", "validation", 4]]
    with pytest.raises(NshotError, match="'it' has no labelled test or validation split"):
        run(["de", "it"])


def two_label_columns(rows=20, flip=()):
    lines = [
        f"{'parcel' if n % 2 else 'money'} {n},{'ab'[(n + (n in flip)) % 2]},{'yn'[n % 3 > 0]}" for n in range(rows)
    ]
    return toy.write("inbox.csv", "\n".join(["text,label,urgent", *lines]))


@pytest.mark.parametrize(
    ("file", "settings", "editions"),
    [
        ({"rows": 30}, {}, {"20 rows", "30 rows"}),
        ({}, {"columns": {"label": "urgent"}}, {"columns as found", "label column urgent"}),
        ({"flip": (0, 1)}, {}, {"data version 1", "data version 2"}),
    ],
)
def test_another_version_of_a_file_is_another_curve_that_says_how_it_differs(nothing_shipped, file, settings, editions):
    nshot.run(data=two_label_columns(), method="tf-idf", shots=[1, 2], seeds=0)
    nshot.run(data=two_label_columns(**file), method="tf-idf", shots=[2, 4], seeds=0, **settings)
    curves = curves_of(result for result in stored(origin="local") if result.metric == "accuracy")
    assert sorted([result.shots for result in curve] for curve in curves) == [[1, 2], [2, 4]]
    assert {captions.system(curve[0]).removeprefix("character n-grams, ") for curve in curves} == editions
    assert len(nshot.compare("inbox").query("metric == 'accuracy'")) == 2  # one pair within each curve
    assert nshot.scores(origin="local")["problem"].nunique() == 2


def test_zero_shots_and_other_methods_on_the_same_file_stay_one_problem(nothing_shipped, tiny_gpt):
    nshot.run(data=two_label_columns(), method="tf-idf", shots=1, seeds=0)
    nshot.run(data=two_label_columns(), method="in-context", model=tiny_gpt, shots=[0, 1], seeds=0)
    assert set(nshot.scores(origin="local")["edition"]) == {""}
    assert len(nshot.compare("inbox").query("metric == 'accuracy'")) == 3


def test_a_training_file_that_has_grown_is_another_curve_on_the_same_test_data(nothing_shipped):
    test = toy.write("test.csv", "text,label\nmy parcel,b\nmy money,a")
    for rows, shots in ((20, [1, 2]), (30, [2, 4])):
        nshot.run(data=two_label_columns(rows), test_data=test, method="tf-idf", shots=shots, seeds=0)
    found = nshot.scores(origin="local").query("metric == 'accuracy'").groupby("edition")["shots"].agg(list)
    assert found.to_dict() == {"": [2, 4], "other training data 1": [1, 2]}


def test_two_translation_columns_are_two_problems(nothing_shipped, tiny_gpt):
    file = toy.write("words.csv", "\n".join(["text,de,fr", *(f"w{n},d{n},f{n}" for n in range(10))]))
    for column, shots in (("de", 0), ("fr", 1)):
        nshot.run(data=file, columns={"translation": column}, model=tiny_gpt, shots=shots, seeds=0)
    assert set(nshot.scores(origin="local")["edition"]) == {"translation column de", "translation column fr"}


def test_a_curve_joins_the_newest_version_of_each_language(nothing_shipped):
    task = toy.write("t.toml", 'languages = ["de", "fr"]\nfiles = { train = "inbox.csv" }')
    for rows, languages in ((10, ["de"]), (20, ["de", "fr"])):
        two_label_columns(rows)
        nshot.run(task=str(task), method="tf-idf", languages=languages, shots=1, seeds=0)
    found = nshot.scores(origin="local").query("metric == 'accuracy'").groupby("problem")["split_size"].agg(list)
    assert sorted(found) == [[10], [20, 20]]


def test_other_seeds_with_other_classes_are_no_other_version(nothing_shipped):
    file = toy.write("f.csv", "\n".join(["text,label", *(f"t{n},{'abcde'[n % 5]}" for n in range(50))]))
    for shots, seeds in ((1, [0, 1]), (2, [1, 2]), (3, [2, 3])):
        nshot.run(data=file, method="tf-idf", ways=2, shots=shots, seeds=seeds)
    assert set(nshot.scores(origin="local")["edition"]) == {""}


def test_a_curve_never_joins_two_trainings(nothing_shipped, tiny_bert):
    test = toy.write("test.csv", "text,label\nmy parcel,b\nmy money,a")
    for flip, shots in (((), [0, 1]), ((0, 1), [2])):
        files = {"data": two_label_columns(flip=flip), "test_data": test}
        nshot.run(**files, method="transfer", model=tiny_bert, frozen_layers=1, epochs=1, shots=shots, seeds=0)
    found = nshot.scores(origin="local").query("metric == 'accuracy'")
    assert set(found.query("edition == ''")["shots"]) == {2}


def test_transfer_takes_a_file_with_fewer_rows_than_folds(nothing_shipped, tiny_bert):
    scores = nshot.run(data=two_label_columns(4), method="transfer", model=tiny_bert, frozen_layers=1, epochs=1)
    assert set(scores["examples"]) == {4}


def test_each_setting_goes_to_the_methods_that_take_it(tickets, tiny_bert, tiny_gpt):
    scores = nshot.run(data=tickets, model=tiny_bert, shots=1, seeds=0, layer=1)
    variants = dict(zip(scores["method"], scores["variant"], strict=True))
    assert variants == {"quickfit": "", "prototypes": "layer 1", "tf-idf": ""}
    with pytest.raises(NshotError, match="Unknown setting 'epochs' for quickfit and prototypes and tf-idf"):
        nshot.run(data=tickets, model=tiny_bert, epochs=1)
