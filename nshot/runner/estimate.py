"""What an experiment has left to compute, and about how long that takes on this machine."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import pandas as pd

from nshot import paths
from nshot.models.hub import ModelRef
from nshot.runner.work import Unit, parts
from nshot.store import files

OPERATIONS_TO_READ, OPERATIONS_TO_TRAIN = 2, 6
"""For each token and weight."""
SHARE_OF_PRODUCT_RATE = 0.5
"""About what whole runs reach. docs/clusters.md compares such estimates with real times."""


def work_left(units: Sequence[Unit]) -> pd.DataFrame:
    """A row per sweep. `pflop` counts 10^15 operations."""
    stored, rows = files.finished(), []
    counted: set[str] = set()
    for _, group in groupby(units, lambda unit: id(unit.sweep)):
        own = list(group)
        method, left = own[0].sweep.method, [unit.pending(stored) for unit in own]
        needed = {t.folder: t for unit, jobs in zip(own, left, strict=True) if jobs for t in unit.trainings()}
        trainings = [
            t for f, t in needed.items() if f not in counted and not (paths.checkpoints() / f / paths.WEIGHTS).exists()
        ]
        counted |= needed.keys()
        each = OPERATIONS_TO_READ * sum(method.tokens(parts(jobs)) for jobs in left)
        each += OPERATIONS_TO_TRAIN * sum(training.tokens for training in trainings)
        rows.append(
            {
                "task": method.task.id,
                "method": own[0].jobs[0].spec.method,
                "model": method.model.name,
                "variant": ", ".join(own[0].jobs[0].design.variant),
                "stored": sum(len(unit.jobs) for unit in own) - sum(map(len, left)),
                "left": sum(map(len, left)),
                "trainings": len(trainings),
                "requests": sum(method.requests(parts(jobs)) for jobs in left),
                "pflop": each and each * _layer_weights(method.model) / 1e15,
            }
        )
    table = pd.DataFrame(rows, columns=[*rows[0]] if rows else ["method", "left", "pflop"])
    seconds = [row.pflop and row.pflop * 1e15 / _rate(row.method) for row in table.itertuples()]
    return table.assign(pflop=table["pflop"].round(4), minutes=[round(taken / 60, 1) for taken in seconds])


def _layer_weights(model: ModelRef) -> int:
    """A transformer's layer has about twelve square matrices."""
    config = model.config()
    config = config.get("text_config", config)
    width = next(config[name] for name in ("hidden_size", "n_embd", "d_model", "emb_dim", "dim") if name in config)
    depth = next(config[name] for name in ("num_hidden_layers", "n_layer", "num_layers", "n_layers") if name in config)
    return int(12 * depth * width**2)


@cache
def _rate(method: str) -> float:
    from nshot.models import hardware

    dtype = hardware.product_dtype("float32" if method == "in-context" else "mixed")
    return SHARE_OF_PRODUCT_RATE * hardware.product_rate(dtype, seconds=0.3)
