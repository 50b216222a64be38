import streamlit as st

from nshot.dashboard import filters, links, navigation, shots
from nshot.report import labels
from nshot.report.series import calibrated, grouped
from nshot.store.results import FEW_SHOT_CLASSIFIER

ORIGINS = {"measured": "Measured", "published": "Published", "all": "Measured and published"}
VIEWS = {"each": "One by one", "chosen": "Mean of the sidebar's", "all": "Mean of all"}
REMARKS = {"chosen": "", "all": "The sidebar's filters do not apply to it."}

navigation.enter()
[view, *_] = links.values("over", list(VIEWS), ["each"]) or ["each"]
candidates = filters.unfiltered() if view == "all" else filters.filtered()
with st.container(horizontal=True):
    task = filters.choose_task(candidates, default=[*filters.chosen("task"), "sib200"][0])
    results = [result for result in candidates if result.task == task]
    views = ["each"]
    if len(filters.chosen("language")) > 1 or view == "chosen":
        views.append("chosen")
    if len({result.language for result in filters.unfiltered() if result.task == task}) > 1 or view == "all":
        views.append("all")
    view = links.one("Languages", "over", views, VIEWS.__getitem__, width=190)
    results = filters.with_chosen_metric(results, task)

    present = {result.system.calibration for result in results}
    calibrations, explained = [name for name in labels.CALIBRATIONS if name in present], labels.TERMS["calibration"]
    calibration = links.one(
        "Calibration", "calibration", calibrations, labels.CALIBRATIONS.__getitem__, width=130, help=explained
    )
    everything = calibrated(results, calibration)

    by_origin = grouped(everything, lambda result: "published" if result.is_published else "measured")
    offered = list(ORIGINS if len(by_origin) > 1 else by_origin)
    has_rivals = any(result.supervision.setting == FEW_SHOT_CLASSIFIER for result in everything)
    usual = "all" if has_rivals else "measured"
    origin = links.one("Results", "origin", offered, ORIGINS.__getitem__, usual, f"shots-{task}", width=220)

if view == "each":
    shots.by_language(by_origin.get(origin, everything), everything)
else:
    shots.averaged(by_origin.get(origin, everything), REMARKS[view])
