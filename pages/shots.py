import streamlit as st

from nshot.dashboard import filters, frame, links, navigation, share
from nshot.dashboard.charts import curves, sizes, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import display as tables
from nshot.dashboard.tables.results import listed
from nshot.models.known import facts
from nshot.report import labels, paired
from nshot.report.series import calibrated, curves_of, grouped, without_lone_variants
from nshot.store.results import FEW_SHOT_CLASSIFIER
from nshot.store.significance import LEVEL
from nshot.tasks import all_tasks

ORIGINS = {"measured": "Measured", "published": "Published", "all": "Measured and published"}

navigation.enter()
with st.container(horizontal=True):
    task = filters.choose_task(filters.filtered(), default="sib200")
    results = filters.with_chosen_metric(filters.filtered(task=[task]), task)

    present = {result.system.calibration for result in results}
    calibrations, explained = [name for name in labels.CALIBRATIONS if name in present], labels.TERMS["calibration"]
    calibration = links.one(
        "Calibration", "calibration", calibrations, labels.CALIBRATIONS.__getitem__, width=160, help=explained
    )
    everything = calibrated(results, calibration)

    by_origin = grouped(everything, lambda result: "published" if result.is_published else "measured")
    offered = list(ORIGINS if len(by_origin) > 1 else by_origin)
    has_rivals = any(result.supervision.setting == FEW_SHOT_CLASSIFIER for result in everything)
    usual = "all" if has_rivals else "measured"
    origin = links.one("Results", "origin", offered, ORIGINS.__getitem__, usual, f"shots-{task}", width=230)
    results = without_lone_variants(by_origin.get(origin, everything))

available = {result.language for result in results}
panels = [code for code in filters.chosen("language") if code in available]
if not panels:
    panels = sorted(available) if filters.grouping() != "none" else curves.first_languages(results)
    links.pin("language", panels)
results = [result for result in results if result.language in panels]
systems = len(curves_of(results))
results = filters.of_chosen_systems(results)
share.shows(results)

palette, across = filters.visible().palette, 1 if frame.narrow() else 3
title = f"{labels.task_title(task)}: score by number of labelled examples"
charts.show(curves.figure(results, panels, palette, title, across, filters.grouping()), "shots")
measured = [result for result in results if not result.is_published]
remarks = []
if len(panels) < len(available):
    remarks.append(
        f"{len(panels)} of {len(available)} languages: choose others in the sidebar, or group them to see all."
    )
if (shown := len(curves_of(results))) < systems:
    remarks.append(f"{shown} of {systems} systems: choose others above the chart.")
if measured:
    remarks.append("Bars are 95% intervals over the queries and the support draws.")
if any(result.is_trained for result in measured):
    remarks.append("A trained model's intervals come from one training run.")
if origin != "measured":
    remarks.append(f"{style.MARKERS_EXPLAINED} Their queries may differ: see the notes.")
if panels != ["en"] and any(facts(result.model).english_centred for result in measured):
    remarks.append("The prompted models are small and English-centred, so they can be at chance in other languages.")
if task in all_tasks():
    remarks.append(all_tasks()[task].note)
st.caption(" ".join(remarks))

if sized := sizes.with_sizes([result for result in everything if result.language == panels[0]]):
    charts.show(sizes.figure(sized, palette, across), "sizes")
    st.caption("A model is missing where that many shots do not fit its window. The papers' prompts differ from these.")

if tests := paired.at_equal_labels(results):
    st.subheader("Which differences are significant?", anchor=False)
    st.caption(
        f"{sum(test.p_holm < LEVEL for test in tests)} of these {len(tests)} are, at the {LEVEL:.0%} level. "
        "The tests are paired: between systems with the same queries and number of labelled examples. They cover the "
        "support draws, and p has Holm's correction across the languages shown."
    )
    tables.show(paired.listed(tests), "paired-tests")
if len(spread := paired.prompt_spread(results)):
    st.subheader("How much does the prompt's wording matter?", anchor=False)
    tables.show(spread, "prompt-spread")

st.subheader("The numbers", anchor=False)
st.caption("A measured score links to its examples, its settings and the command that computes it.")
tables.show(listed(results), "scores")
