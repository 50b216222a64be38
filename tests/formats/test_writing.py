"""A predicted table keeps what the user had, and nshot reads it back the same."""

import datetime
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nshot.formats.files import from_table
from nshot.formats.limits import LOCAL
from nshot.formats.options import FileOptions
from nshot.formats.output import FORMATS, ExtendedTable
from nshot.formats.records import from_records
from nshot.labelling.fitted import Verdict
from tests.formats.samples import TICKETS, found, json_lines, reading, table, workbook


def predicted(content, name, suffix, label="parts", **options):
    read = reading(content, name, **options)
    return ExtendedTable(
        read.table, read.layout, ["prediction", "probability"], dict.fromkeys(read.rows, (label, 0.5))
    ).encoded(suffix)


PIECES = ["+ve", "-ve", "@bob", "=1+1", "'=x", "''+y", "'tis", "007", "-5", '"so"', "a,b", "c;d", "é", "x\ny"]
cells = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map(" ".join)


@pytest.mark.parametrize("suffix", FORMATS)
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(rows=st.lists(st.tuples(cells, st.sampled_from(PIECES[:9])), min_size=1, max_size=5))
def test_every_format_reads_back_the_same(suffix, rows):
    written = predicted(json_lines(lambda text, label: {"text": text, "label": label}, rows), "f.jsonl", suffix, "=x")
    assert found(written, f"out{suffix}") == rows
    assert {label for _, label in found(written, f"out{suffix}", label="prediction")} == {"=x"}


@pytest.mark.parametrize("header", ["", "Anliegen,Team"])
def test_the_added_columns_are_not_taken_for_the_labels(header):
    read = reading(table(header))
    predictions = {row: ("ab"[row % 2], 0.5, "ba"[row % 2], ["unsure", "fits no class"][row % 2]) for row in read.rows}
    assert found(ExtendedTable(read.table, read.layout, Verdict._fields, predictions).encoded(".csv")) == TICKETS


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("has_label_column", [True, False])
@pytest.mark.parametrize("saved_as", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_typed_labels_are_read_back_as_labels(saved_as, has_label_column, suffix):
    first = reading(
        b"text,label\nThe first text.,old\nThe second text.,\n"
        if has_label_column
        else b"text\nThe first text.\nThe second text.\n"
    )
    read = reading(ExtendedTable(first.table, first.layout).encoded(saved_as), f"in{saved_as}")
    written = ExtendedTable(read.table, read.layout, labels=dict(zip(read.rows, ["new", "=x"], strict=True)))
    assert found(written.encoded(suffix), f"out{suffix}") == [("The first text.", "new"), ("The second text.", "=x")]


def test_a_typed_label_goes_into_its_nested_field_and_joins_a_hub_files_names():
    read = reading(b'{"text": "One.", "meta": {"label": "a", "n": 1}}', "in.jsonl")
    assert ExtendedTable(read.table, read.layout, labels={1: "b"}).records() == [
        {"text": "One.", "meta": {"label": "b", "n": 1}}
    ]
    features = {"label": {"_type": "ClassLabel", "names": ["neg", "pos"]}}
    records = enumerate({"text": f"Text {n}.", "label": n} for n in (0, 1, -1))
    read = from_table(from_records("hub.parquet", records, LOCAL, features), FileOptions(), LOCAL)
    written = ExtendedTable(read.table, read.layout, labels={3: "pos"}).encoded(".parquet")
    assert [label for _, label in found(written, "out.parquet")] == ["neg", "pos", "pos"]


def formatted(book, sheet):
    for column, (name, value, pattern) in enumerate(
        [("Time", datetime.time(9, 30), "hh:mm"), ("Code", 1067, "00000"), ("Off", 0.25, "0%")], start=2
    ):
        sheet.write(0, column, name)
        sheet.write(1, column, value, book.add_format({"num_format": pattern}))
    sheet.write_formula(2, 3, "=D2+1", None, 1068)
    sheet.write_blank(1, 9, None, book.add_format({"bold": True}))
    chart = book.add_chart({"type": "bar"})
    chart.add_series({"values": "=Rows!$D$2:$D$3"})
    sheet.insert_chart("L1", chart)


def test_a_workbook_keeps_its_cells_formats_formulas_charts_and_other_sheets():
    original = workbook(then=formatted, About=[["Made today"]], Rows=[["text", "label"], *TICKETS])
    written = predicted(original, "f.xlsx", ".xlsx", "=evil()")
    before, after = (zipfile.ZipFile(io.BytesIO(content)) for content in (original, written))
    assert [name for name in before.namelist() if before.read(name) != after.read(name)] == ["xl/worksheets/sheet2.xml"]
    sheet = openpyxl.load_workbook(io.BytesIO(written), data_only=True)["Rows"]
    assert [cell.value for cell in sheet[1][5:7]] == ["prediction", "probability"]
    assert [(cell.value, cell.number_format) for cell in sheet[2][2:7]] == [
        (datetime.time(9, 30), "hh:mm"),
        (1067, "00000"),
        (0.25, "0%"),
        ("=evil()", "General"),
        (0.5, "General"),
    ]
    assert (sheet["F2"].data_type, sheet["D3"].value, sheet["J2"].font.b) == ("s", 1068, True)
    assert found(written, "out.xlsx") == TICKETS
    assert b",09:30,01067,25%," in predicted(original, "f.xlsx", ".csv")


def sheet_after_predicting(then):
    written = predicted(workbook(then=then, Rows=[["text", "label"], *TICKETS]), "f.xlsx", ".xlsx")
    return openpyxl.load_workbook(io.BytesIO(written))["Rows"]


def test_a_filter_takes_in_the_new_columns_so_that_sorting_keeps_rows_whole():
    assert sheet_after_predicting(lambda _, sheet: sheet.autofilter("A1:B7")).auto_filter.ref == "A1:D7"
    assert sheet_after_predicting(lambda _, sheet: sheet.autofilter("A1:A7")).auto_filter.ref == "A1:A7"


def test_a_table_takes_in_the_new_columns():
    columns = [{"header": "text"}, {"header": "label"}]
    [own] = sheet_after_predicting(lambda _, sheet: sheet.add_table("A1:B7", {"columns": columns})).tables.values()
    assert (own.ref, own.autoFilter.ref) == ("A1:D7", "A1:D7")
    assert [(column.id, column.name) for column in own.tableColumns][1:] == [
        (2, "label"),
        (3, "prediction"),
        (4, "probability"),
    ]


def test_json_lines_are_valid_json_and_keep_their_nesting():
    content = '{"data": {"text": "a", "scores": [NaN, Infinity]}, "label": ["x"]}'
    record = json.loads(predicted(content, "f.jsonl", ".jsonl"), parse_constant=pytest.fail)
    assert record["data"] == {"text": "a", "scores": [None, "inf"]}
    assert (record["label"], record["prediction"]) == (["x"], "parts")


def test_parquet_keeps_its_types_and_an_odd_row_keeps_its_cells():
    frame = pd.DataFrame(TICKETS, columns=["text", "label"]).assign(size=pd.array([1] * 6, "int8"))
    assert pd.read_parquet(io.BytesIO(predicted(frame.to_parquet(), "f.parquet", ".parquet")))["size"].dtype == "int8"
    assert predicted(table("text,label") + "a, b,x\n", "f.csv", ".csv").endswith(b"\r\na,b,x,,\r\n")
