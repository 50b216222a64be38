"""Commands that read or move stored results."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nshot
from nshot import progress
from nshot.cli.flags import Format, Languages, Methods, Models, OutputFormat, Shots, Tasks, counts, names
from nshot.errors import NshotError


def scores(
    task: Tasks = None,
    language: Languages = None,
    shots: Shots = None,
    method: Methods = None,
    model: Models = None,
    origin: Annotated[list[str] | None, Option(metavar="NAMES", help="published, shipped, local or imported.")] = None,
    output: OutputFormat = Format.table,
) -> None:
    """Show measured and published scores, with seeds pooled."""
    from nshot.cli.output import print_scores  # pandas would slow `--help` down
    from nshot.store.catalogue import open_catalogue
    from nshot.store.selection import select

    filters = {
        "task": names(task),
        "language": names(language),
        "shots": counts("--shots", shots),
        "method": names(method),
        "origin": names(origin),
        "model": names(model),
    }
    found = select(open_catalogue().results, filters)
    print_scores(found, output)
    if not found:
        progress.say("No results match. Remove a filter, or measure them with `nshot run`.")


def compare(
    task: Annotated[list[str], Option(metavar="IDS")],
    language: Languages = None,
    shots: Shots = None,
    method: Methods = None,
    model: Models = None,
    calibration: Annotated[str, Option(help="For prompts: none, contextual or batch.")] = "none",
    output: OutputFormat = Format.table,
) -> None:
    """Test every pair of matching measured results that share their queries."""
    from nshot.cli.output import print_table

    tests = nshot.compare(
        names(task), names(language), counts("--shots", shots), names(method), names(model), calibration
    )
    if tests.empty:
        raise NshotError(
            "No two measured results that match share their queries. Remove a filter, or run another. An imported "
            "result can be tested only if it came with its samples (lm-eval's --log_samples)."
        )
    if output not in (Format.csv, Format.json):
        tests = tests.round({"difference": 1}).assign(
            **{name: tests[name].map("{:.2g}".format) for name in ("p", "p_holm")}
        )
    print_table(tests, output)


def sql(query: Annotated[str, Argument(help="DuckDB SQL.")], output: OutputFormat = Format.table) -> None:
    """Query scores, runs, outcomes and the other tables."""
    from nshot.cli.output import print_table

    print_table(nshot.sql(query), output)


def import_results(
    path: Annotated[Path, Argument(help="An lm-evaluation-harness results file or folder, or a CSV of scores.")],
    model: Annotated[str | None, Option(help="The model's name.")] = None,
    task: Annotated[str | None, Option(help="The task's name.")] = None,
    language: Annotated[list[str] | None, Option(metavar="CODE|TASK=CODE", help="Where it is not plain.")] = None,
    shots: Annotated[list[str] | None, Option(metavar="N|TASK=N", help="Where the file does not say.")] = None,
    split: Annotated[str | None, Option(help="Where the file does not say.")] = None,
    method: Annotated[str | None, Option(help="For a CSV without that column.")] = None,
    scale: Annotated[int | None, Option(min=1, help="A perfect score, 1 or 100, if that is unclear.")] = None,
    encoding: Annotated[str | None, Option(help="Such as windows-1251, if nshot finds the wrong one.")] = None,
) -> None:
    """Add another tool's results. What its file does not say is asked for."""
    given = dict(part.rpartition("=")[::2] for part in names(shots) or ())
    by_task = dict(zip(given, counts("--shots", list(given.values())) or (), strict=False))
    languages = dict(part.rpartition("=")[::2] for part in names(language) or ())
    overrides = {"model": model, "task": task, "split": split, "method": method, "scale": scale, "encoding": encoding}
    nshot.import_results(path, by_task, languages, **overrides)


def publish(
    task: Tasks = None, language: Languages = None, shots: Shots = None, method: Methods = None, model: Models = None
) -> None:
    """Move local runs, all or those that match, into results/runs. An import needs --task or --model."""
    moved = nshot.publish(names(task), names(language), counts("--shots", shots), names(method), names(model))
    progress.say(f"Runs moved into results/runs: {moved}. Commit that folder to share them.")
