"""Commands for a user's own files."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nshot
from nshot import progress
from nshot.cli.flags import (
    Encoding,
    Format,
    HeaderRow,
    LabelColumn,
    PairColumn,
    Sheet,
    TextColumn,
    TranslationColumn,
    columns,
)

ROWS_PREVIEWED, CHARACTERS_PREVIEWED = 10, 70


def show(
    file: Annotated[str, Argument(help="A file, a Hub dataset, or `sample` for the one that comes with nshot.")],
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    translation_column: TranslationColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    output: Annotated[Format | None, Option("--format", help="Print every row whole, in place of a preview.")] = None,
) -> None:
    """Show how a file is read: its first examples, what was guessed, and whatever was left out."""
    import pandas as pd

    from nshot.cli.output import print_table
    from nshot.formats.options import file_settings
    from nshot.tasks.own.sources import reading_of

    chosen = columns(text_column, pair_column, label_column, translation_column)
    reading = reading_of(file, file_settings(chosen, encoding, sheet, header_row))
    if output == Format.json:
        print(json.dumps(reading.records(), ensure_ascii=False, indent=2))
    elif output:
        print_table(pd.DataFrame(reading.records(joined=True)), output)
    else:
        print_table(pd.DataFrame(reading.preview(ROWS_PREVIEWED, CHARACTERS_PREVIEWED)), Format.table)
        if (more := len(reading.examples) - ROWS_PREVIEWED) > 0:
            progress.say(f"… and {more:,} more. --format table, csv or json prints them all.")
    for line in reading.account():
        progress.say(line)


def predict(
    support: Annotated[str, Option(help="A file with labelled texts.")],
    output: Annotated[Path, Option(help="A .csv, .tsv, .xlsx, .jsonl or .parquet file to write.")],
    queries: Annotated[str | None, Option(help="A file of new texts. Default: the support's unlabelled rows.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    method: Annotated[str | None, Option(help="quickfit (the default), prototypes or tf-idf.")] = None,
    model: Annotated[str | None, Option(help="An encoder. Default: the multilingual MiniLM.")] = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
) -> None:
    """Label new texts from all your labelled ones, with calibrated probabilities."""
    chosen = columns(text_column, pair_column, label_column)
    reading = {"encoding": encoding, "sheet": sheet, "header_row": header_row}
    nshot.predict(support, queries, output, method, model, chosen, **reading, overwrite=overwrite)
    progress.say(f"Wrote {output}.")
