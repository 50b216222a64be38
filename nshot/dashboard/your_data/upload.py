"""Takes a file, shows how it was read, and lets the visitor choose other columns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from nshot.dashboard.server import is_local
from nshot.errors import NshotError
from nshot.export.html import to_html
from nshot.export.sheet import Sheet
from nshot.export.writers import escape_markdown
from nshot.formats import limits
from nshot.formats.columns import NONE, Ambiguous, Columns, Layout
from nshot.formats.reading import SUFFIXES, Reading, read
from nshot.tasks.own.sources import SAMPLE

ROWS_SHOWN, CHARACTERS_SHOWN = 6, 200
ROLES = {"text": "Text column", "label": "Label column", "pair": "Second text, for pairs"}


@dataclass
class Upload:
    name: str
    content: bytes
    identity: str
    readings: dict[Columns, Reading | NshotError] = field(default_factory=dict)

    def read(self, chosen: Columns, labelled: bool) -> Reading | NshotError:
        if chosen not in self.readings:
            self.readings = dict(list(self.readings.items())[:1])  # the first is what was found
            try:
                self.readings[chosen] = read(self.name, self.content, chosen, bounds(), labelled)
            except NshotError as error:
                self.readings[chosen] = error
        return self.readings[chosen]


def bounds() -> limits.Limits:
    return limits.LOCAL if is_local() else limits.PUBLIC


def reading_of(title: str, key: str, like: Layout | None = None) -> Reading | None:
    """Gives None until there is a file whose columns are clear. New texts are read `like` the labelled."""
    labelled, first = like is None, like.same_texts() if like else Columns()
    file = st.file_uploader(title, list(SUFFIXES), key=key, max_upload_size=bounds().size // 2**20)
    if labelled and not file and st.toggle("Use a sample: 88 messages in seven languages, written by a model"):
        upload = _kept(key, Upload(SAMPLE.name, SAMPLE.read_bytes(), "sample"))
    elif file:
        upload = _kept(key, Upload(file.name, file.getvalue(), file.file_id))
    else:
        st.session_state.pop(f"{key}-upload", None)
        return None

    found = upload.read(first, labelled)
    if layout := found.layout if isinstance(found, Reading | Ambiguous) else None:
        found = upload.read(_columns(layout, upload.identity, labelled) or first, labelled)
    if isinstance(found, NshotError):
        (st.warning if isinstance(found, Ambiguous) else st.error)(escape_markdown(found.cause))
        return None
    _preview(found, labelled)
    return found


def _kept(key: str, upload: Upload) -> Upload:
    if getattr(st.session_state.get(f"{key}-upload"), "identity", None) != upload.identity:
        st.session_state[f"{key}-upload"] = upload
    return st.session_state[f"{key}-upload"]


def _columns(layout: Layout, identity: str, labelled: bool) -> Columns | None:
    """Draws the choices of columns. Gives None while they are as they were found."""
    names = {NONE: "None"} | {str(number + 1): name[:60] for number, name in enumerate(layout.names[:200])}
    found = {role: str(column + 1) for role, column in layout.roles.items() if column < 200}
    chosen: dict[str, Any] = {}
    with st.container(horizontal=True):
        for role, title in ROLES.items():
            if role != "label" or labelled:
                options = [name for name in names if name != NONE or role == "pair"]
                index = options.index(found[role]) if role in found else 0 if role == "pair" else None
                chosen[role] = st.selectbox(title, options, index, names.__getitem__, f"{role}-{identity}", width=240)
    changed = any(value != found.get(role, NONE if role == "pair" else None) for role, value in chosen.items())
    return Columns(**chosen) if changed else None


def _preview(reading: Reading, labelled: bool) -> None:
    first, *remarks = reading.account(labelled)
    st.markdown(escape_markdown(first))
    if remarks:
        st.caption("  \n".join(map(escape_markdown, remarks)))
    show_rows(pd.DataFrame(reading.records(joined=True, most=ROWS_SHOWN)))


def show_rows(rows: pd.DataFrame) -> None:
    def shortened(cell: object) -> object:
        return f"{cell[:CHARACTERS_SHOWN]}…" if isinstance(cell, str) and len(cell) > CHARACTERS_SHOWN else cell

    st.html(to_html(Sheet.of(rows.map(shortened).rename(columns=str.capitalize))))
