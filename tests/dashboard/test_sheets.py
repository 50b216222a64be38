import csv
import io
import shutil
import subprocess
from dataclasses import replace

import nshot
from nshot.dashboard import leaders
from nshot.dashboard.examples import sentences
from nshot.dashboard.tables import comparison, paper_table
from nshot.export import writers
from nshot.export.html import to_html
from nshot.export.sheet import Cell, Column, Line, Sheet
from nshot.report import series
from tests.conftest import stored, unavailable

HOSTILE = r"=1+1 <img src=x> [a](b) | \input{x} 5% & $_#^~"
ODD = Sheet(
    [Column(HOSTILE), Column("Score", "number")], [Line([Cell(HOSTILE, notes=[HOSTILE]), Cell("-1.5", 1)], HOSTILE)]
)


def test_text_stays_text_in_every_form():
    assert "<img" not in to_html(ODD)
    assert r"\<img src=x\> \[a\](b) \|" in writers.to_markdown(ODD)
    assert r"\input" not in writers.to_latex(ODD)
    assert list(csv.reader(io.StringIO(writers.to_csv(ODD))))[1][1:3] == [f"'{HOSTILE}", "-1.5"]


def test_the_latex_of_every_tasks_table_compiles(tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("needs pdflatex, with booktabs")
    tables = series.grouped(series.headline(stored()), lambda result: (result.task, result.metric))
    blocks = map(comparison.blocks_of, tables.values())
    body = "\n".join(map(writers.to_latex, [ODD, *(paper_table.sheet_of(own) for own in blocks)]))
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


def test_the_leader_is_the_best_within_each_budget_and_its_lead_is_tested(prompt):
    prompt(shots=[0, 1], seeds=[0, 1, 2])
    nshot.run(method="tf-idf", task="mldoc", languages="en", shots=[1, 4])
    rows, _ = leaders.contenders([replace(r, system=replace(r.system, choices=())) for r in stored(origin="local")])
    without, within = (leaders.lead(rows, budget) for budget in (0, 16))
    assert (without.first.system.method, without.second) == ("in-context", None)
    assert (
        within.first.system.method,
        within.first.supervision.support_size,
        within.second.supervision.support_size,
    ) == ("tf-idf", 16, 4)
    assert within.p < 0.05
    assert leaders.to_reach(rows, 100)["Labels needed"].tolist()[1] == "Not reached with 4"


def test_a_sentence_runs_in_its_scripts_direction_and_marks_its_errors():
    drawn = sentences.drawn(["BBC", "שלום", "עולם", "<i>"], "parsing", "2:a 0:root 2:b 2:c", "2:a 0:root 2:b 3:c")
    assert 'dir="rtl"' in drawn
    assert drawn.count("wrong") == 1
    assert "<i>" not in drawn
