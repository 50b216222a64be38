import streamlit as st

from nshot.dashboard import filters, frame, links, share
from nshot.dashboard.charts import curves, sizes, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import display as tables
from nshot.dashboard.tables import results
from nshot.models.known import facts
from nshot.report import labels, paired
from nshot.report.series import calibrated, without_lone_variants
from nshot.store.catalogue import open_catalogue
from nshot.store.significance import LEVEL
from nshot.tasks import all_tasks

ORIGINS = {"measured": "Measured", "published": "Published", "all": "Measured and published"}

with st.container(horizontal=True):
    task = filters.choose_task(default="sib200")
    scores = filters.filtered(task=[task])
    scores = scores[scores["metric"] == filters.choose_metric(scores, task)]

    calibrations = [name for name in labels.CALIBRATIONS if (scores["calibration"] == name).any()]
    explained = labels.TERMS["calibration"]
    calibration = links.one(
        "Calibration", "calibration", calibrations, labels.CALIBRATIONS.__getitem__, width=160, help=explained
    )
    scores = everything = calibrated(scores, calibration)

    present = ["measured"] * bool(scores["measured"].any()) + ["published"] * (not scores["measured"].all())
    offered = list(ORIGINS) if len(present) > 1 else present
    origin = links.one("Results", "origin", offered, ORIGINS.__getitem__, scope=f"shots-{task}", width=230)
    scores = without_lone_variants(scores if origin == "all" else scores[scores["measured"] == (origin == "measured")])

available = set(scores["language"].unique())
panels = [code for code in filters.chosen("language") if code in available]
if not panels:
    panels = sorted(available) if filters.grouping() != "none" else curves.first_languages(scores)
    links.pin("language", panels)
scores = scores[scores["language"].isin(panels)]
share.shows(scores)

palette, across = filters.results().palette, 1 if frame.narrow() else 3
title = f"{labels.task_title(task)}: score by number of labelled examples"
charts.show(curves.figure(scores, panels, palette, title, across, filters.grouping()), "shots")
measured = scores[scores["measured"]]
remarks = {
    f"{len(panels)} of {len(available)} languages: choose others in the sidebar, or group them to see all.": (
        len(panels) < len(available)
    ),
    "Bars are 95% intervals over the queries and the support draws.": len(measured),
    "Transfer intervals come from one training run.": (measured["method"] == "transfer").any(),
    f"{style.MARKERS_EXPLAINED} Their queries may differ: see the notes.": origin != "measured",
    "The prompted models are small and English-centred, so they can be at chance in other languages.": (
        panels != ["en"] and any(facts(model).english_centred for model in measured["model"].unique())
    ),
    all_tasks()[task].note if task in all_tasks() else "": True,
}
st.caption(" ".join(remark for remark, applies in remarks.items() if applies))

if len(sized := sizes.with_sizes(everything[everything["language"] == panels[0]])):
    charts.show(sizes.figure(sized, palette, across), "sizes")
    st.caption("A model is missing where that many shots do not fit its window. The papers' prompts differ from these.")

if len(differences := paired.differences(scores)):
    st.subheader("Which differences are significant?", anchor=False)
    st.caption(
        f"{(differences['Significant'] == 'yes').sum()} of these {len(differences)} are, at the {LEVEL:.0%} level. "
        "The tests are paired: between systems with the same queries and number of labelled examples. They cover the "
        "support draws, and p has Holm's correction across the languages shown."
    )
    tables.show(differences, "paired-tests")
if (measured["variant"].str.contains("prompt ")).any() and len(spread := paired.prompt_spread(scores)):
    st.subheader("How much does the prompt's wording matter?", anchor=False)
    tables.show(spread, "prompt-spread")

st.subheader("The numbers", anchor=False)
st.caption("A measured score links to its examples, its settings and the command that computes it.")
tables.show(results.listed(scores, open_catalogue().sources), "scores")
