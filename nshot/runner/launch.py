"""`nshot run`: from an experiment to its stored results."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nshot import paths, progress
from nshot.models.shared import Shared
from nshot.runner.estimate import work_left
from nshot.runner.execute import execute
from nshot.runner.experiment import grid_of, read_experiment
from nshot.runner.ledger import Report
from nshot.runner.plan import Plan, plan_of
from nshot.runner.sinks import FileSink, RecomputingSink
from nshot.store.catalogue import open_catalogue
from nshot.store.results import Result


@dataclass(frozen=True)
class Launch:
    experiment: Path | None
    settings: Mapping[str, Any]
    """The keys of an experiment file. They override the file's."""
    shard: str | None = None
    recompute: bool = False

    def run(self, ray: str | None = None) -> list[Result]:
        """If any run fails, it raises once the others are done."""
        sink = RecomputingSink() if self.recompute else FileSink()
        with self._planned() as plan:
            report = execute(plan, sink, ray=ray)
        if isinstance(sink, RecomputingSink):
            progress.say(sink.agreement())
        report.check()
        for line in report.lines():
            progress.say(line)
        return [result for result in open_catalogue().measured if result.result_id in report.result_ids]

    def work_left(self) -> pd.DataFrame:
        with self._planned() as plan:
            return work_left(plan, set() if self.recompute else FileSink().finished())

    @contextmanager
    def _planned(self) -> Iterator[Plan]:
        """Recomputing starts from an empty folder, since cached weights, vectors or replies would prove nothing."""
        grids = read_experiment(self.experiment, self.settings) if self.experiment else [grid_of(self.settings)]
        with tempfile.TemporaryDirectory() as scratch:
            plan = plan_of(grids, Shared(Path(scratch) if self.recompute else paths.checkpoints()))
            if not plan.units:
                Report(skipped=list(plan.skipped.items())).check()
            if self.shard:
                plan.keep_shard(self.shard)
                plan.skipped = plan.skipped if plan.units else {}
            yield plan
