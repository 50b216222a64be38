import streamlit as st

from nshot.dashboard import filters, frame, links, share
from nshot.dashboard.charts import differences, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import comparison, paper_table
from nshot.dashboard.tables import display as tables
from nshot.export import escape_markdown
from nshot.report import labels
from nshot.report.series import headline
from nshot.store.catalogue import open_catalogue
from nshot.tasks import all_tasks

with st.container(horizontal=True):
    task = filters.choose_task(default="xnli")
    declared = all_tasks().get(task)
    scores = filters.filtered(task=[task, declared.stands_in_for or task] if declared else [task])
    scores = scores[scores["metric"] == filters.choose_metric(scores, task)]

    views = {
        "main": ("Measured and published", headline(scores)),
        "variants": ("With variants and calibrations", scores),
        "published": ("Published only", scores[~scores["measured"]]),
    }
    offered = [name for name, (_, rows) in views.items() if len(rows)]
    scores = views[links.one("Rows", "rows", offered, lambda name: views[name][0], scope=task, width=270)][1]

share.shows(scores)
blocks = comparison.blocks_of(scores)
rows = {row.first.series: row for block in blocks for row in block.rows}

if len(rows) > 1:
    with st.container(horizontal=True):
        names = {key: differences.name(row) for key, row in rows.items()}
        default = differences.default_baseline(list(rows.values())).first.series
        chosen = links.one("Baseline", "baseline", list(rows), names.__getitem__, default, task, width=380)
        baseline = rows[chosen]
        others = [key for key, row in rows.items() if key != chosen and row.results.keys() & baseline.results.keys()]
        suggested = [row.first.series for row in differences.default_rivals(list(rows.values()), baseline)]
        current = links.values("against", others, suggested, chosen)
        rivals = [rows[key] for key in links.several("Compare", "against", others, current, names.__getitem__, chosen)]
    if rivals:
        chart = differences.figure(baseline, rivals, filters.results().palette, filters.grouping(), frame.narrow())
        charts.show(chart, "differences")
        st.caption(escape_markdown(" ".join([style.MARKERS_EXPLAINED, *differences.caveats(baseline, rivals)])))
    else:
        st.info("Choose a system to compare with the baseline.")

st.subheader(escape_markdown(f"{labels.task_title(task)}: {labels.metric(scores['metric'].iloc[0])}"), anchor=False)
st.caption("Shaded rows are measured, and each score links to its examples. The others link to their paper.")
tables.show(paper_table.sheet_of(blocks, open_catalogue().sources, filters.grouping()), "baselines", whole=True)
if declared:
    data = f"[{declared.dataset}]({declared.url})"
    st.caption(f"{declared.note} nshot measures this task on {data}. Credit: {declared.credit}.")
