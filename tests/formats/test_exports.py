"""What annotation tools, corpora and libraries write."""

import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nshot.errors import NshotError
from nshot.formats.limits import PUBLIC
from nshot.formats.output import FORMATS, ExtendedTable
from tests.formats.samples import TICKETS, account, found, json_lines, reading, sentences, table, workbook

FRAME = pd.DataFrame(TICKETS, columns=["text", "label"])
RECORDS = FRAME.to_dict("records")


def parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, **options)
    return content.getvalue()


def label_studio(text, label):
    return {"annotations": [{"result": [{"value": {"choices": [label]}}]}] * 2, "data": {"text": text}}


EXPORTS = {
    "doccano.jsonl": json_lines(lambda text, label: {"text": text, "label": [label], "Comments": []}),
    "prodigy.jsonl": json_lines(
        lambda text, label: {
            "text": text,
            "options": [{"text": "a"}, {"text": "b"}],
            "accept": [label],
            "answer": "accept",
        }
    ),
    "argilla.jsonl": json_lines(
        lambda text, label: {"text": text, "team.responses": [label], "team.suggestion": label[::-1]}
    ),
    "label-studio.json": json.dumps([label_studio(*row) for row in TICKETS]),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("columns", "split", "table")},
    "index.json": FRAME.to_json(orient="index"),
    "values.json": FRAME.to_json(orient="values"),
    "r.tsv": table('"text"\t"label"', '"{n}"\t"{text}"\t"{label}"'),
    "argilla-1.jsonl": json_lines(lambda t, n: {"text": t, "prediction": [{"label": "wrong"}], "annotation": n}),
    "fasttext.txt": table("", "__label__{label} {text}"),
    "lists.csv": table("text,label", "{text},['{label}']"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_as_its_texts_and_labels(name):
    assert found(EXPORTS[name], name) == TICKETS


@pytest.mark.parametrize(
    "content",
    [
        'a;\'Two; "so" it goes\'\nb;"Slow", they say\na;Fine\n',
        'label,text\na,"Two; \\"so\\" it goes"\nb,"\\"Slow\\", they say"\na,Fine\n',
    ],
)
def test_other_ways_of_quoting(content):
    assert found(content) == [('Two; "so" it goes', "a"), ('"Slow", they say', "b"), ("Fine", "a")]


@pytest.mark.parametrize(
    "joined",
    [
        "parts#service",
        "service; parts",
        "parts|fees",
        '"parts\nservice"',
        "['a' 'b']",
        '"[0, 1]"',
        '"parts, fees"',
        '"parts,service"',
        "\"['a', 'b']\"",
    ],
)
def test_a_row_with_several_labels_is_named_and_is_no_class(joined):
    content = table("text,label", rows=[*TICKETS, ("Late and broken", joined)])
    assert found(content) == [*TICKETS, ("Late and broken", "")]
    assert "several labels, where nshot takes one for each text, and so unlabelled: row 8." in account(content)


@pytest.mark.parametrize(
    "labels",
    [
        ["C", "C#", "C++"],
        ["R&D", "R", "N/A"],
        ["+", "-", "0"],
        ["spam", "-"],
        ["4", "5", "4/6", "5/5"],
        ["4", "5", '"4,5"'],
        ["a|x", "a|y"],
    ],
)
def test_labels_that_only_look_joined_or_missing_are_kept(labels):
    assert [label for _, label in found(table("text,label", rows=list(enumerate(labels))))] == [
        n.strip('"') for n in labels
    ]


def test_rejected_labels_and_missing_gold_are_named_and_unlabelled():
    answers = iter(["accept"] * 4 + ["reject", "ignore"])
    content = json_lines(lambda text, label: {"text": text, "label": label, "answer": next(answers)})
    assert [label for _, label in found(content, "f.jsonl")] == ["parts", "service"] * 2 + ["", ""]
    assert "by the annotator, and so unlabelled: row 5, 6." in account(content, "f.jsonl")
    assert "'-' in place of a label, and so unlabelled: row 8." in account(table("text,label") + "Hm,-\n")


def test_a_models_predictions_and_discarded_responses_are_no_gold():
    guessed = {"annotations": [], "predictions": [{"result": [{"value": {"choices": ["x"]}}]}], "data": {"text": "a"}}
    assert found(json.dumps([guessed]), "f.json") == [("a", "")]
    responses = [("a", ["submitted", "submitted"]), ("b", ["discarded"])]
    content = json_lines(lambda t, s: {"text": t, "q.responses": ["x"] * len(s), "q.responses.status": s}, responses)
    assert found(content, "f.jsonl") == [("a", "x"), ("b", "")]


def test_parts_of_speech_are_sentences_and_one_word_texts_are_not():
    assert sentences("word\tpos\nThe\tDET\ndog\tNOUN\n\n#go\tX\n", "f.tsv") == [("The dog", "DET NOUN"), ("#go", "X")]
    assert found("text,label\nAda,O\nEk,B-neg\n") == [("Ada", "O"), ("Ek", "B-neg")]


def test_labels_that_differ_by_a_full_stop_or_in_width_are_one():
    content = table("text,label") + "a,parts.\nb,ｓｅｒｖｉｃｅ\n"
    assert found(content)[-2:] == [("a", "parts"), ("b", "service")]
    assert "'parts.' as 'parts'" in account(content)


def test_one_long_text_is_cut_and_named():
    content = table("text,label") + "x" * 64_501 + ",parts\n"
    assert found(content)[-1] == ("x" * 50_000, "parts")
    assert "Cut to 50,000 characters: row 8." in account(content)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("f.csv", table("text,label") + "Late, again,service\n", "Left out: row 8, where there are more cells"),
        ("f.csv", table("text,label") + '"Late, again,service\n', "Left out: row 8, where there are more cells"),
        ("f.csv", table("text,label") + "Hello, where is it,\n", "Left out: row 8, where there are more cells"),
        ("f.csv", table("text,label") + "#REF!,service\n", "Left out: row 8, where the text is the error #REF!"),
        (
            "f.jsonl",
            json_lines(lambda t, n: {"text": t, "label": n}) + '\n{"text": ',
            "Left out: row 7, where this is not",
        ),
    ],
    ids=range(5),
)
def test_one_odd_row_is_named_and_blocks_nothing(name, content, said):
    assert found(content, name) == TICKETS
    assert said in account(content, name)


