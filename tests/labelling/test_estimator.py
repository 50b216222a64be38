import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import nshot
from nshot import Classifier, NshotError

TEXTS = [f"{word} {word} {n}" for n in range(6) for word in ("zzzz", "qqqq")]


@pytest.mark.parametrize("labels", [["z", "q"], [10, 2], [True, False], [1.0, 0.0]])
def test_it_works_in_a_pipeline_with_labels_of_any_type(tiny_bert, labels):
    frame = pd.DataFrame({"text": TEXTS, "label": labels * 6}, index=range(50, 62))
    pipeline = make_pipeline(FunctionTransformer(lambda own: own["text"].str.lower()), Classifier(model=tiny_bert))
    assert cross_val_score(pipeline, frame, frame["label"], cv=2, scoring="roc_auc").tolist() == [1, 1]
    assert pipeline.fit(frame, frame["label"]).predict(frame).tolist() == labels * 6
    assert pipeline.classes_.tolist() == sorted(labels)


def test_it_is_searched_cloned_and_pickled(tiny_bert):
    grid = [{"method": ["tf-idf"]}, {"method": ["prototypes"], "model": [tiny_bert]}]
    best = GridSearchCV(Classifier(), grid, cv=2, error_score="raise").fit(TEXTS, ["z", "q"] * 6).best_estimator_
    assert not hasattr(clone(best), "classes_")
    assert (pickle.loads(pickle.dumps(best)).predict_proba(TEXTS) == best.predict_proba(TEXTS)).all()


def test_it_starts_from_names_and_takes_missing_labels_as_unlabelled(tiny_bert):
    model = Classifier({"A7": "zzzz", "qqqq": ""}, model=tiny_bert)
    assert model.fit([], [], unlabelled=TEXTS).predict(TEXTS).tolist() == ["A7", "qqqq"] * 6
    assert model.fit(pd.Series(TEXTS), pd.Series(["A7", *[pd.NA] * 11])).classes_.tolist() == ["A7", "qqqq"]
    assert model.score(["zzzz \ud83d", "qqqq", "zzzz"], ["A7", "A7", None]) == 0.5
    assert model.predict([]).shape == (0,)
    reviewed = model.review(pd.Series(["zzzz", None], index=["a", "b"]))
    assert reviewed.loc["a", ["prediction", "second_choice"]].tolist() == ["A7", "qqqq"]


def test_it_loads_with_a_moved_model_and_predicts_alike_in_any_batch(tiny_bert, tmp_path):
    here = shutil.copytree(tiny_bert, tmp_path / "here")
    noisy = [*[1, 2] * 3, *[2, 1] * 3]  # so that the encoder is tuned
    model = Classifier(model=here).fit(TEXTS, noisy)
    model.save(tmp_path / "saved")
    here.rename(tmp_path / "there")
    with pytest.raises(NshotError, match="Say where that is now"):
        Classifier.load(tmp_path / "saved")
    loaded = Classifier.load(tmp_path / "saved", model=tmp_path / "there")
    assert loaded._fitted.predictor.tuned
    texts = ["z", *TEXTS, "qqqq " * 10]
    together = loaded.predict_proba(texts)
    alone = [Classifier.load(tmp_path / "saved", tmp_path / "there").predict_proba([text]) for text in texts[:3]]
    assert np.concatenate(alone) == pytest.approx(together[:3], abs=1e-4)
    assert loaded.classes_.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "newer nshot"), ({"method": "in-context"}, "for experiments"), ({"labels": 5}, "damaged")],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    Classifier(method="tf-idf").fit(TEXTS, ["z", "q"] * 6).save(tmp_path)
    manifest = tmp_path / "predictor.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(NshotError, match=message):
        nshot.Classifier.load(tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.predict(["a"]), "not been fitted"),
        (lambda model: model.save("x"), "not been fitted"),
        (lambda model: model.fit("one text", ["a"]), "not one str"),
        (lambda model: model.fit(["a", "b"], ["x"]), "2 texts and 1 labels"),
        (lambda model: model.fit([1, 2], ["x", "y"]), "Item 0 of texts is int"),
        (lambda model: model.fit(["a", "b"], [["x"], ["x", "y"]]), "Each text takes one label"),
        (lambda model: model.fit(["a", "b"], ["x", "x"]), "'x' only"),
        (lambda model: model.fit(np.full((2, 3), "a"), ["x", "y"]), "two for pairs"),
        (lambda model: model.set_params(method="svm").fit(["a", "b"], ["x", "y"]), "Unknown method"),
        (lambda model: model.fit(["a", "b"], ["x", "y"]).predict([("a", "b")]), "single texts"),
        (lambda model: model.fit(["x", "y"] * 3, list("abcdef")), "Give the texts first"),
        (lambda model: model.fit(["a", "b"], ["x", "y"]).review(["a"], accuracy=0.95), "percentage above 1"),
        (lambda model: model.load(None), "folder = None"),
    ],
)
def test_a_wrong_argument_is_a_plain_error(call, message):
    with pytest.raises(NshotError, match=message):
        call(Classifier(method="tf-idf"))
