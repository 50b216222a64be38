import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pandas as pd

from nshot.dashboard.examples import sentences
from nshot.dashboard.examples.stored_run import disagreements
from nshot.dashboard.tables import comparison, paper_table
from nshot.dashboard.tables.results import listed
from nshot.export import writers
from nshot.export.html import to_html
from nshot.export.latex import to_latex
from nshot.export.sheet import Cell, Column, Line, Sheet
from nshot.report import series
from nshot.report.citations import bibtex
from tests.conftest import stored, unavailable

HOSTILE = r"=1+1 <img src=x> [a](b) | \input{x} 5% & $_#^~"
ODD = Sheet(
    [Column(HOSTILE), Column("Score", "number")], [Line([Cell(HOSTILE, notes=[HOSTILE]), Cell("-1.5", 1)], HOSTILE)]
)


def test_text_stays_text_in_every_form():
    assert "<img" not in to_html(ODD)
    assert r"\<img src=x\> \[a\](b) \|" in writers.to_markdown(ODD)
    assert r"\input" not in to_latex(ODD)
    assert list(csv.reader(io.StringIO(writers.to_csv(ODD))))[1][1:3] == [f"'{HOSTILE}", "-1.5"]


def test_the_latex_of_every_tasks_table_compiles_and_fits_the_page(tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("needs pdflatex, with booktabs")
    tables = series.grouped(series.headline(stored()), lambda result: (result.task, result.metric))
    blocks = map(comparison.blocks_of, tables.values())
    body = "\n".join(map(to_latex, [ODD, listed(stored(task="emotion")), *map(paper_table.sheet_of, blocks)]))
    assert all(mark in body for mark in (r"\textbf{", r"\underline{", r"$\spadesuit$"))
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "t.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout[-1500:]
    assert not [line for line in done.stdout.splitlines() if b"Overfull" in line]


def test_an_export_carries_its_title_and_key():
    sheet = replace(ODD, title="Topics in German", legend=["♠ is bitext"])
    for write in (writers.to_csv, writers.to_markdown, to_latex):
        assert "Topics in German" in write(sheet)
        assert "is bitext" in write(sheet)


def test_sources_export_as_bibtex():
    entries = bibtex(stored(task="xnli"))
    assert "@misc{wu2019,\n  author = {Wu and Dredze}," in entries
    assert "author = {Conneau and others}" in entries
    assert entries.count("{") == entries.count("}")


def test_a_false_entity_counts_as_a_mistake():
    def outcomes(correct, predicted):
        return pd.DataFrame({"prediction": "O", "total": 1, "correct": correct, "predicted": predicted})

    assert disagreements(outcomes([1, 0, 1], [1, 0, 1]), outcomes([1, 1, 1], [3, 4, 1]))["lead"].tolist() == [2, 2]


def test_a_sentence_runs_in_its_scripts_direction_and_marks_its_errors():
    drawn = sentences.drawn(["BBC", "שלום", "עולם", "<i>"], "parsing", "2:a 0:root 2:b 2:c", "2:a 0:root 2:b 3:c")
    assert 'dir="rtl"' in drawn
    assert drawn.count("wrong") == 1
    assert "<i>" not in drawn
