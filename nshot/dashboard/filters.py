"""The sidebar's filters, which the explore pages share."""

from collections.abc import Callable, Mapping, Sequence, Sized
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from nshot import languages
from nshot.dashboard import links
from nshot.dashboard.charts.curves import legend
from nshot.dashboard.charts.style import Palette
from nshot.dashboard.findings import Finding, findings
from nshot.dashboard.frame import NothingToShow
from nshot.dashboard.server import is_local
from nshot.export.writers import escape_markdown
from nshot.methods import described
from nshot.metrics.scores import get_metric
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.main_curves import main_curves
from nshot.report.recommendations import can_contend
from nshot.report.series import grouped, system_id
from nshot.store import tables
from nshot.store.catalogue import Catalogue, Contents, contents, open_catalogue
from nshot.store.results import Result
from nshot.tasks import all_tasks

FILTERS = {"task": "Task", "language": "Language", "shots": "Shots", "method": "Method", "model": "Model"}
GROUPINGS = {"none": "No groups", "family": "Family", "script": "Script"}


class Visible:
    """The results that visitors may see. All of them share this, until a result file changes."""

    def __init__(self, catalogue: Catalogue, local: bool) -> None:
        """Results on the owner's own data hold their labels and file names, which are not for visitors."""
        self.results = [result for result in catalogue.results if local or not result.private]
        columns = {name: tables.column(name, self.results) for name in FILTERS}
        by_name = {facts(result.model).name: result.model for result in self.results if not result.is_published}
        self.same_model = {result.model: by_name.get(result.model, result.model) for result in self.results}
        """A paper's mBERT is the one that was measured here, and the filter knows both by that one's id."""
        columns["model"] = [self.same_model[result.model] for result in self.results]
        self.ids = {name: pd.Categorical(pd.array(column, "string")) for name, column in columns.items()}
        """What each filter compares, as the text that a URL holds."""
        self.showable = {
            "shots": np.array([result.shots is not None for result in self.results]),
            "examples": np.array([result.result_id is not None for result in self.results]),
        }
        """For the pages that cannot show every result, the ones that they can."""
        self.measured_models = set(by_name.values())
        self.palette = Palette(self.results)

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.results)

    @cached_property
    def contenders(self) -> list[Result]:
        return list(filter(can_contend, self.results))


_visible = lru_cache(maxsize=1)(Visible)


def sidebar() -> None:
    seen, catalogue = contents(), open_catalogue()
    st.session_state["visible"] = everything = _visible(catalogue, is_local())
    for problem in catalogue.problems:
        st.warning(escape_markdown(problem))
    aliases = {"model": everything.same_model}
    st.session_state["chosen"] = chosen = {
        name: links.values(name, list(everything.ids[name].categories), aliases=aliases.get(name, {}))
        for name in FILTERS
    }
    measured = everything.measured_models
    label: dict[str, links.Label] = {
        "task": labels.task_title,
        "language": languages.name,
        "method": lambda name: described(name).heading,
        "model": lambda model: facts(model).name,
    }
    order: dict[str, Callable] = {"shots": int, "model": lambda model: (model not in measured, facts(model).name)}
    explained = {"shots": labels.TERMS["shots"], "method": "\n\n".join(labels.methods_explained())}
    with st.sidebar:
        st.caption("Filters, for the map below" if not st.session_state["page"] else "Filters")
        for name, title in FILTERS.items():
            # Only values that have results under the other filters are offered.
            offered = everything.ids[name][_matching({**chosen, name: []})].unique().dropna()
            options = sorted({*offered, *chosen[name]}, key=order.get(name, label.get(name)))
            style: dict[str, Any] = {"placeholder": "All", "help": explained.get(name)}
            links.several(title, name, options, chosen[name], label.get(name, str), **style)
        st.session_state["grouping"] = links.one("Group languages by", "group", list(GROUPINGS), GROUPINGS.__getitem__)
        if is_local():
            _watch(seen)


@st.fragment(run_every=3)
def _watch(seen: Contents) -> None:
    if contents() != seen:
        st.rerun()


def _matching(chosen: Mapping[str, Sequence[str]]) -> np.ndarray:
    everything = visible()
    kept = everything.showable.get(st.session_state["page"], np.ones(len(everything.results), bool)).copy()
    for name, values in chosen.items():
        if values:
            kept &= everything.ids[name].isin(values)
    return kept


def visible() -> Visible:
    return st.session_state["visible"]


def chosen(name: str) -> list[str]:
    return list(st.session_state["chosen"][name])


def grouping() -> str:
    return str(st.session_state.get("grouping", "none"))


def filtered(**instead: Sequence[str]) -> list[Result]:
    """The results that pass the filters, with the named filters replaced."""
    return list(compress(visible().results, _matching(st.session_state["chosen"] | instead).tolist()))


def unfiltered() -> list[Result]:
    """All the results that the page can show."""
    return filtered(**dict.fromkeys(FILTERS, ()))


def in_a_link(leading_to: Result | None = None) -> dict[str, list[str]]:
    """The filters as parameters, so that a link within the app keeps them, unless they would hide what it leads to."""
    kept = {name: values for name, values in st.session_state.get("chosen", {}).items() if values}
    if leading_to:
        own = {name: str(tables.column(name, [leading_to])[0]) for name in FILTERS}
        kept = {name: values for name, values in kept.items() if own[name] in values}
    return kept | {"group": [grouping()]}


def require(results: Sized) -> None:
    if not len(results):
        task = links.asked("show") or links.held("show", st.session_state["page"])
        hint = "No results match these filters. Remove one in the sidebar, or run them."
        raise NothingToShow(hint, {"task": task} | in_a_link())


def choose_task(results: Sequence[Result], default: str) -> str:
    """For a page that shows one task at a time. Tasks with measured results come first."""
    require(results)
    measured, declared = {result.task for result in results if not result.is_published}, list(all_tasks())
    tasks = sorted(
        {r.task for r in results}, key=lambda task: (task not in measured, [*declared, task].index(task), task)
    )
    return links.one("Task", "show", tasks, labels.task_title, default, st.session_state["page"], width=240)


def choose_language(results: Sequence[Result], default: str) -> str:
    codes = sorted({result.language for result in results}, key=languages.name)
    return links.one("Language", "in", codes, languages.name, default, st.session_state["page"], width=170)


def of_chosen_systems(results: Sequence[Result], likely: Sequence[Result] = ()) -> list[Result]:
    """The visitor may choose among the systems. Until then, the main ones are shown, of the `likely` ones if given."""
    by_id = grouped(results, system_id)
    if len(by_id) == 1:
        return list(results)
    main = list(dict.fromkeys(system_id(curve[0]) for curve in main_curves(likely or results)))
    scope, names = results[0].task, {key: legend(own[-1]) for key, own in by_id.items()}
    current = links.values("systems", list(by_id), scope=scope)
    placeholder = f"The {len(main)} main ones of {len(by_id)}. Choose others" if len(main) < len(by_id) else "All"
    links.several("Systems", "systems", list(by_id), current, names.__getitem__, scope, placeholder=placeholder)
    links.pin("systems", current or main)
    return [result for key in current or main for result in by_id[key]]


def with_chosen_metric(results: Sequence[Result], task: str) -> list[Result]:
    metrics = labels.metrics_of(task, results)
    explained = " ".join(get_metric(name).explanation for name in metrics).strip()
    metric = links.one("Metric", "metric", metrics, labels.metric, scope=task, width=140, help=explained or None)
    return [result for result in results if result.metric == metric]
