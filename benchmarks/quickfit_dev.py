"""QuickFit's accuracy on the dev data of ten tasks. Its recipe is chosen here, and never on a test split.

python -m benchmarks.quickfit_dev [SETTING=VALUE ...]    # such as tuning=false, shots=[8] or task=emotion
"""

import sys

from nshot import paths
from nshot.cli.flags import assignments
from nshot.example import Example
from nshot.models.shared import Shared
from nshot.runner.execute import execute
from nshot.runner.experiment import grid_of
from nshot.runner.plan import Plan
from nshot.runner.sinks import MemorySink
from nshot.store.tables import scores_frame
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import shuffled

LANGUAGES = {
    "sib200": ["de", "sw", "zh"],
    "umsab": ["de"],
    **{task: ["en"] for task in ("banking77", "clinc150", "hwu64", "emotion", "sst5", "trec")},
}
BORROWED = {"sib200": 200, "umsab": 200, "banking77": 800, "trec": 700}
"""Where the dev split is small or missing, this many training examples join it."""
NO_DEV_SPLIT = ("banking77", "trec")


class DevData(TaskData):
    """The task with dev data as its queries. The pool leaves the borrowed examples out, as it does any query."""

    def _read(self, language: str, split: str) -> list[Example]:
        if split != self.task.query_split:
            return super()._read(language, split)
        dev = [] if self.task.id in NO_DEV_SPLIT else super()._read(language, self.task.dev_split)
        return dev + shuffled(self.split(language, "train"), "dev")[: BORROWED.get(self.task.id, 0)]


def main(settings: dict) -> None:
    plan, sink = Plan(Shared(paths.checkpoints())), MemorySink()
    for task in [settings["task"]] if "task" in settings else LANGUAGES:
        usual = {"method": "quickfit", "languages": LANGUAGES[task], "shots": [0, 1, 4, 16], "limit": 800}
        plan.add(grid_of(usual | settings | {"task": task}), DevData(get_task(task)))
    execute(plan, sink).check()
    scores = scores_frame(sink.results()).query("metric == 'accuracy'")
    table = scores.pivot_table("value", ["task", "language"], "shots")
    print(table.round(1), table.mean().round(1).to_frame("mean").T, sep="\n\n")


if __name__ == "__main__":
    main(assignments(sys.argv[1:]))
