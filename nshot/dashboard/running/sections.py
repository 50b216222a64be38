"""What the Run page shows below its form."""

import streamlit as st

from nshot.dashboard import links
from nshot.dashboard.running import job
from nshot.dashboard.running.job import Job
from nshot.dashboard.running.order import Order
from nshot.dashboard.tables import display as tables
from nshot.export.writers import escape_markdown
from nshot.methods import described
from nshot.models.known import facts
from nshot.report import labels


def buttons(order: Order) -> None:
    """Nothing is read or downloaded before a click, so a link starts nothing."""
    is_busy = bool(job.latest and job.latest.is_running)
    with st.container(horizontal=True):
        start = st.button(
            "Start", type="primary", icon=":material/play_arrow:", disabled=is_busy, on_click=links.changed
        )
        check = st.button("What is stored, and how long will it take?", on_click=links.changed)
    if start:
        job.start(order)
        st.rerun()
    if check:
        _work_left(order)


def _work_left(order: Order) -> None:
    with st.spinner("Reading the data, which a first use downloads"), job.launch_of(order) as launch:
        work = launch.work_left()
    stored, left, minutes = work[["stored", "left", "minutes"]].sum()
    said = f"Of these {stored + left:,.0f} runs, {stored:,.0f} are stored already."
    if left:
        said += f" The other {left:,.0f} take roughly {labels.duration(minutes)} on this machine."
    st.markdown(said)
    table = work.assign(
        method=[described(name).heading for name in work["method"]], model=[facts(name).name for name in work["model"]]
    )
    columns = {"method": "Method", "model": "Model", "stored": "Stored", "left": "Left", "minutes": "Minutes"}
    tables.show(table[list(columns)].rename(columns=columns), "work-left", "Runs that are stored, and left")


def state_of(latest: Job) -> None:
    with st.container(border=True, key="job"):
        methods = labels.in_words([described(name).title for name in latest.order.models])
        st.markdown(escape_markdown(f"{labels.task_title(latest.order.task)}, with {methods}").join(["**", "**"]))
        if latest.is_running:
            _progress(latest)
            return
        if latest.failure:
            st.error(escape_markdown(latest.failure))
        elif latest.cancel.is_set():
            st.markdown("It was cancelled. The finished runs are kept, and the same experiment goes on from them.")
        else:
            st.markdown("It has finished.")
        for message in latest.messages:
            st.caption(escape_markdown(message))
        if not latest.failure or (latest.runs and latest.runs.done):
            label, link = ":blue[See the results]", latest.order.link()
            st.page_link("pages/shots.py", label=label, icon=":material/show_chart:", query_params=link)


@st.fragment(run_every=1)
def _progress(latest: Job) -> None:
    if not latest.is_running:
        st.rerun()
    runs, step = latest.runs, latest.step
    done = f"{runs.done:,} of {runs.total:,} runs" if runs else "Planning"
    st.progress(runs.done / max(runs.total, 1) if runs else 0.0, done)
    now = f"{step.description}: {step.done:,} of {step.total:,} {step.unit}. " if step else ""
    st.caption(escape_markdown(f"{now}It goes on if you close this tab."))
    is_stopping = latest.cancel.is_set()
    st.button("Stopping" if is_stopping else "Cancel", on_click=latest.cancel.set, disabled=is_stopping, key="cancel")


def for_a_terminal(order: Order) -> None:
    st.code(order.commands(), language=None, wrap_lines=True)
    label, icon = "Download the experiment file", ":material/download:"
    st.download_button(label, order.file(), "experiment.toml", on_click="ignore", icon=icon)
    st.caption("`nshot run experiment.toml` computes the same. Runs that are stored already are not computed again.")
