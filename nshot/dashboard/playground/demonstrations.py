"""The rows of demonstrations. Each keeps its widgets when it moves, so nothing that is being typed is lost."""

import random
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from nshot.dashboard import links
from nshot.drafts.draft import MOST_DEMONSTRATIONS, Demonstration, read_demonstrations
from nshot.errors import NshotError, require
from nshot.export.writers import escape_markdown

ROWS_IN_VIEW = 6
Rows = dict[str, Demonstration]
"""In the prompt's order, by an id that stays with the row."""


def start_from(demonstrations: Sequence[Demonstration]) -> None:
    st.session_state["rows"] = _with_ids(demonstrations)


def edited(has_pairs: bool, most_characters: int) -> tuple[Demonstration, ...]:
    st.markdown(":small[Demonstrations]", help="Solved examples, in the order in which the model reads them.")
    rows: Rows = st.session_state["rows"]

    def field(title: str, row: str, part: str, **style: Any) -> str:
        style |= {"label_visibility": "collapsed", "height": "content", "on_change": links.changed}
        return st.text_area(title, getattr(rows[row], part), key=f"draft-{row}-{part}", **style)[: most_characters + 1]

    tall = len(rows) > ROWS_IN_VIEW
    with st.container(height=320 if tall else "content", border=tall, gap="xsmall"):
        for number, row in enumerate(rows, start=1):
            with st.container(horizontal=True, wrap=False, gap="xsmall", vertical_alignment="center"):
                text = field(f"Input {number}", row, "text", placeholder="Input")
                pair = field(f"Second text {number}", row, "pair") if has_pairs else rows[row].pair
                answer = field(f"Answer {number}", row, "answer", placeholder="Answer", width=120)
                small: dict[str, Any] = {"type": "tertiary", "args": (row,)}
                _button("↑", _moved_up, key=f"up-{row}", help="Move up", disabled=number == 1, **small)
                _button("✕", _without, key=f"remove-{row}", help="Remove", **small)
            rows[row] = Demonstration(text=text, pair=pair, answer=answer)

    with st.container(horizontal=True):
        _button("Add", _with_a_blank, icon=":material/add:", disabled=len(rows) >= MOST_DEMONSTRATIONS)
        _button("Shuffle", _shuffled, icon=":material/shuffle:", disabled=len(rows) < 2)
        _button("Clear", lambda rows: {}, icon=":material/delete:", disabled=not rows)
        with st.popover("Paste", icon=":material/content_paste:"), st.form("paste", border=False):
            hint = "input => answer on each line, or columns from a spreadsheet"
            st.text_area("Demonstrations to add", key="pasted", placeholder=hint, max_chars=most_characters, width=420)
            st.form_submit_button("Add these", on_click=_paste, args=(has_pairs,))
            if problem := st.session_state.pop("paste_problem", None):
                st.error(escape_markdown(problem))
    return tuple(rows.values())


def _button(label: str, change: Callable[..., Rows], **style: Any) -> None:
    def apply(*arguments: str) -> None:
        links.changed()
        st.session_state["rows"] = change(st.session_state["rows"], *arguments)

    st.button(label, on_click=apply, **style)


def _with_ids(demonstrations: Sequence[Demonstration]) -> Rows:
    return {uuid.uuid4().hex: demonstration for demonstration in demonstrations}


def _moved_up(rows: Rows, row: str) -> Rows:
    order = list(rows)
    if row in rows:
        place = order.index(row)
        order.insert(max(0, place - 1), order.pop(place))
    return {name: rows[name] for name in order}


def _without(rows: Rows, row: str) -> Rows:
    return {name: own for name, own in rows.items() if name != row}


def _with_a_blank(rows: Rows) -> Rows:
    return rows | _with_ids([Demonstration()])


def _shuffled(rows: Rows) -> Rows:
    return dict(random.sample(list(rows.items()), len(rows)))


def _paste(has_pairs: bool) -> None:
    """Text that cannot be added stays in its box."""
    state = st.session_state
    links.changed()
    try:
        new = read_demonstrations(state["pasted"])
        require(len(state["rows"]) + len(new) <= MOST_DEMONSTRATIONS, f"Give at most {MOST_DEMONSTRATIONS} in all.")
        require(
            has_pairs or not any(own.pair for own in new),
            "These have three columns, and the template has no place for a second text. Add {pair} to it under "
            "Layout, or paste two columns.",
        )
    except NshotError as error:
        state["paste_problem"] = error.cause
        return
    state.update(rows=state["rows"] | _with_ids(new), pasted="")
