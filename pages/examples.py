import streamlit as st

from nshot.dashboard import filters, links, navigation, provenance, share
from nshot.dashboard.examples import sections
from nshot.dashboard.examples.stored_run import seeds_of, stored_run
from nshot.export.writers import escape_markdown
from nshot.report import labels
from nshot.report.series import grouped, preference

navigation.enter()
everything = filters.visible().results
asked = links.asked("result") or []
linked = next((result for result in everything if result.result_id in asked), None)

with st.container(horizontal=True):  # a link may name a result alone, and that decides the task and the language
    task = filters.choose_task(filters.filtered(), default=linked.task if linked else "sib200")
    results = filters.filtered(task=[task])
    language = filters.choose_language(results, default=linked.language if linked else "de")
    metric = labels.metrics_of(task, (result for result in results if result.language == language))[0]
    results = [r for r in results if r.language == language and (r.metric == metric or r.origin == "imported")]

    by_id = grouped(results, lambda result: str(result.result_id))
    names = {key: labels.full_name(own[0]) for key, own in by_id.items()}
    default = max(by_id, key=lambda key: preference(by_id[key][0]))
    chosen = links.one("Result", "result", list(by_id), names.__getitem__, default, f"{task}-{language}", width=360)
    calibrations = {result.system.calibration: result for result in by_id[chosen]}
    offered = [name for name in labels.CALIBRATIONS if name in calibrations]
    explained = labels.TERMS["calibration"]
    calibration = links.one(
        "Calibration", "calibration", offered, labels.CALIBRATIONS.__getitem__, width=130, help=explained
    )
    result = calibrations[calibration]
    seeds = list(map(str, seeds_of(result)))
    seed = links.one("Support set", "seed", seeds, scope="examples", width=110, help="Each is another draw.")

share.shows([result])
run = stored_run(result, int(seed))
name, *details = map(escape_markdown, labels.details(result))
st.markdown(f"**{name}**  \n{' · '.join(details[:3])}")
st.caption(" ".join(detail.rstrip(".") + "." for detail in details[3:]))
with st.expander("Where this result came from"):
    provenance.show(result)

if run.outcomes.empty:
    st.info("This result was imported without its examples. lm-evaluation-harness keeps them with `--log_samples`.")
elif run.outcomes["prediction"].isna().all():
    correct, total = run.outcomes[["correct", "total"]].sum()
    st.info(f"This result keeps counts only: {correct:,} of {total:,} were right.")
else:
    sections.by_label(result, run)
    texts = sections.load_texts(result, run)
    sections.mistakes(result, run, texts)
    alike = [other for other in everything if other is not result and other.shares_queries_with(result)]
    if rivals := {str(other.result_id): other for other in alike if other.system.calibration == "none"}:
        sections.against(result, run, rivals, texts, result.kind)
    sections.exact_prompt(result, run, texts)
    sections.open_picked(result, run, texts)
