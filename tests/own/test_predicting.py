import csv
import json
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import log_softmax

import nshot
from nshot.errors import NshotError
from nshot.example import Example
from nshot.labelling.calibration import fit_calibrated
from nshot.metrics.predictions import LabelScores
from tests import toy


@pytest.mark.parametrize("method", ["quickfit", "prototypes", "tf-idf"])
def test_the_unlabelled_rows_are_filled_in_for_german_excel(tickets, tmp_path, tiny_bert, method):
    nshot.predict(tickets, output=tmp_path / "out.csv", method=method, model=None if method == "tf-idf" else tiny_bert)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfText;Kategorie;Nr;prediction;probability\r\n")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines(), delimiter=";"))
    assert [row[:3] for row in rows[:-2]] == list(csv.reader(tickets.read_text("cp1252").splitlines(), delimiter=";"))[
        :-2
    ]
    assert [row[2:4] for row in rows[-3:]] == [["29", ""], ["'=1+1", "Rückgabe"], ["99", "Zahlung"]]
    assert rows[-1][4].startswith("0,")


@pytest.mark.parametrize("method", ["in-context", "transfer"])
def test_a_method_for_experiments_labels_no_file(tickets, tiny_bert, method):
    with pytest.raises(NshotError, match="is for experiments"):
        nshot.predict(tickets, method=method, model=tiny_bert)


def test_a_workbook_holds_no_formula_and_every_format_keeps_the_rows(tickets, tmp_path):
    queries = toy.write("new.csv", "Export\nid,text,prediction\n007,=zzzz,old\n\n8,qqqq,\n")
    for suffix in ("xlsx", "jsonl", "parquet"):
        nshot.predict(tickets, queries, tmp_path / f"out.{suffix}", "tf-idf")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [row[:4] for row in sheet.values] == [
        ("Export", None, None, None),
        ("id", "text", "prediction", "prediction 2"),
        ("007", "=zzzz", "old", "Rückgabe"),
        (None, None, None, None),
        ("8", "qqqq", None, "Zahlung"),
    ]
    assert (sheet["B3"].data_type, sheet["E3"].data_type) == ("s", "n")
    records = list(map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines()))
    assert records[0]["text"] == pd.read_parquet(tmp_path / "out.parquet")["text"][0] == "=zzzz"


def test_new_texts_are_read_from_the_column_of_the_same_name(nothing_shipped):
    support = toy.write("s.csv", "Betreff,Langtext,label\na,zzzz zzzz,z\na,qqqq qqqq,q\n")
    queries = toy.write("q.csv", "Langtext,Betreff\nzzzz,qqqq qqqq qqqq qqqq qqqq\n")
    assert nshot.predict(support, queries, method="tf-idf", columns={"text": "2"})["prediction"].tolist() == ["z"]


def test_an_input_is_never_overwritten(tickets):
    before, link = tickets.read_bytes(), tickets.with_name("link.csv")
    link.symlink_to(tickets)
    for output in (tickets, link):
        with pytest.raises(NshotError, match="never overwritten"):
            nshot.predict(tickets, output=output, method="tf-idf")
    assert tickets.read_bytes() == before


@pytest.mark.parametrize("sharpness", [0.05, 30])
def test_probabilities_are_calibrated_whatever_the_scores_scale(sharpness):
    generator = np.random.default_rng(0)
    gold = generator.integers(3, size=3000)
    evidence = 1.5 * (1.5 * np.eye(3)[gold] + generator.normal(size=(3000, 3)))
    examples = [Example(text=str(n), label="abc"[label]) for n, label in enumerate(gold)]
    sizes = []

    def predict(inputs):
        scores = log_softmax(sharpness * evidence[[int(example.text) for example in inputs]], axis=1)
        return LabelScores(("a", "b", "c"), scores)

    def fit(support, labels, unlabelled, seed):
        sizes.append(len(support))
        return SimpleNamespace(predict=predict)

    scores = fit_calibrated(SimpleNamespace(fit=fit), examples[:1000], {}).predict(examples[1000:]).log_probabilities
    right, chances = scores.argmax(1) == gold[1000:], np.exp(scores.max(1))
    for part in (chances < 0.8, chances >= 0.8):
        assert chances[part].mean() == pytest.approx(right[part].mean(), abs=0.04)
    assert sizes[-1] == 1000


def test_one_example_of_each_class_predicts_and_says_that_it_is_not_calibrated(nothing_shipped, capsys):
    assert nshot.predict(toy.tickets(count=3), method="tf-idf")["prediction"].tolist()[-2:] == ["Rückgabe", "Zahlung"]
    assert "could not be calibrated" in capsys.readouterr().err


def test_an_existing_output_is_kept_unless_it_may_be_overwritten_and_then_stays_private(tickets):
    output = toy.write("out.csv", "mine")
    output.chmod(0o600)
    with pytest.raises(NshotError, match=r"exists.*overwrite=True"):
        nshot.predict(tickets, output=output, method="tf-idf")
    assert output.read_text() == "mine"
    nshot.predict(tickets, output=output, method="tf-idf", overwrite=True)
    assert ("prediction" in output.read_text("utf-8-sig"), output.stat().st_mode & 0o777) == (True, 0o600)
