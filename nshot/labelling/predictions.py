"""Labels the rows of a user's table, from all their labelled rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from nshot import paths, progress
from nshot.errors import NshotError, require
from nshot.formats.files import read_file
from nshot.formats.options import FileSettings
from nshot.formats.output import PredictedTable, check_format
from nshot.formats.reading import Reading
from nshot.labelling.calibration import fit_calibrated
from nshot.labelling.learners import labelling_methods, learner_for
from nshot.methods import get_method
from nshot.methods.method import Method
from nshot.models.shared import Shared
from nshot.tasks.own.data import UNSTATED
from nshot.tasks.own.sources import path_of

INPUTS_AT_ONCE = 20_000


def predictions(
    support: Reading, queries: Reading | None, method: Method, model: str | None, shared: Shared, quick: bool = False
) -> tuple[PredictedTable, list[str]]:
    """Labels every row of `queries` or, without them, the unlabelled rows of `support`. It also gives remarks.

    With `quick`, the method leaves out whatever it does in cross-validation.
    """
    kind, target = support.kind, queries or support
    require(kind == "classification", f"Predictions are classes of texts, and {support.name} is for {kind}.")
    if target.kind != kind or not (target.table and target.layout):
        raise NshotError(f"{target.name} holds tagged sentences, and not a table of texts.")
    asked = {row: e.unanswered() for row, e in zip(target.rows, target.examples, strict=True) if queries or not e.label}
    require(asked, f"Every row of {support.name} has a label. Add rows without one, or give a file of new texts.")
    require(
        support.has_pairs == target.has_pairs,
        f"Only one of {support.name} and {target.name} has a second text. Give both the same columns.",
    )

    inputs = list(asked.values())
    found_model = method.find_model(model, method.settings_type())
    learner, for_folds = (learner_for(method, found_model, support, inputs, shared, own) for own in (quick, True))
    if for_folds.setup.options == learner.setup.options:
        for_folds = learner
    unlabelled = {example.content: example for example in (*inputs, *support.examples) if not example.label}
    in_random_order = [unlabelled[content_hash] for content_hash in sorted(unlabelled)]
    predictor = fit_calibrated(learner, support.labelled, {UNSTATED: in_random_order}, for_folds)
    found = []
    for start in range(0, len(inputs), INPUTS_AT_ONCE):
        scores = predictor.predict(inputs[start : start + INPUTS_AT_ONCE])
        found += [(scores.labels[row.argmax()], round(float(np.exp(row.max())), 4)) for row in scores.log_probabilities]

    remarks = [f"Predicted {len(asked):,} rows from {len(support.labelled):,} labelled ones."]
    if predictor.held_out:
        remarks.append(f"The probabilities are calibrated by cross-validation on {predictor.held_out:,} labelled rows.")
    else:
        remarks.append("With one example of each class, the probabilities could not be calibrated.")
    return PredictedTable(target.table, target.layout, dict(zip(asked, found, strict=True))), remarks


def predict_file(
    support: str | Path,
    queries: str | Path | None,
    output: str | Path | None,
    method: str | None,
    model: str | None,
    settings: FileSettings,
    overwrite: bool,
) -> pd.DataFrame:
    chosen = get_method(method) if method else labelling_methods()[0]
    sources = [path_of(file) for file in (support, queries) if file]
    if target := output and Path(output).expanduser():
        check_format(target.suffix.lower())
        require(not target.is_dir(), f"{target} is a folder. Give the output a file's name.")
        if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
            raise NshotError(f"{target} is an input, and is never overwritten. Give the output another name.")
        require(
            overwrite or not target.exists(),
            f"{target} exists. Give the output another name, or replace it.",
            "overwrite",
        )
    options = settings.for_files([source.name for source in sources], queries=True)
    known = read_file(sources[0], options[0])
    new = read_file(sources[1], options[1], known.layout) if queries and known.kind == "classification" else None
    for line in (*known.account(), *(new.account(labelled=False) if new else ())):
        progress.say(line)
    result, remarks = predictions(known, new, chosen, model, Shared(paths.checkpoints()))
    if target:
        try:
            with paths.written_atomically(target.resolve()) as partial:
                partial.write_bytes(result.encoded(target.suffix.lower()))
        except OSError as error:
            raise NshotError(f"Could not write {target}: {error.strerror}. Is it open in a spreadsheet?") from error
        remarks += result.remarks(target.suffix.lower())
    for line in remarks:
        progress.say(line)
    return pd.DataFrame(result.records())
