"""Prints tables."""

import sys

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from nshot import export, progress
from nshot.cli.flags import Format
from nshot.report import advice, paired
from nshot.report.labels import MARKS, marks, notes

_WRITERS = {"csv": export.to_csv, "json": export.to_json, "markdown": export.to_markdown, "latex": export.to_latex}


def print_table(table: pd.DataFrame, output: Format) -> None:
    if output in _WRITERS:
        sys.stdout.write(_WRITERS[output](table))
        return
    header, *rows = export.cells(table)
    aligned = zip(header, export.numeric(table), strict=True)
    drawn = Table(
        *(Column(Text(name), justify="right" if right else "left") for name, right in aligned),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for row in rows:
        drawn.add_row(*map(Text, row))
    Console(width=10_000).print(drawn, crop=False)  # a narrow terminal should wrap lines, not cut numbers


def print_scores(scores: pd.DataFrame, output: Format) -> None:
    """Programs get every column. People get the ones that say something, with the notes numbered underneath."""
    if output in (Format.csv, Format.json):
        print_table(scores, output)
        return
    if scores.empty:
        return
    per_row = [notes(row) for row in scores.itertuples()]
    numbers = {note: n for n, note in enumerate(dict.fromkeys(note for row in per_row for note in row), start=1)}
    columns = [
        "origin",
        "task",
        "language",
        "model",
        "setting",
        "variant",
        "shots",
        "shot_unit",
        "calibration",
        "metric",
    ]
    table = scores[columns].assign(
        model=[f"{row.model} {marks(row)}".strip() for row in scores.itertuples()],
        calibration=scores["calibration"].replace("none", ""),
        **scores[["value", "low", "high"]].round(1),
        seeds=scores["seeds"],
        notes=[",".join(str(numbers[note]) for note in row) for row in per_row],
    )
    table = export.without_empty_columns(table)
    print_table(table, output)

    footnotes = [f"{number}: {note}" for note, number in numbers.items()]
    footnotes += [f"{mark}: {meaning}." for mark, meaning in MARKS.values() if table["model"].str.contains(mark).any()]
    if "low" in table:
        single = " They come from one training run." * bool(
            (scores["result_id"].notna() & (scores["method"] == "transfer")).any()
        )
        footnotes.append(
            f"low, high: 95% intervals over the queries and, with several seeds, the support draws.{single}"
        )
    for footnote in footnotes:
        if output == Format.table:
            progress.say(footnote)
        else:
            print("\n" + (export.escape_latex if output == Format.latex else export.escape_markdown)(footnote))


def print_advice(scores: pd.DataFrame) -> None:
    if said := advice.sentences(scores):
        print("", *said, sep="\n")


def print_work_left(work: pd.DataFrame, output: Format) -> None:
    print_table(work if output != Format.table else export.without_empty_columns(work), output)
    hours, minutes = divmod(max(1, round(work["minutes"].sum())), 60)
    time = f", in roughly {f'{hours:,} h ' * (hours > 0)}{minutes} min on this machine" * bool(work["pflop"].sum())
    progress.say(f"Runs left: {work['left'].sum():,}{time}.")


def print_prompt_spread(scores: pd.DataFrame) -> None:
    if len(spread := paired.prompt_spread(scores)):
        print("\nOver the prompts' wordings:")
        print_table(spread, Format.table)
