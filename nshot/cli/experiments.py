"""Commands that measure things."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nshot.cli.flags import (
    Encoding,
    Format,
    HeaderRow,
    LabelColumn,
    Languages,
    Methods,
    Models,
    OutputFormat,
    PairColumn,
    Sheet,
    Shots,
    Tasks,
    TextColumn,
    TranslationColumn,
    assignments,
    columns,
    counts,
    names,
)
from nshot.errors import NshotError


def run(
    experiment: Annotated[Path | None, Argument(help="A TOML file. Flags override it.")] = None,
    method: Methods = None,
    task: Tasks = None,
    data: Annotated[str | None, Option(help="In place of a task: your own file, a Hub dataset, or `sample`.")] = None,
    test_data: Annotated[str | None, Option(help="Score on this file, in place of cross-validation.")] = None,
    text_column: TextColumn = None,
    pair_column: PairColumn = None,
    label_column: LabelColumn = None,
    translation_column: TranslationColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    model: Models = None,
    languages: Languages = None,
    shots: Shots = None,
    seeds: Annotated[list[str] | None, Option(metavar="SEEDS", help="A support set for each. Default: 0,1,2.")] = None,
    limit: Annotated[int | None, Option(help="Score a sample of this many queries.")] = None,
    shot_unit: Annotated[str | None, Option(help="per-class (the default) or total.")] = None,
    support_language: Annotated[str | None, Option(help="Draw support from this language instead.")] = None,
    ways: Annotated[int | None, Option(help="Use a seeded subset of this many classes.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of the method, such as recipe=paper.")
    ] = None,
    endpoint: Annotated[str | None, Option(help="An OpenAI-compatible server that has the model.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Spread the runs over this Ray cluster.")] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Do one of n parts, as in a SLURM array.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List what is stored and what is left, with its time.")] = False,
    recompute: Annotated[
        bool, Option("--recompute", help="Compute stored runs again too, and say how far they agree.")
    ] = False,
    output: OutputFormat = Format.table,
) -> None:
    """Compute an experiment's runs, skipping those already stored, and show its scores."""
    # pandas would slow `--help` down
    from nshot.cli.output import print_advice, print_encoder_advice, print_prompt_spread, print_scores, print_work_left
    from nshot.runner.launch import Launch

    if experiment is None and not (data or task):
        raise NshotError(
            "Give an experiment file, --data FILE, or flags such as: --method in-context --task sst2 --shots 0,4"
        )
    flags = {
        "method": names(method),
        "data": data,
        "test_data": test_data,
        "columns": columns(text_column, pair_column, label_column, translation_column) or None,
        "encoding": encoding,
        "sheet": sheet,
        "header_row": header_row,
        "endpoint": endpoint,
        "task": names(task),
        "model": names(model),
        "languages": names(languages),
        "shots": counts("--shots", shots, ("max",)),
        "seeds": counts("--seeds", seeds),
        "limit": limit,
        "shot_unit": shot_unit,
        "support_language": support_language,
        "ways": ways,
    }
    given = {name: value for name, value in flags.items() if value is not None} | assignments(settings)
    launch = Launch(experiment, given, shard, recompute)
    if dry_run:
        print_work_left(launch.work_left(), output)
        return
    results = launch.run(ray)
    print_scores(results, output)
    if output == Format.table:
        print_prompt_spread(results)
        if data:
            print_advice(results)
        print_encoder_advice(results)


def tasks(output: OutputFormat = Format.table) -> None:
    """List the tasks and their languages."""
    import pandas as pd

    from nshot.cli.output import print_table
    from nshot.tasks import all_tasks

    rows = [(task.id, task.title, task.kind, " ".join(task.languages)) for task in all_tasks().values()]
    print_table(pd.DataFrame(rows, columns=["task", "title", "kind", "languages"]), output)


def methods(output: OutputFormat = Format.table) -> None:
    """List the methods, with their kinds of task and their settings."""
    import pandas as pd

    from nshot.cli.output import print_table
    from nshot.methods import METHODS

    rows = [
        (method.name, method.explanation, " ".join(method.kinds), " ".join(method.settings_type.model_fields))
        for method in METHODS.values()
    ]
    print_table(pd.DataFrame(rows, columns=["method", "explanation", "kinds", "settings"]), output)


class Analysis(StrEnum):
    language_id = "language-id"
    overlap = "overlap"


def analyse(
    analysis: Analysis,
    model: Annotated[str, Option(help="An encoder.")] = "google-bert/bert-base-multilingual-cased",
    output: OutputFormat = Format.table,
) -> None:
    """Probe each layer for the language, or measure each language's subword overlap with English."""
    from nshot.analyses import language_id, overlap
    from nshot.cli.output import print_table
    from nshot.models.hub import find_model

    print_table({"language-id": language_id, "overlap": overlap}[analysis].measure(find_model(model)), output)