def test_an_unpaired_quotation_mark_spares_the_cells_that_are_quoted_properly():
    content = 'text,label\n"Two, lines\nhere",a\n"Fast" it was not,b\n"x, y",a\n'
    assert found(content) == [("Two, lines\nhere", "a"), ('"Fast" it was not', "b"), ("x, y", "a")]


def test_spans_by_offsets_never_become_classes():
    with pytest.raises(NshotError, match="marks a span"):
        found(json_lines(lambda text, _: {"text": text, "label": [[0, 2, "PER"]]}), "f.jsonl")
    prodigy = json_lines(lambda text, label: {"text": text, "spans": [{"start": 0, "end": 2, "label": label}]})
    with pytest.raises(NshotError, match="marks a span"):
        found(prodigy, "f.jsonl")
    with pytest.raises(NshotError, match="marks a span"):
        found(prodigy.replace('"start"', '"start_offset"').replace('"end"', '"end_offset"'), "f.jsonl")


TAGGED = [("Ada Ek left Graz", "B-PER I-PER O B-LOC"), ("It rained", "O O")]


def word_rows(row, header="", end="\n", gap="\n", tags=None):
    blocks = [
        "".join(
            row.format(word=word, tag=(tags or {}).get(word, tag), n=n, sentence=number) + end
            for n, (word, tag) in enumerate(zip(words.split(), own.split(), strict=True), start=1)
        )
        for number, (words, own) in enumerate(TAGGED)
    ]
    return header + gap.join(blocks)


WORD_FILES = {
    "nested.tsv": word_rows("{n}\t{word}\t{tag}\tO", "#\tsource\t[2025]\n").replace("I-PER\tO", "I-PER\tB-LOC"),
    "2003.txt": word_rows("{word} NN I-NP {tag}", "-DOCSTART- -X- -X- O\n\n"),
    "wikiann.txt": word_rows("de:{word}\t{tag}"),
    "bilou.conll": word_rows("{word} {tag}", tags={"Ek": "L-PER", "Graz": "U-LOC"}),
    "io.conll": word_rows("{word} {tag}", tags={"Ada": "PER", "Ek": "PER", "Graz": "LOC"}),
    "header.tsv": word_rows("{word}\t{tag}", "word\ttag\n"),
    "documents.csv": word_rows("{sentence},{word},{tag}", "doc,word,tag\n", gap=""),
    "spaces.csv": table("text,labels", rows=TAGGED),
    "titled.tsv": word_rows("{tag}\t{word}", "Our tags\n\ntag\tword\n"),
    "rows.csv": word_rows("{sentence},{word},{tag}", "sentence_id,words,labels\n", gap=""),
    "gaps.csv": word_rows("{word},{tag}", "Wort,Art\n", gap=",\n"),
    "windows.iob2": word_rows("{word} {tag}", end="\r\r\n", gap="\r\r\n"),
    "converted.iob2": word_rows("{word} {tag}", end="\n\n", gap="\n\n"),
    "hub.jsonl": json_lines(
        lambda w, t: {"tokens": w.split(), "pos_tags": [1] * len(w.split()), "ner_tags": t.split()}, TAGGED
    ),
}


