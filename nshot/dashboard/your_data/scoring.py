"""The steps of the Your data page that measure: the accuracy with its forecast, and the comparison of methods."""

from pathlib import Path

import streamlit as st

from nshot.dashboard.charts import curves, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.charts import outlook as outlook_chart
from nshot.dashboard.tables import display as tables
from nshot.dashboard.your_data.work import Work
from nshot.export.writers import escape_markdown
from nshot.labelling.forecast import outlook_of
from nshot.labelling.learners import labelling_methods
from nshot.metrics.scores import get_metric
from nshot.report import advice, labels
from nshot.runner.execute import execute
from nshot.runner.experiment import Grid
from nshot.runner.plan import Plan
from nshot.store.results import Result
from nshot.store.tables import scores_frame
from nshot.tasks.own.data import FOLDS, UNSTATED, own_data

FORECASTING, COMPARING = "forecasting", "comparing"


def outlook(work: Work) -> None:
    st.subheader("4. How accurate is it, and how many more labels?", anchor=False)
    if not work.corpus.labelled:
        st.caption("This needs labelled rows.")
        return
    work.offer(FORECASTING, "Measure the accuracy", "trending_up")
    found = work.result(FORECASTING, "Measuring", lambda: outlook_of(work.learner(), work.corpus, work.typical()))
    if not found:
        return
    st.markdown(found.score_sentence())
    if found.measured:
        work.target = st.number_input(
            "The accuracy that you need, in percent", 2, 100, work.target, key="target", width=260
        )
        st.markdown(f"**{found.target_sentence(work.target)}**")
    if found.trend:
        charts.show(outlook_chart.figure(found, work.target), "outlook", clickable=False)


def comparison(work: Work) -> None:
    st.subheader("6. Which method works?", anchor=False)
    if not work.corpus.labelled:
        st.caption("This needs labelled rows.")
        return
    st.caption("  \n".join(f"**{method.heading}.** {method.explanation}" for method in labelling_methods()))
    work.offer(COMPARING, "Compare methods", "show_chart")
    if not (results := work.result(COMPARING, "Comparing the methods", lambda: _compared(work))):
        return
    st.markdown(escape_markdown(" ".join(advice.sentences(results))))
    if work.typical() != work.corpus.labelled_contents:
        st.info("Suggested rows are harder than the rest, so these scores are too low. Step 4 has a fair one.")
    explained = get_metric("macro_f1").explanation
    metric = st.radio("Metric", ["accuracy", "macro_f1"], format_func=labels.metric, horizontal=True, help=explained)
    palette = style.Palette(results)
    title = "Your data: score by number of labelled examples"
    chart = curves.figure([result for result in results if result.metric == metric], [UNSTATED], palette, title)
    chart["layout"]["annotations"] = []
    charts.show(chart, "your-data", clickable=False)
    st.caption(
        f"Cross-validated in {FOLDS} folds, with repeated texts in one fold. Bars are 95% intervals over your texts "
        "and the support draws. A class with fewer examples than the shots gives all that it has."
    )
    with st.expander("The numbers"):
        columns = ["method", "shots", "support_size", "metric", "value", "low", "high"]
        tables.show(
            scores_frame(results)[columns].round(1).rename(columns={"support_size": "labels in all"}),
            "your-scores",
            title,
        )


def _compared(work: Work) -> list[Result]:
    reading = work.reading_with_typed_labels()
    data = own_data({(UNSTATED, "train"): reading}, Path(reading.name).stem)
    plan = Plan(work.shared)
    for method in labelling_methods():
        plan.add(Grid(method=(method.name,), model=(work.model_for(method),)), data)
    report = execute(plan, work.finished_runs)
    report.check()
    return [result for result in work.finished_runs.results() if result.result_id in report.result_ids]
