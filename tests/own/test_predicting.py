import csv
import json

import openpyxl
import pandas as pd
import pytest

import nshot
from nshot.errors import NshotError
from nshot.formats.options import FileOptions
from nshot.labelling.inputs import Source
from tests import toy


@pytest.mark.parametrize("method", ["quickfit", "prototypes", "tf-idf"])
def test_the_unlabelled_rows_are_filled_in_for_german_excel(tickets, tmp_path, tiny_bert, method):
    nshot.predict(tickets, output=tmp_path / "out.csv", method=method, model=None if method == "tf-idf" else tiny_bert)
    assert (
        (tmp_path / "out.csv")
        .read_bytes()
        .startswith(b"\xef\xbb\xbfText;Kategorie;Nr;prediction;probability;second_choice;needs_review\r\n")
    )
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


@pytest.fixture
def new_texts():
    return toy.write("new.txt", "zzzz, zzzz\nqqqq, qqqq\nkkkk kkkk\n")


def test_names_alone_label_a_file_with_one_text_on_each_line(nothing_shipped, new_texts, tiny_bert):
    frame = nshot.predict(labels=["zzzz", "qqqq", "kkkk"], queries=new_texts, model=tiny_bert)
    assert frame["text"].tolist() == ["zzzz, zzzz", "qqqq, qqqq", "kkkk kkkk"]
    assert frame["prediction"].tolist() == ["zzzz", "qqqq", "kkkk"]


def test_a_column_of_other_things_is_not_taken_for_the_labels_of_named_categories(nothing_shipped, tiny_bert):
    rows = "".join(f"{word} {word} {n},{['mail', 'chat'][n % 2]}\n" for n in range(9) for word in ("zzzz", "qqqq"))
    frame = nshot.predict(toy.write("s.csv", f"text,channel\n{rows}"), labels="zzzz,qqqq", model=tiny_bert)
    assert frame["prediction"].tolist() == ["zzzz", "qqqq"] * 9


@pytest.mark.parametrize(
    ("name", "content", "labelled"),
    [
        ("a.csv", "message,channel,country\n" + "zzzz one.,mail,de\nqqqq two.,chat,fr\n" * 4, 0),
        ("b.csv", "message,channel,mine\n" + "zzzz one.,mail,zzzz\nqqqq two.,chat,QQQQ\n" * 4, 8),
        ("c.csv", "message,topic\n" + "zzzz one.,old\nqqqq two.,older\n" * 4, 8),
        ("d.csv", "message,Team\n" + "zzzz one.,old\nqqqq two.,older\nthree.,\n" * 4, 8),
        ("e.txt", "text\n" + "zzzz, one.\nqqqq two.\n" * 4, 0),
    ],
)
def test_the_categories_settle_which_column_holds_the_labels(name, content, labelled):
    reading = Source(toy.write(name, content), FileOptions()).read_labelled({"zzzz": "", "qqqq": ""})
    assert len(reading.labelled) == labelled
    assert len(reading.examples) >= 8


def test_one_category_that_is_also_a_channel_does_not_make_the_channels_labels():
    file = toy.write("a.csv", "message,channel\n" + "zzzz one.,mail\nqqqq two.,chat\n" * 4)
    assert not Source(file, FileOptions()).read_labelled(dict.fromkeys(["zzzz", "qqqq", "chat"], "")).labelled


def test_a_listed_name_joins_the_files_classes_in_their_spelling(tickets, tmp_path, tiny_bert):
    nshot.predict(tickets, labels={"zahlung": "qqqq", "wwww": ""}, model=tiny_bert, save=tmp_path / "saved")
    assert nshot.Classifier.load(tmp_path / "saved").classes_.tolist() == ["Konto", "Rückgabe", "Zahlung", "wwww"]


@pytest.mark.parametrize("method", ["quickfit", "prototypes", "tf-idf"])
def test_a_saved_classifier_predicts_the_same_and_holds_no_text(tickets, new_texts, tmp_path, tiny_bert, method):
    model, folder = None if method == "tf-idf" else tiny_bert, tmp_path / "saved"
    before = nshot.predict(tickets, new_texts, method=method, model=model, save=folder)
    pd.testing.assert_frame_equal(nshot.predict(classifier=folder, queries=new_texts), before)
    assert before["prediction"].tolist() == ["Rückgabe", "Zahlung", "Konto"]
    assert not any(b"zzzz" in file.read_bytes() for file in folder.iterdir())
    with pytest.raises(NshotError, match=r"holds a classifier.*overwrite=True"):
        nshot.predict(tickets, method=method, model=model, save=folder)


def test_a_saved_classifier_reads_the_column_that_it_learnt_from(nothing_shipped, tmp_path):
    support = toy.write("s.csv", "Betreff,Langtext,label\na,zzzz zzzz,z\na,qqqq qqqq,q\n")
    nshot.predict(support, method="tf-idf", columns={"text": "2"}, save=tmp_path / "saved")
    queries = toy.write("q.csv", "text,Langtext\nqqqq qqqq qqqq,zzzz\n")
    assert nshot.predict(classifier=tmp_path / "saved", queries=queries)["prediction"].tolist() == ["z"]


def test_dataframes_keep_their_index_and_the_type_of_their_labels(nothing_shipped):
    frame = pd.DataFrame({"text": ["zzzz", "qqqq", "zzzz z", "qqqq q"], "label": [10, 2, 10, 2]})
    new = pd.DataFrame({"text": ["qqqq", None, "zzzz"], "when": pd.to_datetime(["2020-01-01"] * 3)}, index=[*"abc"])
    predicted = nshot.predict(frame, new, method="tf-idf")
    pd.testing.assert_frame_equal(predicted[["text", "when"]], new)
    assert predicted["prediction"].dropna().to_dict() == {"a": 2, "c": 10}
    assert nshot.run(data=frame, test_data=frame.assign(text=frame["text"] + " x"), method="tf-idf", shots=1)[
        "value"
    ].tolist() == [100, 100]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"support": 5}, "support takes a file's name"),
        ({"support": None}, "nothing to learn from"),
        ({"support": None, "labels": ["a", "b"]}, "need texts"),
        ({"support": None, "labels": ["billing"], "queries": ["x"]}, "'billing' only"),
        ({"support": None, "labels": ["zz", "qq"], "queries": ["x"]}, "needs labelled rows"),
        ({"labels": 5}, "list of names"),
        ({"labels": [["a", "b"]]}, "list of names"),
        ({"labels": pd.Series(["new", None]).unique()}, "'new' has none"),
        ({"save": __file__ + "/below"}, "is a file"),
        ({"accuracy": 0.9}, "accuracy = 0.9"),
        ({"output": 5}, "output = 5"),
        ({"ouput": "x.csv"}, "Unknown setting 'ouput'"),
        ({"classifier": "saved"}, "has learnt already"),
        ({"support": None, "method": None, "classifier": "nowhere", "queries": ["x"]}, "does not exist"),
    ],
)
def test_a_wrong_argument_is_a_plain_error(tickets, arguments, message):
    with pytest.raises(NshotError, match=message):
        nshot.predict(**{"support": tickets, "method": "tf-idf"} | arguments)
