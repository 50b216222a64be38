"""How far n labelled examples get you on a task, in a language, by each method."""

from nshot.api import (
    compare,
    import_results,
    load_language_model,
    predict,
    publish,
    read_examples,
    run,
    scores,
    serve_dashboard,
    sql,
)
from nshot.errors import NshotError

__all__ = [
    "NshotError",
    "compare",
    "import_results",
    "load_language_model",
    "predict",
    "publish",
    "read_examples",
    "run",
    "scores",
    "serve_dashboard",
    "sql",
]
