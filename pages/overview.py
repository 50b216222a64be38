import streamlit as st

from nshot import languages
from nshot.dashboard import filters, frame, leaders, links, share
from nshot.dashboard.charts import curves, heat_map
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import display as tables
from nshot.export import escape_markdown
from nshot.report import labels
from nshot.store.significance import LEVEL

st.markdown("How far do **n labelled examples** get you on a task, in a language, and with which method?")
results = filters.results()
summary = st.container(horizontal=True, key="findings")

answerable = results.scores["query_set"].notna() & results.scores["support_size"].notna()
scores, answers = filters.filtered(), None
if answerable[scores.index].any():
    st.subheader("Which system leads?", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        task = filters.choose_task("sib200", among=answerable)
        rows = scores[answerable[scores.index] & (scores["task"] == task)]
        language = filters.choose_language(rows, default="sw")
        rows = rows[rows["language"] == language]
        rows, others = leaders.contenders(rows[rows["metric"] == labels.metrics_of(task, rows)[0]])
        target = links.score("Score to reach", "target", int(rows["value"].median() // 5 * 5), task, width=260)

    title = f"{labels.task_title(task)} in {languages.name(language)}: score by number of labelled examples"
    x_axis = ("support_size", "Labelled examples in all")
    charts.show(curves.figure(rows, [language], results.palette, title, x_axis=x_axis), "leaders")
    answers = st.container()

for finding in results.findings:
    with summary.container(border=True, width=320 if frame.narrow() else "stretch", height="stretch", gap="xsmall"):
        st.markdown(f"#### {finding.figure}\n{escape_markdown(finding.sentence)}", anchors=False)
        st.page_link(f"app_pages/explore/{finding.page}.py", label=":blue[See the results]", query_params=finding.link)

if answers:
    with answers:
        tables.show(leaders.by_budget(rows), "leaders-by-budget")
        st.caption(
            f"Labels are examples in the language itself. All systems answer the same {rows['examples'].iloc[0]:,} "
            f"queries. A lead is significant if a paired test over the queries and support draws gives p < {LEVEL}."
            + f" Scored on other queries, and so left out: {escape_markdown('; '.join(others))}."
            * bool(others)
        )
        st.subheader(f"How many labels reach {target}?", anchor=False)
        tables.show(leaders.to_reach(rows, target), "labels-needed")

filters.require(scores)
share.shows(scores)
st.subheader("Every language at a glance", anchor=False)
charts.show(heat_map.figure(heat_map.columns_of(scores), filters.grouping()), "languages-by-tasks", wide=True)
st.caption(
    "Blue scores are measured, and grey ones are published. Each task shows one system: the one with the most "
    "languages. ≠ marks a score that cannot be compared with the paper's; point at it to see why. Shots are examples "
    "in the language itself, per class for classification. An empty cell has no result."
)
