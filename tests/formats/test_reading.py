import csv
import io
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import nshot
from nshot.errors import NshotError
from nshot.formats.files import read
from nshot.formats.limits import LOCAL, Limits
from nshot.formats.options import FileOptions
from nshot.formats.table import Ambiguous
from tests.formats.samples import account, found, workbook

PIECES = ["Größe", "café", "no", "€5", "#1", '"so"', "a,b", "c;d", "e\tf", "g\nh", "NA", "=1+1", "it's", "„ja“"]
LABELS = ["0", "1", "yes", "no", "NA", "None", "null", "Übel", "a, b"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(" ".join)
examples = st.lists(st.tuples(texts, st.sampled_from([*LABELS, ""])), min_size=1, max_size=8)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@st.composite
def as_saved(draw):
    """Examples, and a grid of them as a person might lay it out."""
    clean = draw(examples)
    header = [draw(st.sampled_from(names)) for names in (["text", " Text ", "Nachricht"], ["label", "LABEL "])]
    rows = [[*header, "Nr"], *([text, draw(st.sampled_from([label, f" {label} "])), "7"] for text, label in clean)]
    order = draw(st.permutations(range(draw(st.integers(2, 3)))))
    rows = [[row[n] for n in order] for row in rows]
    for _ in range(draw(st.integers(0, 2))):
        rows.insert(draw(st.integers(0, len(rows))), draw(st.sampled_from([[], [""] * len(order)])))
    return clean, draw(st.sampled_from([[], [["Text"]], [["Export, March; final", ""], []]])) + rows


@seeded
@given(
    as_saved(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_delimited_text_reads_the_same_however_it_was_saved(saved, encoding, line_end, delimiter, quoting):
    clean, rows = saved
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    content = text.getvalue().replace("\r\n", "\n").replace("\n", line_end).encode(encoding)
    assert found(content, encoding=encoding if encoding == "cp1252" else None) == clean  # too short to detect


@settings(seeded, max_examples=25)
@given(as_saved())
def test_a_workbook_reads_as_its_cells(saved):
    assert found(workbook(saved[1]), "f.xlsx") == saved[0]


@settings(seeded, max_examples=25)
@given(examples)
def test_records_read_the_same_from_json_lines_and_parquet(clean):
    records = [{"Label": label or None, "id": n, "text": text} for n, (text, label) in enumerate(clean)]
    assert found("\n\n".join(map(json.dumps, records)), "f.jsonl") == clean
    assert found(pd.DataFrame(records).to_parquet(), "f.parquet") == clean


@settings(seeded, max_examples=50)
@given(st.lists(st.tuples(st.sampled_from(["O", "PER", "LOC"]), st.integers(1, 3)), min_size=1), st.sampled_from(" \t"))
def test_entities_are_the_same_in_every_tagging_scheme(runs, gap):
    iob2, iob1, bioes, last = [], [], [], "O"
    for kind, size in runs:
        inner = [f"I-{kind}"] * (size - 1)
        iob2 += ["O"] * size if kind == "O" else [f"B-{kind}", *inner]
        iob1 += ["O"] * size if kind == "O" else [f"{'B' if kind == last else 'I'}-{kind}", *inner]
        bioes += ["O"] * size if kind == "O" else [f"B-{kind}", *inner[1:], f"E-{kind}"] if inner else [f"S-{kind}"]
        last = kind
    for tags in (iob2, iob1, bioes):
        content = "".join(f"w{gap}NN{gap}{tag}\r\n" for tag in tags).encode()
        assert list(read("f.conll", content, FileOptions(), LOCAL).examples[0].tags) == iob2


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\ntext;label\nGut, danke;a\nNie wieder;b\nSchön;a\n",
        "Anliegen;Team\nGut, danke;a\nNie wieder;b\nSchön;a\n",
        "Gut, danke\ta\nNie wieder\tb\nSchön\ta\n",
        'text, label\n"Gut, danke", a\nNie wieder, b\ntext, label\nScho\u0308n, A\n',
        "text;label;;\nGut, danke;a;;\nNie wieder;b;;\nSchön;a;;\n;;;\n",
    ],
)
def test_files_as_people_type_them(content):
    assert found(content) == [("Gut, danke", "a"), ("Nie wieder", "b"), ("Schön", "a")]


@pytest.mark.parametrize("last", ["it", 'it"'])
def test_a_stray_quotation_mark_merges_no_rows(last):
    assert found(f'text\tlabel\n"Up, he said\ta\nnot {last}\tb\nc\ta\n', "f.tsv")[:2] == [
        ('"Up, he said', "a"),
        (f"not {last}", "b"),
    ]


def test_numbers_and_booleans_are_labels_as_they_look():
    assert found(workbook([["text", "label"], [12, 1.0], ["b", 0], ["c", True]]), "f.xlsx") == [
        ("12", "1"),
        ("b", "0"),
        ("c", "true"),
    ]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("Where is my parcel\nI want a refund\n", ("Where is my parcel", "")),
        ("I never got my parcel.,rare\nb b,x\nc c,x\nd d,x\n", ("I never got my parcel.", "rare")),
        ("Text,Spam\nBuy now,spam\nHello,ham\nWin,spam\n", ("Buy now", "spam")),
        ('label\ttext\npos\t"one\nname\tvalue"\n', ("one\nname\tvalue", "pos")),
    ],
)
def test_no_example_is_taken_for_a_header_or_split(content, first):
    assert found(content)[0] == first


