import streamlit as st

from nshot.dashboard import filters, links, provenance, share
from nshot.dashboard.examples import sections
from nshot.dashboard.examples.stored_run import seeds_of, stored_run
from nshot.export import escape_markdown
from nshot.report import labels

everything = filters.results().scores
linked = everything[everything["result_id"].isin(links.asked("result") or [])]  # a link may name a result alone

with st.container(horizontal=True):
    task = filters.choose_task(default=[*linked["task"], "sib200"][0])
    scores = filters.filtered(task=[task])
    language = filters.choose_language(scores, default=[*linked["language"], "de"][0])
    scores = scores[scores["language"] == language]
    shown = (scores["metric"] == labels.metrics_of(task, scores)[0]) | (scores["origin"] == "imported")
    scores = scores[shown].sort_values(["method", "curve", "shots"])

    raw = {str(row.result_id): row for row in scores.drop_duplicates("result_id").itertuples()}
    names = {key: labels.result(row) for key, row in raw.items()}
    default = max(raw, key=lambda key: (raw[key].method == "in-context", raw[key].value))
    result = links.one("Result", "result", list(raw), names.__getitem__, default, f"{task}-{language}", width=440)
    calibrations = {str(row.calibration): row for row in scores[scores["result_id"] == result].itertuples()}
    offered = [name for name in labels.CALIBRATIONS if name in calibrations]
    explained = labels.TERMS["calibration"]
    calibration = links.one(
        "Calibration", "calibration", offered, labels.CALIBRATIONS.__getitem__, width=130, help=explained
    )
    row = calibrations[calibration]
    seeds = list(map(str, seeds_of(row)))
    seed = links.one("Seed", "seed", seeds, scope="examples", width=90, help="Each seed draws another support set.")

share.shows(scores[scores["result_id"] == result])
run, kind = stored_run(row, int(seed)), sections.kind_of(row)
name, *details = map(escape_markdown, labels.details(row))
st.markdown(f"**{name}**  \n{' · '.join(details[:3])}")
st.caption(" ".join(detail.rstrip(".") + "." for detail in details[3:]))
with st.expander("Where this result came from"):
    provenance.show(row)

if run.outcomes.empty:
    st.info("This result was imported without its examples. lm-evaluation-harness keeps them with `--log_samples`.")
elif run.outcomes["prediction"].isna().all():
    correct, total = run.outcomes[["correct", "total"]].sum()
    st.info(f"This result keeps counts only: {correct:,} of {total:,} were right.")
else:
    sections.by_label(run, kind)
    texts = sections.load_texts(row, run)
    sections.mistakes(run, texts, kind)
    alike = everything[(everything["query_set"] == row.query_set) & (everything["language"] == language)]
    alike = alike[
        (alike["problem"] == row.problem) & (alike["metric"] == row.metric) & (alike["calibration"] == "none")
    ]
    if rivals := {str(other.result_id): other for other in alike.itertuples() if other.key != row.key}:
        sections.against(row, run, rivals, texts, kind)
    sections.exact_prompt(row, run, texts)
