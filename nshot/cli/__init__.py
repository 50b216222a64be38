"""The `nshot` command. Results go to stdout; progress and messages go to stderr."""

import os
import sys

import typer

from nshot.cli import dashboard, experiments, labelling, own_data, prompting, results
from nshot.errors import NshotError, as_flag, explained
from nshot.garbage import collect_less_often

app = typer.Typer(
    help="How far n labelled examples get you on a task, in a language, by each method.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    dashboard.dashboard,
    experiments.run,
    labelling.predict,
    labelling.suggest,
    labelling.check,
    labelling.forecast,
    prompting.prompt,
    results.scores,
    results.compare,
    results.sql,
    results.publish,
    experiments.tasks,
    experiments.methods,
    experiments.analyse,
):
    app.command()(command)
app.command("import")(results.import_results)
data = typer.Typer(help="Your own files.", no_args_is_help=True)
data.command()(own_data.show)
app.add_typer(data, name="data")
INTERRUPTED = 130


def main() -> None:
    collect_less_often()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # Windows would use a code page for files
    try:
        app()
    except NshotError as error:
        sys.exit(error.worded(as_flag))
    except OSError as error:
        if error.strerror is None:
            raise
        sys.exit(explained(error).cause)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            message = "\nStopped."
            if sys.argv[1:2] == ["run"]:
                message += " Finished runs are kept, and the same command goes on from them."
            print(message, file=sys.stderr, flush=True)
            os._exit(INTERRUPTED)  # a normal exit would wait for downloads and requests in other threads
        raise
