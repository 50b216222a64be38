"""The server's side of rows.js: a list of texts to label. The labels come back through the keeper."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from nshot.dashboard.your_data.notebook import CATEGORIES, Notebook
from nshot.example import Example

CHARACTERS_SHOWN = 3000
KEYS = "**Enter** confirms, **letters** or **↑ ↓** choose another label, **Delete** {}, and **+** adds a category."
_SCRIPT, _STYLE = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".js", ".css"))


class Row(NamedTuple):
    key: str
    """Its entry in the notebook."""
    example: Example
    guess: str
    note: str
    """It stands beside the guess until the visitor has decided."""
    passed: str
    """What the notebook gets if the visitor passes the guess over."""


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    entries_before: dict[str, object]
    """The notebook's entries for these rows when they were chosen. Any other entry is a decision."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def is_done(batch: Batch, key: str) -> bool:
    return st.session_state.get(key, {}).get("done") == batch.id


def draw(batch: Batch, key: str, notebook: Notebook, labels: tuple[str, ...], next_title: str, pass_title: str) -> None:
    rows = [
        {
            **{"key": row.key, "guess": row.guess, "note": row.note, "passed": row.passed},
            **{"text": row.example.text[:CHARACTERS_SHOWN], "pair": row.example.pair[:CHARACTERS_SHOWN]},
            "value": None
            if notebook.entries.get(row.key) == batch.entries_before[row.key]
            else notebook.value(row.key),
        }
        for row in batch.rows
    ]
    offered = sorted({*labels, *(row.guess for row in batch.rows), *(row.passed for row in batch.rows if row.passed)})
    data = {"id": batch.id, "rows": rows, "labels": offered, "listed": notebook.value(CATEGORIES)}
    component = st.components.v2.component("rows", html='<div class="rows"></div>', css=_STYLE, js=_SCRIPT)
    component(key=key, data=data | {"next": next_title, "pass": pass_title}, on_done_change=lambda: None)
