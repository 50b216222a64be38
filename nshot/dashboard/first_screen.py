"""The front page's question and its answer. The sidebar's filters only suggest where it starts."""

from collections.abc import Sequence

import streamlit as st

from nshot import languages
from nshot.dashboard import filters, frame, links, share
from nshot.dashboard.charts import curves
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import budgets
from nshot.dashboard.tables import display as tables
from nshot.export.writers import escape_markdown
from nshot.metrics.scores import get_metric
from nshot.report import labels, recommendations
from nshot.report.main_curves import best_of_each_method
from nshot.report.recommendations import Advice, needs_other_language
from nshot.store.results import Result
from nshot.store.significance import LEVEL

USUAL_BUDGET, MOST_LABELS = 30, 1_000_000


def show(results: Sequence[Result]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="question"):
        task = filters.choose_task(results, default=[*filters.chosen("task"), "sib200"][0])
        results = [result for result in results if result.task == task]
        language = filters.choose_language(results, default=[*filters.chosen("language"), "sw"][0])
        results = [result for result in results if result.language == language]
        explained = "How many texts or sentences you have labelled in this language, over all the classes."
        budget = links.number("Labelled examples", "labels", USUAL_BUDGET, MOST_LABELS, "", width=170, help=explained)
    metric = labels.metrics_of(task, results)[0]
    results, left_out = recommendations.contenders([result for result in results if result.metric == metric])
    share.shows(results)

    words, picture = st.columns([2, 3], gap="medium")
    with words:
        expected = recommendations.to_expect(results, budget)
        _say(expected, "expected")
        if left_out:
            st.caption(escape_markdown(f"Scored on other test texts, and so left out: {'; '.join(left_out)}."))
        if not expected.named:
            frame.offer_run({"task": [task], "language": [language]})
        best = max(results, key=lambda result: (not needs_other_language(result), result.value))
        usual = max(0, 5 * int(best.value / 5) - 5)
        explained = get_metric(metric).explanation
        target = links.number("Or: a score to reach", "target", usual, 100, task, width=170, help=explained)
        needed = recommendations.to_reach(results, target)
        _say(needed, "needed")
        if expected.named:
            method = expected.named[0].method
            st.caption(escape_markdown(f"{method.heading}: {method.explanation}"))
        st.page_link("pages/methods.py", label=":blue[How the methods work]")
    drawn = {result.curve for result in (*expected.named, *needed.named)}
    if without := [r for r in results if r.system.method not in {curve.system.method for curve in drawn}]:
        drawn |= {curve[0].curve for curve in best_of_each_method(without)}
    title = f"{labels.task_title(task)} in {languages.name(language)}"
    shown, palette = [result for result in results if result.curve in drawn], filters.visible().palette
    with picture:
        charts.show(curves.by_labels(shown, palette, title, budget), "leaders", characters=72)
    if links.switch("Show every system, at every number of labels", "details", ""):
        _details(results, target, title)


def _say(advice: Advice, key: str) -> None:
    answer, *more = map(escape_markdown, advice.sentences)
    st.container(key=key).markdown(f"**{answer}**\n\n{' '.join(more)}")


def _details(results: Sequence[Result], target: int, title: str) -> None:
    tables.show(budgets.leaders(results), "leaders-by-budget", f"{title}: the best system for each number of labels")
    caption = (
        f"All these systems were scored on the same {results[0].examples:,} {labels.queries(results[0])}. A lead is "
        f"significant if a paired test over those and the support sets gives p < {LEVEL}."
    )
    st.caption(caption)
    tables.show(budgets.needed(results, target), "labels-needed", f"{title}: the labels needed to reach {target}")
