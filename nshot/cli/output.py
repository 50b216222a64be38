"""Prints tables."""

import sys
from collections.abc import Sequence

import pandas as pd

from nshot import progress
from nshot.cli.flags import Format
from nshot.export import writers
from nshot.export.latex import to_latex
from nshot.export.sheet import Sheet, without_empty_columns
from nshot.methods.quickfit.method import QUICKFIT
from nshot.report import advice, encoders, labels, paired
from nshot.store.catalogue import open_catalogue
from nshot.store.results import Result
from nshot.store.tables import scores_frame

_WRITERS = {Format.csv: writers.to_csv, Format.markdown: writers.to_markdown, Format.latex: to_latex}
_FOR_PEOPLE = ["origin", "task", "language", "model", "setting", "variant", "edition", "shots", "shot_unit"]


def print_table(table: pd.DataFrame, output: Format, footnotes: Sequence[str] = ()) -> None:
    if output == Format.json:
        sys.stdout.write(writers.to_json(table))
        return
    sheet = Sheet.of(table, footnotes)
    if output in _WRITERS:
        sys.stdout.write(_WRITERS[output](sheet))
        return
    sys.stdout.write(writers.to_text(sheet))
    for footnote in footnotes:
        progress.say(footnote)


def print_scores(results: Sequence[Result], output: Format) -> None:
    """Programs get every column. People get the ones that say something, with the notes numbered underneath."""
    scores = scores_frame(results)
    if output in (Format.csv, Format.json):
        print_table(scores, output)
        return
    if not results:
        return
    notes, marks = list(map(labels.notes, results)), list(map(labels.marks, results))
    numbers = {note: n for n, note in enumerate(dict.fromkeys(note for own in notes for note in own), start=1)}
    table = scores[_FOR_PEOPLE].assign(
        model=[f"{result.model} {own}".strip() for result, own in zip(results, marks, strict=True)],
        calibration=scores["calibration"].replace("none", ""),
        metric=scores["metric"],
        **scores[["value", "low", "high"]].round(1),
        seeds=scores["seeds"],
        notes=[",".join(str(numbers[note]) for note in own) for own in notes],
    )
    footnotes = [f"{number}: {note}" for note, number in numbers.items()]
    footnotes += [f"{mark}: {meaning}." for mark, meaning in labels.MARKS.items() if mark in "".join(marks)]
    if any(result.low is not None for result in results):
        footnotes.append("low, high: 95% intervals over the queries and, with several seeds, the support draws.")
        if any(result.is_trained for result in results):
            footnotes[-1] += " They come from one training run."
    print_table(without_empty_columns(table), output, footnotes)


def print_advice(results: Sequence[Result]) -> None:
    if said := advice.sentences(results):
        print("", *said, "`nshot forecast` says how many labels a higher accuracy would take.", sep="\n")


def print_encoder_advice(results: Sequence[Result]) -> None:
    """Says so if the default encoder was used for a language that it knows badly, or may have been."""
    if {result.model for result in results if result.method.model_role} == {QUICKFIT.default_model}:
        better = encoders.better_encoders(open_catalogue().measured)
        for sentence in encoders.advice(better, {result.language for result in results}):
            progress.say(f"{sentence} --model chooses the encoder.")


def print_work_left(work: pd.DataFrame, output: Format) -> None:
    print_table(without_empty_columns(work) if output == Format.table else work, output)
    summary = f"Runs left: {work['left'].sum():,}"
    if work["pflop"].sum():
        summary += f", in roughly {labels.duration(work['minutes'].sum())} on this machine"
    progress.say(f"{summary}.")


def print_prompt_spread(results: Sequence[Result]) -> None:
    if len(spread := paired.prompt_spread(results)):
        print("\nOver the prompts' wordings:")
        print_table(spread, Format.table)
