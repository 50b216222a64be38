"""Puts a chart on a page."""

from functools import partial

import plotly.graph_objects as go
import streamlit as st

from nshot.dashboard import filters, frame, provenance
from nshot.dashboard.charts.style import Chart, point_id, wrapped_to
from nshot.store.results import Result

PHONE_CHARACTERS = 46


def show(chart: Chart, name: str, wide: bool = False, clickable: bool = True, characters: int = 120) -> None:
    """`name` is unique on its page, and names the saved images. On a narrow screen, a wide chart scrolls.

    The title and the legend wrap at this many `characters`.
    """
    fitted = wrapped_to(chart, PHONE_CHARACTERS if frame.narrow() and not wide else characters)
    figure = go.Figure(fitted, _validate=False)  # the tests validate it
    clickable = clickable and any("customdata" in trace for trace in chart["data"])
    key = f"chart-{name}-{st.session_state.get('cards_closed', 0)}"  # a new chart forgets the last click
    with st.container(key=f"figure-{name}", gap=None):
        st.container(key=f"{'wide' if wide else 'fitted'}-{name}").plotly_chart(
            figure,
            config={"displayModeBar": False},
            key=key,
            on_select=partial(_remember_click, key) if clickable else "ignore",
            selection_mode="points",
        )
        buttons = "".join(f'<button data-format="{f}" data-name="{name}">{f.upper()}</button>' for f in ("svg", "png"))
        hint = "Click a score for its source and examples. " if clickable else ""
        st.html(f'<div class="save">{hint}Save as {buttons}</div>')
    if clicked := st.session_state.pop("clicked_point", None):
        for result in filters.visible().results:
            if point_id(result) == clicked:
                _card(result)
                break


def _remember_click(key: str) -> None:
    for point in st.session_state[key].selection.points[:1]:
        st.session_state["clicked_point"] = point.get("customdata")


def _count_closing() -> None:
    st.session_state["cards_closed"] = st.session_state.get("cards_closed", 0) + 1


@st.dialog("About this score", width="medium", on_dismiss=_count_closing)
def _card(result: Result) -> None:
    provenance.card(result)
