"""Each folder holds classifiers as a released nshot saved them, on made-up texts, and what that release predicted."""

import json
from pathlib import Path

import numpy as np
import pytest

import nshot
from nshot.methods.quickfit.method import QUICKFIT
from nshot.methods.saving import FORMAT
from tests.conftest import model_or_skip


@pytest.mark.parametrize("method", ["quickfit", "prototypes", "tf-idf"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_format_predicts_as_it_did(version, method):
    if method != "tf-idf":
        model_or_skip(QUICKFIT.default_model)
    folder = Path(__file__).with_name(f"format-{version}")
    predicted = json.loads((folder / "predicted.json").read_bytes())
    model, expected = nshot.Classifier.load(folder / method), predicted["by_method"][method]
    assert model.classes_.tolist() == expected["classes"]
    np.testing.assert_allclose(model.predict_proba(predicted["texts"]), expected["probabilities"], atol=1e-3)
