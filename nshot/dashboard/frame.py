"""What surrounds every page: its styles, its heading and share button, and its messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from nshot.dashboard import links, share
from nshot.errors import NshotError
from nshot.export.writers import escape_markdown

_CSS, _SCRIPT = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js"))


class NothingToShow(Exception):
    """Ends a page early, with a hint in Markdown. `to_run` fills the Run page in, for the results that are missing."""

    def __init__(self, hint: str, to_run: dict[str, list[str]] | None = None) -> None:
        super().__init__(hint)
        self.to_run = to_run


@contextmanager
def around(title: str, charts: bool) -> Iterator[None]:
    """The share button is drawn last, when the page's whole state is known."""
    st.html(f"<style>{_CSS}</style>")
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.title(title, anchor=False)
        corner = st.container(width="content")
    with (hidden := st.container(key="script")):
        listeners = {"on_narrow_change": lambda: None, "on_picked_change": lambda: None}
        st.components.v2.component("frame", js=_SCRIPT)(key="screen", **listeners)  # type: ignore[arg-type]
        early = st.empty()
        if charts and "visible" not in st.session_state:  # the browser loads plotly while the server reads the results
            early.plotly_chart({"data": [{"type": "scatter"}]})
    try:
        yield
    except NothingToShow as hint:
        st.info(str(hint))
        if hint.to_run is not None:
            offer_run(hint.to_run)
    except NshotError as error:
        st.error(escape_markdown(error.cause))
    except Exception:
        links.give_up()
        raise
    early.empty()
    with corner:
        share.button()
    with hidden:
        links.finish()


def offer_run(parameters: dict[str, list[str]]) -> None:
    st.page_link("pages/run.py", label=":blue[Run this]", icon=":material/play_arrow:", query_params=parameters)


def picked_row() -> str | None:
    """The `pick` of a table's row that has just been clicked."""
    return st.session_state.get("screen", {}).get("picked")


def narrow() -> bool:
    """Whether the screen is a phone's."""
    return bool(st.session_state.get("screen", {}).get("narrow"))
