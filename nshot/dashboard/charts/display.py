"""Puts a chart on a page."""

import plotly.graph_objects as go
import streamlit as st

from nshot.dashboard import filters, frame, provenance
from nshot.dashboard.charts.style import Chart, for_phone, point_id


def show(chart: Chart, name: str, wide: bool = False, clickable: bool = True) -> None:
    """`name` is unique on its page, and names the saved images. On a narrow screen, a wide chart scrolls."""
    figure = go.Figure(for_phone(chart) if frame.narrow() and not wide else chart, _validate=False)  # tests validate
    clickable = clickable and any("customdata" in trace for trace in chart["data"])
    with st.container(key=f"figure-{name}", gap=None):
        event = st.container(key=f"{'wide' if wide else 'fitted'}-{name}").plotly_chart(
            figure,
            config={"displayModeBar": False},
            key=f"chart-{name}",
            on_select="rerun" if clickable else "ignore",
            selection_mode="points",
        )
        buttons = "".join(f'<button data-format="{f}" data-name="{name}">{f.upper()}</button>' for f in ("svg", "png"))
        hint = "Click a score for its source and examples. " if clickable else ""
        st.html(f'<div class="save">{hint}Save as {buttons}</div>')
    for point in event.selection.points[:1] if clickable else ():  # type: ignore[union-attr]
        clicked = (result for result in filters.visible().results if point_id(result) == point.get("customdata"))
        if result := next(clicked, None):
            provenance.card(result)
