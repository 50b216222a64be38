"""Takes a file, shows how it was read, and lets the visitor correct each guess."""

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
from nshot.formats.files import read
from nshot.formats.options import NONE, SUFFIXES, FileOptions, can_have
from nshot.formats.reading import Reading
from nshot.formats.table import Ambiguous, Layout, sample_of, shortened
from nshot.tasks.own.sources import SAMPLE

ROWS_SHOWN, CHARACTERS_SHOWN, COLUMNS_OFFERED = 6, 200, 200
ROLES = {"text": "Text column", "label": "Label column", "pair": "Second text, for pairs"}
ENCODINGS = [
    *("UTF-8", "UTF-16", *(f"Windows-{number}" for number in range(1250, 1259))),
    *("Mac Roman", "GB18030", "Big5", "Shift JIS", "EUC-KR", "KOI8-R", "TIS-620"),
]
"""The usual ones. A visitor may type another."""
READINGS_KEPT = 2
"""The one that the columns are chosen from, and the one with the chosen columns."""


@dataclass
class Upload:
    name: str
    content: bytes
    identity: str
    like: Layout | None
    readings: dict[FileOptions, Reading | NshotError] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)

    def read(self, options: FileOptions) -> Reading | NshotError:
        found = self.readings.pop(options, None)
        if found is None:
            try:
                found = read(self.name, self.content, options, bounds(), self.like)
            except NshotError as error:
                found = error.with_traceback(None)
        self.readings = dict([*self.readings.items(), (options, found)][-READINGS_KEPT:])
        if isinstance(found, Reading | Ambiguous) and found.table:
            self.sheets = self.sheets or list(found.table.sheets)
        return found


def bounds() -> limits.Limits:
    return limits.LOCAL if is_local() else limits.PUBLIC


def reading_of(title: str, key: str, like: Layout | None = None) -> tuple[Reading | None, FileOptions]:
    """There is no reading until there is a file whose columns are clear. New texts are read `like` the labelled."""
    file = st.file_uploader(title, list(SUFFIXES), key=key, max_upload_size=bounds().size // 2**20)
    if not like and not file and st.toggle("Use a sample: 88 messages in seven languages, written by a model"):
        upload = _kept(key, Upload(SAMPLE.name, SAMPLE.read_bytes(), "sample", like))
    elif file:
        upload = _kept(key, Upload(file.name, file.getvalue(), file.file_id, like))
    else:
        st.session_state.pop(f"{key}-upload", None)
        return None, FileOptions()

    keys = {option: f"{option}-{upload.identity}" for option in ("encoding", "sheet", "header_row")}
    options = FileOptions(**{option: st.session_state.get(own) for option, own in keys.items()})
    found = upload.read(options)
    with st.container(horizontal=True):
        _file_choices(upload, found, keys)
        if isinstance(found, Reading | Ambiguous) and found.layout:
            options = options.model_copy(update=_columns(found, f"{upload.identity} {options} {like}", not like))
    found = upload.read(options)
    if isinstance(found, NshotError):
        (st.warning if isinstance(found, Ambiguous) else st.error)(escape_markdown(found.cause))
        return None, options
    first, *remarks = found.account(labelled=not like)
    st.markdown(escape_markdown(first))
    st.caption("  \n".join(map(escape_markdown, remarks)))
    show_rows(pd.DataFrame(found.preview(ROWS_SHOWN, CHARACTERS_SHOWN)))
    return found, options


def _kept(key: str, upload: Upload) -> Upload:
    kept = st.session_state.get(f"{key}-upload")
    if not kept or (kept.identity, kept.like) != (upload.identity, upload.like):
        st.session_state[f"{key}-upload"] = upload
    return st.session_state[f"{key}-upload"]


def _file_choices(upload: Upload, found: Reading | NshotError, keys: dict[str, str]) -> None:
    """An empty box shows what nshot found."""
    table, layout = (found.table, found.layout) if isinstance(found, Reading | Ambiguous) else (None, None)

    def box(option: str, choices: list[str], guess: str, typed: bool = True) -> None:
        title, shown = option.replace("_", " ").capitalize(), f"{guess} (found)" if guess else "Choose"
        st.selectbox(title, choices, None, key=keys[option], placeholder=shown, accept_new_options=typed, width=165)

    if can_have(upload.name, "encoding"):
        box("encoding", ENCODINGS, table.encoding if table else "")
    if len(upload.sheets) > 1:
        box("sheet", upload.sheets, table.sheet if table else "", typed=False)
    if can_have(upload.name, "header_row") and not (table and table.form == "records"):
        box(
            "header_row",
            [NONE, "1", "2", "3", "4", "1-2", "1-3"],
            table.header_rows(layout) if table and layout else "",
        )


def _columns(found: Reading | Ambiguous, identity: str, labelled: bool) -> dict[str, Any]:
    """Draws the choices of columns. It gives none while they are as they were found."""
    table, layout = found.table, found.layout
    if not (table and layout):
        return {}
    names = {NONE: "None"}
    for column, name in enumerate(layout.names[:COLUMNS_OFFERED]):
        cells = (table.cell(row, column) for row in range(layout.first_row, len(table.rows)))
        is_unnamed = layout.header is None or layout.names.count(name) > 1
        names[str(column + 1)] = f"{column + 1}: {sample_of(cells)}" if is_unnamed else shortened(name, 60)
    guesses: dict[str, str | None] = {"text": None, "label": None, "pair": NONE}
    guesses |= {role: str(column + 1) for role, column in layout.roles.items() if column < COLUMNS_OFFERED}
    chosen = {}
    for role, title in ROLES.items():
        if role != "label" or labelled:
            offered = [name for name in names if name != NONE or role == "pair"]
            index = offered.index(guess) if (guess := guesses[role]) else None
            chosen[role] = st.selectbox(title, offered, index, names.__getitem__, f"{role}-{identity}", width=165)
    return chosen if any(value != guesses[role] for role, value in chosen.items()) else {}


def show_rows(rows: pd.DataFrame) -> None:
    st.html(to_html(Sheet.of(rows.rename(columns=str.capitalize))))
