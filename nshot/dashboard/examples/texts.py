"""A run's texts, joined by id from the dataset. Result files hold none."""

import json
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nshot import paths
from nshot.dashboard.examples.stored_run import StoredRun
from nshot.drafts.draft import Demonstration, Draft
from nshot.store.catalogue import open_catalogue
from nshot.tasks import Example, TaskData, all_tasks
from nshot.tasks.example import from_english
from nshot.tasks.prompts import Prompt

_reading = threading.Lock()


@dataclass(frozen=True)
class Texts:
    queries: dict[str, Example]
    support: list[Example]
    prompt: Prompt | None
    """Set for an in-context run whose support set the dataset still has."""


def texts_of(row: Any, run: StoredRun, download: bool) -> Texts:
    """Raises NotAtHand unless it may download."""
    spec = open_catalogue().query("SELECT spec FROM runs WHERE result_id = ? LIMIT 1", row.result_id)["spec"][0]
    options = json.loads(spec)["options"]
    with _reading:
        data = _data(row.task, row.language, download, paths.data())
        queries, pool = data.queries(row.language), []
        if "prompt" in options and run.support_ids:
            pool = data.pool(row.support_language, row.language)
    if options.get("direction") == "from-english":
        queries, pool = from_english(queries, queries), from_english(pool)
    by_id = {example.id: example for example in pool}
    support = [by_id[name] for name in run.support_ids if name in by_id]
    whole = "prompt" in options and len(support) == len(run.support_ids)
    return Texts({query.id: query for query in queries}, support, Prompt(**options["prompt"]) if whole else None)


@lru_cache(maxsize=1)
def _data(task: str, _language: str, download: bool, _folder: object) -> TaskData:
    """One language at a time, to bound the memory."""
    return TaskData(all_tasks()[task], download)


def as_draft(prompt: Prompt, support: list[Example], query: Example, labels: list[str], model: str) -> Draft:
    """The same prompt, for the playground."""

    def bare(answer: str) -> str:
        return answer.removeprefix(prompt.delimiter)

    return Draft(
        **prompt.model_dump(include={"directive", "template", "delimiter", "separator"}),
        labels=tuple(map(bare, prompt.candidates(query, labels))),
        demonstrations=tuple(
            Demonstration(text=e.text, pair=e.pair, answer=bare(prompt.answer(e, labels))) for e in support
        ),
        text=query.text,
        pair=query.pair,
        model=model,
    )
