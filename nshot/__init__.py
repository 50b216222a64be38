"""How far n labelled examples get you on a task, in a language, by each method."""

from typing import TYPE_CHECKING, Any

from nshot.api import (
    check,
    compare,
    forecast,
    import_results,
    load_language_model,
    predict,
    publish,
    read_examples,
    run,
    scores,
    serve_dashboard,
    sql,
    suggest,
)
from nshot.errors import NshotError

if TYPE_CHECKING:
    from nshot.labelling.estimator import Classifier

__all__ = [
    "Classifier",
    "NshotError",
    "check",
    "compare",
    "forecast",
    "import_results",
    "load_language_model",
    "predict",
    "publish",
    "read_examples",
    "run",
    "scores",
    "serve_dashboard",
    "sql",
    "suggest",
]


def __getattr__(name: str) -> Any:
    """scikit-learn takes a second to import, so that waits until the classifier is asked for."""
    if name != "Classifier":
        raise AttributeError(f"module 'nshot' has no attribute {name!r}")
    from nshot.labelling.estimator import Classifier

    return Classifier