@pytest.mark.parametrize("name", WORD_FILES)
def test_tagged_sentences_however_they_are_laid_out(name):
    assert reading(WORD_FILES[name], name).kind == "entities"
    assert sentences(WORD_FILES[name], name) == TAGGED


def test_a_tag_column_can_be_chosen_and_is_asked_for_where_none_holds_the_other():
    assert sentences(WORD_FILES["nested.tsv"], "f.tsv", label="4")[0][1] == "O B-LOC O O"
    assert reading(WORD_FILES["2003.txt"], "f.txt", label="2").kind == "tagging"
    with pytest.raises(NshotError, match="several columns could hold the label"):
        sentences("a B-PER O\nb O B-LOC\n", "f.conll")


def test_a_word_keeps_its_space_and_a_sentence_without_a_tag_is_named():
    content = "San Remo B-LOC\nis O\nwarm O\n\nso O\nwhat\n"
    assert reading(content, "f.iob2").examples[0].words == ("San Remo", "is", "warm")
    assert "Left out: row 6" in account(content, "f.iob2")


def test_numbers_as_tags_need_their_names():
    columns = {"tokens": [["Ada", "left"]], "ner_tags": [[1, 0]]}
    with pytest.raises(NshotError, match="tags are numbers"):
        sentences(parquet(columns), "f.parquet")
    features = {"ner_tags": {"feature": {"names": ["O", "B-PER"], "_type": "ClassLabel"}, "_type": "List"}}
    described = pa.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    assert sentences(parquet(described), "f.parquet") == [("Ada left", "B-PER O")]


def test_a_treebank_without_tags_is_unlabelled():
    read = reading("1\ta\t_\t_\t_\t_\t_\t_\t_\t_\n2\tb\t_\t_\t_\t_\t_\t_\t_\t_\n", "f.conllu")
    assert ([example.words for example in read.examples], read.labelled) == ([("a", "b")], [])


def test_a_date_that_python_cannot_hold_does_not_stop_a_parquet_file():
    content = parquet({"text": ["a"], "label": ["x"], "when": pa.array([2**49], pa.timestamp("ms"))})
    assert found(content, "f.parquet") == [("a", "x")]


def test_a_strict_workbook_is_named_as_such():
    original, strict = zipfile.ZipFile(io.BytesIO(workbook(TICKETS))), io.BytesIO()
    with zipfile.ZipFile(strict, "w") as archive:
        for name in original.namelist():
            part = original.read(name).replace(
                b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"
            )
            archive.writestr(
                name,
                part.replace(b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"),
            )
    with pytest.raises(NshotError, match="Strict Open XML"):
        found(strict.getvalue(), "f.xlsx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("numbers.parquet", lambda: parquet({"text": ["a"], "more": [[0.0] * 400_000]})),
        ("texts.parquet", lambda: parquet({"text": ["a"], "more": [["x" * 10_000] * 2_000]}, compression="zstd")),
        ("blank.csv", lambda: "text\n" + "\n" * 400_000 + "a"),
        ("lists.json", lambda: '[{"text": "a", "more": [' + "[]," * 310_000 + "[]]}]"),
        (
            "wide.xlsx",
            lambda: workbook(
                [["text"], ["a"]], lambda b, s: [s.write_blank(n, 16_000, None, b.add_format()) for n in range(400)]
            ),
        ),
    ],
)
def test_a_small_file_that_decodes_to_a_large_one_is_refused(name, content):
    with pytest.raises(NshotError, match="holds more than the limit"):
        found(content(), name, PUBLIC)


REFUSED = {
    "prodigy": lambda text, label, stands: {"text": text, "label": label, "answer": "accept" if stands else "reject"},
    "argilla": lambda text, label, stands: {
        "text": text,
        "q.responses": [label],
        "q.responses.status": ["submitted" if stands else "discarded"],
    },
    "label studio": lambda text, label, stands: {
        "annotations": [{"result": [{"value": {"choices": [label]}}], "was_cancelled": not stands}],
        "data": {"text": text},
    },
}


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("tool", REFUSED)
def test_a_refused_row_that_gets_a_new_label_is_read_back_with_it(tool, suffix):
    content = json_lines(lambda text, label: REFUSED[tool](text, label, (text, label) not in TICKETS[-2:]))
    read = reading(content, "f.jsonl")
    written = ExtendedTable(read.table, read.layout, labels={read.rows[-1]: "fees"}).encoded(suffix)
    assert found(written, f"f{suffix}") == [*TICKETS[:-2], (TICKETS[-2][0], ""), (TICKETS[-1][0], "fees")]
