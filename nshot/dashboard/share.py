"""The share button: a link with the page's whole state."""

import os
from collections.abc import Iterable
from urllib.parse import urlencode

import streamlit as st

from nshot.dashboard.server import is_local
from nshot.store.results import Result

LONGEST_LINK = 30_000
"""The server refuses a request of 64 kB."""
UNPUBLISHED = (
    "This view has local results, which colleagues won't see. To add them to your hosted app, run `nshot publish`, "
    "then commit and push `results/runs`."
)
PRIVATE = "This view has results on your own data. They are never published, so colleagues won't see them."


def shows(results: Iterable[Result]) -> None:
    """A page says which results it shows, so that the button can warn of those that only this machine has."""
    if is_local():
        st.session_state["unpublished"] |= {result.private for result in results if result.unpublished}


def link() -> str:
    page = st.session_state["page"]
    base = os.environ.get("NSHOT_PUBLIC_URL") or (st.context.url or "").removesuffix(page)
    return f"{base.rstrip('/')}/{page}?{urlencode(st.session_state['view'], doseq=True)}".removesuffix("?")


def button() -> None:
    with st.popover("Share", icon=":material/link:", key="share"):
        if len(url := link()) > LONGEST_LINK:
            st.warning("This is too long for a link. Remove some demonstrations.")
            return
        st.caption("This link opens the same view. Copy it with the button in its corner.")
        st.code(url, language=None, wrap_lines=True, width=420, height=160 if len(url) > 300 else "content")
        for private in sorted(st.session_state["unpublished"]):
            st.warning(PRIVATE if private else UNPUBLISHED, width=420)
        if is_local() and not os.environ.get("NSHOT_PUBLIC_URL"):
            st.caption("It works on this computer only. Set `NSHOT_PUBLIC_URL` to your hosted app's address.")