def test_half_an_emoji_is_marked_and_a_failed_formula_is_named():
    assert found(r'{"text": "\ud83d\ude00 \\ud83d \ud83d"}', "f.jsonl") == [("😀 \\ud83d \ufffd", "")]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "label"])
        sheet.write(1, 0, "a")
        sheet.write_formula(1, 1, "=NA()", None, "#N/A")
    assert "the error #N/A as the label, and so unlabelled: row 2" in account(content.getvalue(), "f.xlsx")


def test_a_single_column_keeps_its_commas():
    assert found("text\nyes, please\nno; never\n") == [("yes, please", ""), ("no; never", "")]


def test_nothing_is_dropped_or_changed_silently():
    content = b"Title\ntext,label\na,Yes\nb,yes\nc,yes\n,no\nd,\n"
    for said in ["3 labelled rows", "1 without", "header, and so left out: row 1", "left out: row 6", "'Yes' as 'yes'"]:
        assert said in account(content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", "text,label\na,x\nb, and c,y\nd, e,x\n", "f.csv, row 3: there are more cells than the table's 2"),
        ("f.csv", "text,label,Label\na,x,y\n", "row 1: several columns could hold the label"),
        ("f.csv", "", "is empty"),
        ("f.csv", "text,label\n", "has no texts"),
        ("f.json", '[\n{"text": }]', "f.json, line 2: this is not valid JSON"),
        ("f.jsonl", '{"text": ["a", "b"]}', "f.jsonl, row 1: the text is not a single"),
        ("f.xlsx", "text,label", "Save it as .xlsx"),
        ("f.parquet", "text,label", "not a Parquet file"),
    ],
)
def test_an_ambiguous_file_names_the_row_and_the_cause(name, content, message):
    with pytest.raises(NshotError, match=message):
        found(content, name)


def test_a_chosen_column_settles_an_ambiguity():
    content = "text,category,intent\na,x,y\n"
    with pytest.raises(Ambiguous):
        found(content)
    assert found(content, label=" Intent") == found(content, label="3") == [("a", "y")]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"size": 20}, "larger than the limit"),
        ({"rows": 2}, "2 rows"),
        ({"classes": 2}, "3 different labels"),
        ({"label": 0}, "a label of more than"),
    ],
)
def test_each_limit_refuses(limit, message):
    with pytest.raises(NshotError, match=message):
        found("text,label\na,x\nb,y\nlong,z\n", limits=Limits(**limit))


def test_a_small_workbook_that_unpacks_to_a_huge_one_is_refused_unread():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    with pytest.raises(NshotError, match="more than the limit"):
        found(content.getvalue(), "f.xlsx", Limits(size=10_000))


def test_pairs_translations_and_trees_are_told_apart(tmp_path):
    files = {
        "pairs.csv": "premise,hypothesis,label\na,b,c\n",
        "words.tsv": "de\ten\nHaus\thouse\n",
        "trees.conllu": "# text = a\n1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n",
        "tags.conllu": "1\ta\t_\tX\t_\t_\t_\t_\t_\t_\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    pair, word, tree, tags = (nshot.read_examples(tmp_path / name)[0] for name in files)
    assert (pair.pair, word.text, word.answers, tree.heads, tags.tags, tags.heads) == (
        "b",
        "Haus",
        ("house",),
        (0,),
        ("X",),
        (),
    )
