"""For a user's own texts: which method works, how many labels it needs, and labels for the rest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from nshot import paths, progress
from nshot.errors import NshotError, require, unknown
from nshot.methods import get_method, labelling
from nshot.methods.method import Method
from nshot.runner.experiment import Grid
from nshot.runner.plan import SUITED, sweeps_of
from nshot.runner.work import Here, units_of
from nshot.store.catalogue import Catalogue
from nshot.store.schema import SUMMARY
from nshot.tasks import TaskData
from nshot.tasks.own.columns import Columns
from nshot.tasks.own.data import UNSTATED, own_data
from nshot.tasks.own.output import Output, check_format
from nshot.tasks.own.reading import Reading, read_file
from nshot.tasks.own.sources import path_of

METHODS = SUITED["classification"]
Equip = Callable[[Method], None]
"""Gives a method what the caller holds already, such as an encoder."""


def compare_in_memory(data: TaskData, model: str, equip: Equip, advance: Callable[[float], object]) -> pd.DataFrame:
    """The rows of `scores` that `nshot run --data` gives. Nothing is stored."""
    sweeps = list(sweeps_of(Grid(model=(model,)), data))
    units, rows = units_of(sweeps), []
    require(units, next((reason for sweep in sweeps for reason in sweep.skipped.values()), ""))
    for unit in units:
        equip(unit.sweep.method)
        Here().prepare(unit)
        for job in unit.jobs:
            rows.append(Here().compute(unit, job).select(list(SUMMARY)))
            advance(len(rows) / sum(len(unit.jobs) for unit in units))
    scores = Catalogue({"shipped": {}, "local": {Path(): pa.concat_tables(rows)}}, []).scores
    return scores[scores["origin"] == "local"].reset_index(drop=True)


def predictions(
    support: Reading, queries: Reading | None, name: str, model: str | None, equip: Equip = lambda method: None
) -> tuple[Output, list[str]]:
    """For every row of `queries` or, without them, for the unlabelled rows of `support`. Also gives remarks."""
    if name not in METHODS:
        raise unknown("method", name, METHODS, " for predictions")
    require(
        support.kind == "classification", f"Predictions are classes of texts, and {support.name} is for {support.kind}."
    )
    data, table = own_data({(UNSTATED, "train"): support}, "predictions"), queries or support
    require(table.table, f"{table.name} holds tagged sentences, and not a table of texts.")
    asked = {row: e for row, e in zip(table.rows, table.examples, strict=True) if queries or not e.label}
    require(asked, f"Every row of {support.name} has a label. Add rows without one, or give a file of new texts.")
    assert table.table and table.layout and support.layout
    pairs = ["pair" in layout.roles for layout in (support.layout, table.layout)]
    require(
        pairs[0] == pairs[1],
        f"Only one of {support.name} and {table.name} has a second text. Give both the same columns.",
    )

    kind = get_method(name)
    method: Any = kind(kind.find_model(model, {}), data, {})
    equip(method)
    classify = method.classifier([*support.labelled, *asked.values()])
    labelled = labelling.label(classify, support.labelled, list(asked.values()))
    output = Output(table.table, table.layout, dict(zip(asked, labelled.predictions, strict=True)))
    return output, [f"Predicted {len(asked):,} rows from {len(support.labelled):,} labelled ones.", labelled.remark]


def predict(
    support: str | Path,
    queries: str | Path | None,
    output: str | Path | None,
    name: str,
    model: str | None,
    chosen: Columns,
) -> pd.DataFrame:
    sources = [path_of(file) for file in (support, queries) if file]
    if target := output and Path(output).expanduser():
        check_format(target.suffix.lower())
        require(not target.is_dir(), f"{target} is a folder. Give the output a file's name.")
        if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
            raise NshotError(f"{target} is an input, and is never overwritten. Give the output another name.")
    known = read_file(sources[0], chosen)
    new = read_file(sources[1], known.layout.same_texts(), labelled=False) if queries and known.layout else None
    for line in (*known.account(), *(new.account(labelled=False) if new else ())):
        progress.say(line)
    result, remarks = predictions(known, new, name, model)
    if target:
        try:
            with paths.written_atomically(target) as partial:
                partial.write_bytes(result.encoded(target.suffix.lower()))
        except OSError as error:
            raise NshotError(f"Could not write {target}: {error.strerror}. Is it open in a spreadsheet?") from error
        remarks += result.remarks(target.suffix.lower())
    for line in remarks:
        progress.say(line)
    return pd.DataFrame(result.records())
