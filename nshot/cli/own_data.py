"""The command that shows how a user's file is read."""

import json
from typing import Annotated

from typer import Argument, Option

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
