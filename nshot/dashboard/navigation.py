"""The list of pages."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

EXPLORE = {
    "overview": ("Overview", "grid_on"),
    "shots": ("Shots", "show_chart"),
    "baselines": ("Baselines", "table_chart"),
    "examples": ("Examples", "search"),
    "analysis": ("Analysis", "layers"),
}
"""The title and icon of each page that shows results, by its file's name in pages/. The first is the front page."""
EXPERIMENT = {"playground": ("Playground", "chat"), "your-data": ("Your data", "upload_file")}


def current_page() -> tuple[StreamlitPage, bool]:
    """Draws the navigation. Gives the page that the visitor asked for, and whether it shows results."""
    front = next(iter(EXPLORE))
    explore, experiment = (
        [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == front)
            for name, (title, icon) in section.items()
        ]
        for section in (EXPLORE, EXPERIMENT)
    )
    page = st.navigation({"Explore": explore, "Experiment": experiment})
    return page, page in explore


def enter() -> None:
    """Every page starts with this.

    Until a server has seen `st.navigation`, it answers a link to a file in pages/ without running app.py. This shows it
    the navigation, and starts again.
    """
    if not st.session_state.get("entered_through_app"):
        current_page()
        st.rerun()
