from statistics import median

import streamlit as st

from nshot import languages
from nshot.dashboard import filters, frame, leaders, links, navigation, share
from nshot.dashboard.charts import curves, heat_map
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import display as tables
from nshot.export.writers import escape_markdown
from nshot.report import labels
from nshot.store.significance import LEVEL

navigation.enter()
st.markdown("How far do **n labelled examples** get you on a task, in a language, and with which method?")
everything = filters.visible()
summary = st.container(horizontal=True, key="findings")

results, answers = filters.filtered(), None
if contenders := [result for result in results if leaders.can_contend(result)]:
    st.subheader("Which system leads?", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        task = filters.choose_task(contenders, default="sib200")
        contenders = [result for result in contenders if result.task == task]
        language = filters.choose_language(contenders, default="sw")
        contenders = [result for result in contenders if result.language == language]
        metric = labels.metrics_of(task, contenders)[0]
        contenders, others = leaders.contenders([result for result in contenders if result.metric == metric])
        typical = int(median(result.value for result in contenders) // 5 * 5)
        target = links.score("Score to reach", "target", typical, task, width=260)

    title = f"{labels.task_title(task)} in {languages.name(language)}: score by number of labelled examples"
    charts.show(curves.figure(contenders, [language], everything.palette, title, by_total=True), "leaders")
    answers = st.container()

for finding in everything.findings:
    with summary.container(border=True, width=320 if frame.narrow() else "stretch", height="stretch", gap="xsmall"):
        st.markdown(f"#### {finding.figure}\n{escape_markdown(finding.sentence)}", anchors=False)
        st.page_link(f"pages/{finding.page}.py", label=":blue[See the results]", query_params=finding.link)

if answers:
    with answers:
        tables.show(leaders.by_budget(contenders), "leaders-by-budget")
        caption = (
            f"Labels are examples in the language itself. All systems answer the same {contenders[0].examples:,} "
            f"queries. A lead is significant if a paired test over the queries and support draws gives p < {LEVEL}."
        )
        if others:
            caption += f" Scored on other queries, and so left out: {escape_markdown('; '.join(others))}."
        st.caption(caption)
        st.subheader(f"How many labels reach {target}?", anchor=False)
        tables.show(leaders.to_reach(contenders, target), "labels-needed")

filters.require(results)
share.shows(results)
st.subheader("Every language at a glance", anchor=False)
charts.show(heat_map.figure(heat_map.columns_of(results), filters.grouping()), "languages-by-tasks", wide=True)
st.caption(
    "Blue scores are measured, and grey ones are published. Each task shows one system: the one with the most "
    "languages. ≠ marks a score that cannot be compared with the paper's; point at it to see why. Shots are examples "
    "in the language itself, per class for classification. An empty cell has no result."
)
