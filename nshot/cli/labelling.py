"""Commands that lead from a user's texts to a classifier."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import nshot
from nshot import progress
from nshot.cli.flags import (
    Encoding,
    Format,
    HeaderRow,
    LabelColumn,
    OutputFormat,
    PairColumn,
    Sheet,
    TextColumn,
    columns,
    names,
)
from nshot.errors import require
from nshot.labelling import USUAL_ACCURACY

if TYPE_CHECKING:
    import pandas as pd

DOUBTS_SHOWN, CHARACTERS_SHOWN = 20, 90
Support = Annotated[str, Option(help="A file of texts, some of which may have labels.")]
Labels = Annotated[
    list[str] | None, Option("--labels", metavar="NAMES", help="Categories, such as billing,delivery,returns.")
]
Describe = Annotated[
    list[str] | None, Option("--describe", metavar="NAME=TEXT", help="What a category means. Give it once for each.")
]
Encoder = Annotated[str | None, Option(help="An encoder. Default: the multilingual MiniLM.")]


def predict(
    support: Annotated[str | None, Option(help="A file with labelled texts, or with tagged sentences.")] = None,
    labels: Labels = None,
    describe: Describe = None,
    queries: Annotated[str | None, Option(help="A file of new texts. Default: the support's unlabelled rows.")] = None,
    output: Annotated[
        Path | None, Option(help="A .csv, .tsv, .xlsx, .jsonl, .parquet or, for tags, .conll file.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output, or a saved classifier.")] = False,
    save: Annotated[Path | None, Option(metavar="FOLDER", help="Keep the classifier there.")] = None,
    classifier: Annotated[Path | None, Option(metavar="FOLDER", help="Use a saved classifier.")] = None,
    accuracy: Annotated[
        float, Option(help="The percentage of the unmarked rows that should be right.")
    ] = USUAL_ACCURACY,
    method: Annotated[str | None, Option(help="quickfit (the default), prototypes or tf-idf.")] = None,
    model: Annotated[
        str | None, Option(help="An encoder. Default: the multilingual MiniLM, and mBERT for tags.")
    ] = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
) -> None:
    """Label or tag new texts: from labelled ones, from the names of the categories, or with a saved classifier."""
    require(output or save, "Name a file for the predictions.", "output")
    nshot.predict(
        support,
        queries,
        output,
        method,
        model,
        labels=_categories(labels, describe),
        save=save,
        classifier=classifier,
        accuracy=accuracy,
        overwrite=overwrite,
        **_reading(text_column, pair_column, label_column, encoding, sheet, header_row),
    )
    if output:
        progress.say(f"Wrote {output}.")


def suggest(
    support: Support,
    labels: Labels = None,
    describe: Describe = None,
    count: Annotated[int, Option(help="How many rows to suggest.")] = 20,
    model: Encoder = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    output: OutputFormat = Format.table,
) -> None:
    """List the unlabelled rows that would teach the classifier most."""
    reading = _reading(text_column, pair_column, label_column, encoding, sheet, header_row)
    _print(nshot.suggest(support, count, labels=_categories(labels, describe), model=model, **reading), output)


def check(
    support: Support,
    labels: Labels = None,
    describe: Describe = None,
    model: Encoder = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    output: Annotated[Format | None, Option("--format", help="Rank every labelled row, and print it whole.")] = None,
) -> None:
    """List the labels that are most likely wrong, and the classes that may be one."""
    reading = _reading(text_column, pair_column, label_column, encoding, sheet, header_row)
    ranked = nshot.check(support, labels=_categories(labels, describe), model=model, **reading)
    if output:
        _print(ranked, output)
    elif len(doubtful := ranked[ranked["doubtful"]].drop(columns="doubtful")):
        _print(doubtful.head(DOUBTS_SHOWN), Format.table)
        if len(doubtful) > DOUBTS_SHOWN:
            progress.say(f"… and {len(doubtful) - DOUBTS_SHOWN:,} more. --format table, csv or json prints them all.")


def forecast(
    support: Support,
    target: Annotated[float, Option(help="The accuracy that you need, in percent.")] = USUAL_ACCURACY,
    score_on: Annotated[
        str | None, Option(help="all labelled rows, or the random ones of `suggest`. Default: found.")
    ] = None,
    labels: Labels = None,
    describe: Describe = None,
    model: Encoder = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    output: Annotated[Format | None, Option("--format", help="Print the curve too.")] = None,
) -> None:
    """Say how accurate the classifier is, and how many labels a target would take."""
    reading = _reading(text_column, pair_column, label_column, encoding, sheet, header_row)
    curve = nshot.forecast(
        support, target, score_on=score_on, labels=_categories(labels, describe), model=model, **reading
    )
    if output:
        _print(curve, output)


def _categories(labels: list[str] | None, described: list[str] | None) -> dict[str, str]:
    categories = dict.fromkeys(names(labels) or (), "")
    for assignment in described or ():
        name, equals, description = assignment.partition("=")
        require(
            equals, f'--describe takes name=text, such as "billing=Invoices and fees", and {assignment!r} has no `=`.'
        )
        categories[name.strip()] = description
    return categories


def _reading(*flags: list[str] | None) -> dict[str, Any]:
    *chosen, encoding, sheet, header_row = flags
    return {"columns": columns(*chosen), "encoding": encoding, "sheet": sheet, "header_row": header_row}


def _print(table: "pd.DataFrame", output: Format) -> None:
    from nshot.cli.output import print_table  # pandas would slow `--help` down
    from nshot.formats.table import shortened

    if output == Format.table:
        table = table.map(lambda cell: shortened(cell, CHARACTERS_SHOWN) if isinstance(cell, str) else cell)
    print_table(table, output)
