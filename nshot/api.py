"""The Python interface. Each function imports what it needs, so that `import nshot` is instant."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nshot.labelling import USUAL_ACCURACY

if TYPE_CHECKING:
    import pandas as pd

    from nshot.example import Example
    from nshot.formats.frames import Data
    from nshot.models.language_model import LanguageModel
    from nshot.models.settings import Dtype
    from nshot.spec import Frozen

Names = str | Sequence[str] | None
Counts = int | Sequence[int] | None
Choice = str | int | Sequence[str | int]
"""One value for all the files, or one for the labelled file and one for the queries."""
Categories = Sequence[str] | Mapping[str, str] | None
"""Their names, or their names with descriptions."""
_Request = TypeVar("_Request", bound="Frozen")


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
    `recompute` computes the stored runs too, and says how far the two agree. `data` and `test_data` may be DataFrames.
    """
    from nshot.errors import require
    from nshot.formats.frames import as_files
    from nshot.runner.launch import Launch
    from nshot.store.tables import scores_frame

    require(isinstance(experiment, str | Path | None), "An experiment is a TOML file's name. Give your data as `data`.")
    with as_files(settings) as with_files:
        launch = Launch(Path(experiment) if experiment else None, with_files, shard and str(shard), recompute)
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
    support: "Data | None" = None,
    queries: "Data | Sequence[str] | None" = None,
    output: str | Path | None = None,
    method: str | None = None,
    model: str | None = None,
    columns: Mapping[str, Choice] | None = None,
    *,
    labels: Categories = None,
    save: str | Path | None = None,
    classifier: str | Path | None = None,
    accuracy: float = USUAL_ACCURACY,
    overwrite: bool = False,
    **reading: Choice | None,
) -> "pd.DataFrame":
    """The queries' table, with predictions. With no queries, it fills the support's unlabelled rows in.

    It learns from `support`, from the categories in `labels`, or from both, or else uses a saved `classifier`.
    `accuracy` is the percentage of the rows without a mark for review that should be right. From tagged sentences, it
    learns to tag the queries. `reading` takes `encoding`, `sheet` and `header_row`, here and in the next functions.
    """
    from nshot.formats.frames import as_data
    from nshot.labelling import predicting

    places = {"output": output, "save": save, "classifier": classifier, "overwrite": overwrite}
    request = _request(
        predicting.PredictRequest,
        columns,
        reading,
        labels=labels,
        method=method,
        model=model,
        accuracy=accuracy,
        **places,
    )
    return predicting.predict(as_data(support, "support"), as_data(queries, "queries"), request)


def suggest(
    support: "Data",
    count: int = 20,
    *,
    labels: Categories = None,
    model: str | None = None,
    columns: Mapping[str, Choice] | None = None,
    **reading: Choice | None,
) -> "pd.DataFrame":
    """The unlabelled rows to label next, each with a guess."""
    from nshot.formats.frames import as_data
    from nshot.labelling import advising

    request = _request(advising.SuggestRequest, columns, reading, labels=labels, model=model, count=count)
    return advising.suggest(as_data(support, "support"), request)


def check(
    support: "Data",
    *,
    labels: Categories = None,
    model: str | None = None,
    columns: Mapping[str, Choice] | None = None,
    **reading: Choice | None,
) -> "pd.DataFrame":
    """Every labelled row, with the likeliest other label. Those that are most likely wrong come first."""
    from nshot.formats.frames import as_data
    from nshot.labelling import advising

    request = _request(advising.Request, columns, reading, labels=labels, model=model)
    return advising.check(as_data(support, "support"), request)


def forecast(
    support: "Data",
    target: float = USUAL_ACCURACY,
    *,
    score_on: str | None = None,
    labels: Categories = None,
    model: str | None = None,
    columns: Mapping[str, Choice] | None = None,
    **reading: Choice | None,
) -> "pd.DataFrame":
    """The accuracy by the number of labels, measured and then forecast.

    Its `attrs["sentences"]` say how accurate the classifier is, and how many labels would reach `target` percent.
    """
    from nshot.formats.frames import as_data
    from nshot.labelling import advising

    request = _request(
        advising.ForecastRequest, columns, reading, labels=labels, model=model, target=target, score_on=score_on
    )
    return advising.outlook(as_data(support, "support"), request)


def _request(kind: "type[_Request]", columns: object, reading: Mapping[str, object], **values: object) -> "_Request":
    from nshot.formats.options import FileSettings
    from nshot.spec import parse

    return parse(kind, values | {"files": parse(FileSettings, {"columns": columns or {}, **reading})})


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
