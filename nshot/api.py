"""The Python interface. Each function imports what it needs, so that `import nshot` is instant."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from nshot.example import Example
    from nshot.models.language_model import LanguageModel
    from nshot.models.settings import Dtype

Names = str | Sequence[str] | None
Counts = int | Sequence[int] | None
Choice = str | int | Sequence[str | int]
"""One value for all the files, or one for the labelled file and one for the queries."""


def run(
    experiment: str | Path | None = None,
    *,
    ray: str | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    recompute: bool = False,
    **settings: Any,
) -> "pd.DataFrame":
    """Computes the runs that are not stored yet, and returns the experiment's rows of `scores`.

    The keywords are those of an experiment file, and override the file's. A dry run returns what is left instead.
    `recompute` computes the stored runs too, and says how far the two agree.
    """
    from nshot.runner.launch import Launch
    from nshot.store.tables import scores_frame

    launch = Launch(Path(experiment) if experiment else None, settings, shard, recompute)
    return launch.work_left() if dry_run else scores_frame(launch.run(ray))


def read_examples(
    path: str | Path,
    columns: Mapping[str, Choice] | None = None,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: str | int | None = None,
) -> "list[Example]":
    """In the file's order, with the unlabelled ones. `columns` may name the text, pair, label or translation."""
    from nshot.formats.options import file_settings
    from nshot.tasks.own.sources import reading_of

    return reading_of(path, file_settings(columns, encoding, sheet, header_row)).examples


def predict(
    support: str | Path,
    queries: str | Path | None = None,
    output: str | Path | None = None,
    method: str | None = None,
    model: str | None = None,
    columns: Mapping[str, Choice] | None = None,
    *,
    encoding: Choice | None = None,
    sheet: Choice | None = None,
    header_row: Choice | None = None,
    overwrite: bool = False,
) -> "pd.DataFrame":
    """The queries' table, with `prediction` and `probability`. With no queries, it fills the unlabelled rows in."""
    from nshot.formats.options import file_settings
    from nshot.labelling.predictions import predict_file

    settings = file_settings(columns, encoding, sheet, header_row)
    return predict_file(support, queries, output, method, model, settings, overwrite)


def import_results(
    path: str | Path,
    shots: int | Mapping[str, int] | None = None,
    language: str | Mapping[str, str] | None = None,
    **overrides: Any,
) -> int:
    """Stores another tool's results, and returns how many scores were new. The keywords are `nshot import`'s flags."""
    from nshot.store.imports import importing
    from nshot.store.imports.score import ImportOverrides

    counts = {"": shots} if isinstance(shots, int) else dict(shots or {})
    languages = {"": language} if isinstance(language, str) else dict(language or {})
    given = ImportOverrides(shots=counts, languages=languages, **overrides)
    return importing.import_results(Path(path).expanduser(), given)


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
    from nshot.store.tables import scores_frame

    filters = {"task": task, "language": language, "shots": shots, "method": method, "origin": origin, "model": model}
    return scores_frame(select(open_catalogue().results, filters))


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
    from nshot.report import paired
    from nshot.store.catalogue import open_catalogue
    from nshot.store.selection import select

    filters = {"task": task, "language": language, "shots": shots, "method": method, "model": model}
    return paired.all_pairs(select(open_catalogue().results, filters), calibration)


def sql(query: str) -> "pd.DataFrame":
    """Runs a query over the tables in docs/results-format.md."""
    from nshot.store.catalogue import open_catalogue

    return open_catalogue().query(query)


def publish(
    task: Names = None, language: Names = None, shots: Counts = None, method: Names = None, model: Names = None
) -> int:
    """Moves the matching local runs into results/runs, and returns their count. An import needs a task or a model."""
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
