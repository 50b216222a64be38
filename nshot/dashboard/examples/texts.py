"""A run's texts, joined by id from the dataset. Result files hold none."""

import threading
from dataclasses import dataclass
from functools import lru_cache

from nshot import paths
from nshot.dashboard.examples.stored_run import StoredRun
from nshot.example import Example, from_english
from nshot.store.catalogue import open_catalogue
from nshot.store.results import Result
from nshot.tasks import TaskData, all_tasks
from nshot.tasks.prompts import Prompt

_reading = threading.Lock()


@dataclass(frozen=True)
class RunTexts:
    queries: dict[str, Example]
    support: list[Example]
    prompt: Prompt | None
    """It is set for a prompted run whose support set the dataset still has."""


def texts_of(result: Result, run: StoredRun, download: bool) -> RunTexts:
    """Raises NotDownloaded unless it may download."""
    spec = open_catalogue().provenance(str(result.result_id)).spec
    prompt = result.method.prompt_of(spec.options) if spec else None
    with _reading:
        data = _data(result.task, result.language, download, paths.data())
        queries, pool = data.queries(result.language), []
        if prompt and run.support_ids:
            language = result.supervision.support_language or result.language
            pool = data.split(language, data.support_split(language))
    if result.problem.scope.from_english:
        queries, pool = from_english(queries, queries), from_english(pool)
    by_id = {example.id: example for example in pool}
    support = [by_id[name] for name in run.support_ids if name in by_id]
    return RunTexts(
        {query.id: query for query in queries}, support, prompt if len(support) == len(run.support_ids) else None
    )


def demonstrations_of(result: Result, texts: RunTexts, query: Example, room: int | None = None) -> list[Example]:
    spec = open_catalogue().provenance(str(result.result_id)).spec
    return list(result.method.demonstrations_of(spec.options, texts.support, query, room)) if spec else []


@lru_cache(maxsize=1)
def _data(task: str, _language: str, download: bool, _folder: object) -> TaskData:
    """Holds one language at a time, to bound the memory."""
    return TaskData(all_tasks()[task], download)
