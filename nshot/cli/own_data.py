"""Commands for a user's own files."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nshot
from nshot import progress
from nshot.cli.flags import Format, LabelColumn, Output, PairColumn, TextColumn, TranslationColumn, columns


def show(
    file: Annotated[str, Argument(help="Or `sample`, for the one that comes with nshot.")],
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    translation_column: TranslationColumn = None,
    output: Output = Format.table,
) -> None:
    """Show how a file is read: its examples, and whatever was left out."""
    import pandas as pd

    from nshot.cli.output import print_table
    from nshot.formats.columns import Columns
    from nshot.formats.reading import read_file
    from nshot.tasks.own.sources import path_of

    reading = read_file(path_of(file), Columns(**columns(text_column, pair_column, label_column, translation_column)))
    if output == Format.json:
        print(json.dumps(reading.records(), ensure_ascii=False, indent=2))
    else:
        print_table(pd.DataFrame(reading.records(joined=True)), output)
    for line in reading.account():
        progress.say(line)


def predict(
    support: Annotated[str, Option(help="A file with labelled texts.")],
    output: Annotated[Path, Option(help="A .csv, .tsv, .xlsx, .jsonl or .parquet file to write.")],
    queries: Annotated[str | None, Option(help="A file of new texts. Default: the support's unlabelled rows.")] = None,
    method: Annotated[str | None, Option(help="prototypes (the default) or tf-idf.")] = None,
    model: Annotated[str | None, Option(help="An encoder. Default: the multilingual MiniLM.")] = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
) -> None:
    """Label new texts from all your labelled ones, with calibrated probabilities."""
    nshot.predict(support, queries, output, method, model, columns(text_column, pair_column, label_column))
    progress.say(f"Wrote {output}.")
