"""The sidebar's filters, which the explore pages share."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from nshot import languages
from nshot.dashboard import links
from nshot.dashboard.charts.style import Palette
from nshot.dashboard.findings import Finding, findings
from nshot.dashboard.frame import NothingToShow
from nshot.dashboard.server import is_local
from nshot.export import escape_markdown
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import annotated
from nshot.store.catalogue import Catalogue, Contents, contents, open_catalogue
from nshot.tasks import all_tasks

FILTERS = {"task": "Task", "language": "Language", "shots": "Shots", "method": "Method", "model": "Model"}
GROUPINGS = {"none": "No groups", "family": "Family", "script": "Script"}
NEEDS = {"shots": "shots", "examples": "result_id"}
"""A page that can only show the rows with a value in this column."""


@dataclass(frozen=True, eq=False)
class Results:
    """What all visitors share, until a result file changes."""

    scores: pd.DataFrame
    ids: dict[str, pd.Categorical]
    """The filterable columns, as the text that a URL holds."""
    published_models: frozenset[str]
    palette: Palette

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.scores)


@lru_cache(maxsize=1)
def _prepared(catalogue: Catalogue, local: bool) -> Results:
    """Results on the owner's own data hold their labels and file names, which are not for visitors."""
    scores = annotated(catalogue.scores[local | ~catalogue.scores["private"]].reset_index(drop=True))
    ids = {name: pd.Categorical(scores[name].astype("string")) for name in FILTERS}
    return Results(scores, ids, frozenset(scores["model"][~scores["measured"]]), Palette(scores))


def sidebar() -> None:
    seen, catalogue = contents(), open_catalogue()
    st.session_state["results"] = results = _prepared(catalogue, is_local())
    for problem in catalogue.problems:
        st.warning(escape_markdown(problem))
    st.session_state["chosen"] = chosen = {
        name: links.values(name, list(results.ids[name].categories)) for name in FILTERS
    }
    published = results.published_models
    label: dict[str, links.Label] = {
        "task": labels.task_title,
        "language": languages.name,
        "model": lambda model: facts(model).name + " (published)" * (model in published),
    }
    order: dict[str, Callable] = {"shots": int, "model": lambda model: (model in published, facts(model).name)}
    with st.sidebar:
        for name, title in FILTERS.items():
            offered = results.ids[name][_matching({**chosen, name: []})].unique().dropna()  # what leaves some results
            options = sorted({*offered, *chosen[name]}, key=order.get(name, label.get(name)))
            style: dict[str, Any] = {"placeholder": "All", "help": labels.TERMS.get(name)}
            links.several(title, name, options, chosen[name], label.get(name, str), **style)
        st.session_state["grouping"] = links.one("Group languages by", "group", list(GROUPINGS), GROUPINGS.__getitem__)
        if is_local():
            _watch(seen)


def keep() -> None:
    """On a page without the sidebar."""
    for name, values in st.session_state.get("chosen", {}).items():
        links.keep(name, values)
    links.keep("group", grouping())


@st.fragment(run_every=3)
def _watch(seen: Contents) -> None:
    if contents() != seen:
        st.rerun()


def _matching(chosen: Mapping[str, Sequence[str]]) -> np.ndarray:
    needed = NEEDS.get(st.session_state["page"], "value")
    kept = results().scores[needed].notna().to_numpy(copy=True)
    for name, values in chosen.items():
        if values:
            kept &= results().ids[name].isin(values)
    return kept


def results() -> Results:
    return st.session_state["results"]


def chosen(name: str) -> list[str]:
    return list(st.session_state["chosen"][name])


def grouping() -> str:
    return str(st.session_state.get("grouping", "none"))


def filtered(**instead: Sequence[str]) -> pd.DataFrame:
    """The scores that pass the filters, with the named filters replaced."""
    return results().scores[_matching(st.session_state["chosen"] | instead)]


def require(rows: Sized) -> None:
    if not len(rows):
        raise NothingToShow("No results match these filters. Remove one in the sidebar, or add some with `nshot run`.")


def choose_task(default: str, among: pd.Series | None = None) -> str:
    """For a page that shows one task at a time. Tasks with measured results come first."""
    kept = _matching(st.session_state["chosen"]) & (True if among is None else among.to_numpy())
    require(np.flatnonzero(kept))
    ids, declared = results().ids["task"], list(all_tasks())
    measured = set(ids[kept & results().scores["measured"].to_numpy()].unique())
    tasks = sorted(ids[kept].unique(), key=lambda task: (task not in measured, [*declared, task].index(task), task))
    return links.one("Task", "show", tasks, labels.task_title, default, st.session_state["page"], width=240)


def choose_language(scores: pd.DataFrame, default: str) -> str:
    codes = sorted(scores["language"].unique(), key=languages.name)
    return links.one("Language", "in", codes, languages.name, default, st.session_state["page"], width=170)


def choose_metric(scores: pd.DataFrame, task: str) -> str:
    metrics = labels.metrics_of(task, scores)
    explained = " ".join(labels.TERMS.get(metric, "") for metric in metrics).strip()
    return links.one("Metric", "metric", metrics, labels.metric, scope=task, width=140, help=explained or None)
