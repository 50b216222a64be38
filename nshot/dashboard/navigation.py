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
EXPERIMENT = {
    "methods": ("Methods", "school"),
    "playground": ("Playground", "chat"),
    "your-data": ("Your data", "upload_file"),
    "run": ("Run", "play_arrow"),
}
OPENED_BY_APP = "opened_by_app"


def current_page() -> tuple[StreamlitPage, bool]:
    """Draws the navigation. Gives the page that the visitor asked for, and whether it shows results."""
    st.set_page_config(page_icon="🌐", layout="wide")  # otherwise, the page's Material icon is fetched from Google
    front = next(iter(EXPLORE))
    explore, experiment = (
        [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == front)
            for name, (title, icon) in section.items()
        ]
        for section in (EXPLORE, EXPERIMENT)
    )
    page = st.navigation({"Explore": explore, "Learn and try": experiment}, expanded=True)
    return page, page in explore


def run(page: StreamlitPage) -> None:
    st.session_state[OPENED_BY_APP] = True
    page.run()


def enter() -> None:
    """Every page starts with this.

    Until a server has seen `st.navigation`, it answers a link to a file in pages/ without running app.py. This shows it
    the navigation, and starts again.
    """
    if not st.session_state.pop(OPENED_BY_APP, False):
        current_page()
        st.rerun()
