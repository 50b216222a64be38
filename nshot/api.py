"""The Python interface. Each function imports what it needs, so that `import nshot` is instant."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from nshot.models.language_model import Dtype, LanguageModel

Names = str | Sequence[str] | None
Counts = int | Sequence[int] | None


def run(experiment: str | Path | None = None, **settings: Any) -> "pd.DataFrame":
    """Computes the runs that are not stored yet, and returns the experiment's rows of `scores`.

    The keywords are those of an experiment file, and override the file's.
    """
    from nshot.runner.execute import execute
    from nshot.runner.experiment import grid_of, read_experiment

    report = execute([grid_of(settings)] if experiment is None else read_experiment(Path(experiment), settings))
    everything = scores()
    return everything[everything["result_id"].isin(report.result_ids)].reset_index(drop=True)


def scores(
    task: Names = None,
    language: Names = None,
    shots: Counts = None,
    method: Names = None,
    origin: Names = None,
    model: Names = None,
) -> "pd.DataFrame":
    """Measured and published results, with seeds pooled. Each filter takes a value or a list."""
    from nshot.store.catalogue import open_catalogue
    from nshot.store.selection import select

    filters = {"task": task, "language": language, "shots": shots, "method": method, "origin": origin, "model": model}
    return select(open_catalogue().scores, filters)


def compare(
    task: Names,
    language: Names = None,
    shots: Counts = None,
    method: Names = None,
    model: Names = None,
    calibration: str = "none",
) -> "pd.DataFrame":
    """Paired tests between all the matching measured results that share their queries.

    `calibration` applies to in-context classification. `p_holm` is corrected across each pair's languages.
    """
    from nshot.dashboard.tables import paired

    return paired.all_pairs(scores(task, language, shots, method, model=model), calibration)


def sql(query: str) -> "pd.DataFrame":
    """Runs a query over the tables in docs/results-format.md."""
    from nshot.store.catalogue import open_catalogue

    return open_catalogue().query(query)


def publish(
    task: Names = None, language: Names = None, shots: Counts = None, method: Names = None, model: Names = None
) -> int:
    """Moves the matching local runs into results/runs, and returns how many there were."""
    from nshot.store import publishing

    return publishing.publish({"task": task, "language": language, "shots": shots, "method": method, "model": model})


def serve_dashboard(port: int = 8501, browser: bool = True) -> None:
    """Serves the dashboard on 127.0.0.1, in local mode, until interrupted."""
    from nshot.dashboard.server import serve

    serve(port, browser)


def load_language_model(name: str, dtype: "Dtype" = "float32") -> "LanguageModel":
    """A causal or encoder-decoder model, by its Hugging Face id or its folder."""
    from nshot.models.hub import find_model

    model = find_model(str(name))
    from nshot.models.language_model import LanguageModel  # after the check of the name, since torch takes seconds

    return LanguageModel(model, dtype)
