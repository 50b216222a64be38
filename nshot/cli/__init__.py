"""The `nshot` command. Results go to stdout; progress and messages go to stderr."""

import sys

import typer

from nshot.cli import dashboard, experiments, prompting, results
from nshot.errors import NshotError

app = typer.Typer(
    help="How far n labelled examples get you on a task, in a language, by each method.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    dashboard.dashboard,
    experiments.run,
    prompting.prompt,
    results.scores,
    results.compare,
    results.sql,
    results.publish,
    experiments.tasks,
    experiments.analyse,
):
    app.command()(command)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # Windows would use a code page for files
    try:
        app()
    except NshotError as error:
        sys.exit(str(error))
    except OSError as error:
        if error.strerror is None:
            raise
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"{error.strerror}{where}. NSHOT_RESULTS, NSHOT_DATA and NSHOT_CHECKPOINTS set where nshot writes.")
