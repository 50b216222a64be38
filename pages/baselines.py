import streamlit as st

from nshot.dashboard import filters, frame, links, navigation, share
from nshot.dashboard.charts import differences, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import comparison, paper_table
from nshot.dashboard.tables import display as tables
from nshot.export.writers import escape_markdown
from nshot.metrics.scores import get_metric
from nshot.report import labels
from nshot.report.citations import bibtex
from nshot.report.series import headline
from nshot.tasks import all_tasks

navigation.enter()
with st.container(horizontal=True):
    task = filters.choose_task(filters.filtered(), default="xnli")
    declared = all_tasks().get(task)
    results = filters.filtered(task=[task, declared.stands_in_for or task] if declared else [task])
    results = filters.with_chosen_metric(results, task)

    views = {
        "main": ("Measured and published", headline(results)),
        "variants": ("With variants and calibrations", results),
        "published": ("Published only", [result for result in results if result.is_published]),
    }
    offered = [name for name, (_, shown) in views.items() if shown]
    results = views[links.one("Results", "rows", offered, lambda name: views[name][0], scope=task, width=270)][1]

share.shows(results)
blocks = comparison.blocks_of(results)
rows = comparison.rows_by_id(blocks)

if len(rows) > 1:
    picture = st.container()
    with st.container():
        names = {key: differences.name(row, task) for key, row in rows.items()}
        ids = {row: key for key, row in rows.items()}
        default = ids[differences.default_baseline(list(ids), task)]
        chosen = links.one("Baseline", "baseline", list(rows), names.__getitem__, default, task)
        baseline = rows[chosen]
        others = [key for key, row in rows.items() if key != chosen and row.results.keys() & baseline.results.keys()]
        suggested = [ids[row] for row in differences.default_rivals(list(ids), baseline)]
        current = links.values("against", others, suggested, chosen)
        links.several("Compare", "against", others, current, names.__getitem__, chosen, says_none=True)
        rivals = [rows[key] for key in current]
    with picture:
        if rivals:
            st.markdown(escape_markdown(differences.summary(baseline, rivals)))
            palette = filters.visible().palette
            chart = differences.figure(baseline, rivals, palette, filters.grouping(), frame.narrow(), task)
            charts.show(chart, "differences")
            st.caption(escape_markdown(" ".join([style.MARKERS_EXPLAINED, *differences.caveats(baseline, rivals)])))
        else:
            st.info("Choose a system to compare with the baseline.")

title = f"{labels.task_title(task)}: {labels.metric(results[0].metric)}"
st.subheader(escape_markdown(title), anchor=False)
explained = get_metric(results[0].metric).explanation
st.caption(f"{explained} Shaded rows are measured, and link to their examples. The others link to their source.")
tables.show(paper_table.sheet_of(blocks, filters.grouping(), task), "baselines", title, whole=True)
if sources := bibtex(results):
    label, icon = "Cite the published sources (BibTeX)", ":material/format_quote:"
    st.download_button(label, sources, "sources.bib", on_click="ignore", type="tertiary", icon=icon)
if declared:
    data = f"[{declared.dataset}]({declared.url})"
    st.caption(
        f"{declared.note} Rows that name no other dataset are scored on {data}. Credit for it: {declared.credit}."
    )
