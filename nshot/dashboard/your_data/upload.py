"""Takes a file, shows how it was read, and lets the visitor correct each guess."""

import uuid
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from nshot.dashboard.server import is_local
from nshot.dashboard.your_data.notebook import Notebook
from nshot.errors import NshotError
from nshot.export.html import to_html
from nshot.export.sheet import Sheet
from nshot.export.writers import escape_markdown
from nshot.formats import limits
from nshot.formats.files import read
from nshot.formats.options import NONE, SUFFIXES, FileOptions, can_have
from nshot.formats.reading import Reading
from nshot.formats.table import Ambiguous, Layout, sample_of, shortened
from nshot.labelling import label_column
from nshot.spec import digest
from nshot.tasks.own.sources import SAMPLE

ROWS_SHOWN, CHARACTERS_SHOWN, COLUMNS_OFFERED = 4, 200, 200
ROLES = {"text": "Text column", "label": "Label column", "pair": "Second text, for pairs"}
ENCODINGS = [
    *("UTF-8", "UTF-16", *(f"Windows-{number}" for number in range(1250, 1259))),
    *("Mac Roman", "GB18030", "Big5", "Shift JIS", "EUC-KR", "KOI8-R", "TIS-620"),
]
"""The usual ones. A visitor may type another."""
READINGS_KEPT = 3
"""As it was guessed, without a guessed label column that the categories rule out, and with the chosen columns."""
SUPPORT, QUERIES = "support", "queries"


@dataclass
class Upload:
    name: str
    content: bytes
    choices: dict[str, str | None] = field(default_factory=dict)
    """What the visitor has chosen in the boxes about this file, by each box's key."""
    readings: dict[str, Reading | NshotError] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    visit: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Unlike the identity, it is new when a file is closed and opened again."""

    @cached_property
    def identity(self) -> str:
        return digest([self.name, sha256(self.content).hexdigest()])

    @cached_property
    def notebook(self) -> Notebook:
        return Notebook(self.name)

    def read(self, options: FileOptions, like: Layout | None) -> Reading | NshotError:
        key = f"{options} {like}"
        found = self.readings.pop(key, None)
        if found is None:
            try:
                found = read(self.name, self.content, options, bounds(), like)
            except NshotError as error:
                found = error.with_traceback(None)
        self.readings = dict([*self.readings.items(), (key, found)][-READINGS_KEPT:])
        if isinstance(found, Reading | Ambiguous) and found.table:
            self.sheets = self.sheets or list(found.table.sheets)
        return found

    def box(self, title: str, key: str, offered: list[str], guess: str | None = None, **style: Any) -> str | None:
        """Streamlit forgets a box that a page does not draw, so the choice is kept here."""
        chosen = self.choices.get(key, guess)
        if chosen and chosen not in offered and style.get("accept_new_options"):
            offered = [*offered, chosen]
        index = offered.index(chosen) if chosen in offered else None

        def keep() -> None:
            self.choices[key] = st.session_state[f"{key}-{self.identity}"]

        st.selectbox(title, offered, index, key=f"{key}-{self.identity}", on_change=keep, width=165, **style)
        return None if index is None else chosen


def bounds() -> limits.Limits:
    return limits.LOCAL if is_local() else limits.PUBLIC


def held(role: str) -> Upload | None:
    return st.session_state.get(f"{role}-upload")


def was_ever_held(role: str) -> bool:
    return f"{role}-upload" in st.session_state


def hold(role: str, upload: Upload | None) -> None:
    """New texts belong to the labelled file that they were given for, and go with it."""
    before = held(role)
    if before and upload and before.identity == upload.identity:
        return
    st.session_state[f"{role}-upload"] = upload
    if role == SUPPORT:
        _close(QUERIES)


def _close(role: str) -> None:
    hold(role, None)
    st.session_state[f"{role}-closed"] = st.session_state.get(f"{role}-closed", 0) + 1  # a new key empties the uploader


def _uploader(title: str, role: str) -> None:
    """It takes any type of file, since a refusal by the browser gives no reason."""
    key = f"{role}-{st.session_state.get(f'{role}-closed', 0)}"

    def take() -> None:
        file = st.session_state[key]
        if isinstance(file, UploadedFile):
            hold(role, Upload(file.name, file.getvalue()))
        elif was_ever_held(role):
            hold(role, None)

    file = st.file_uploader(
        title, key=key, on_change=take, help=", ".join(SUFFIXES), max_upload_size=bounds().size // 2**20
    )
    if (upload := held(role)) and not file:
        st.button(
            escape_markdown(f"Close {upload.name}"),
            key=f"close-{role}",
            on_click=_close,
            args=(role,),
            icon=":material/close:",
        )
    elif not upload and role == SUPPORT:
        title = "Use a sample: 88 messages in seven languages, written by a model"
        st.button(title, on_click=lambda: hold(role, Upload(SAMPLE.name, SAMPLE.read_bytes())))


def reading_of(title: str, role: str, like: Layout | None = None) -> tuple[Reading | None, FileOptions]:
    """There is no reading until there is a file whose columns are clear. New texts are read `like` the labelled."""
    _uploader(title, role)
    if not (upload := held(role)):
        return None, FileOptions()

    keys = {option: f"{role}-{option}" for option in ("encoding", "sheet", "header_row")}
    options = FileOptions(**{option: upload.choices.get(own) for option, own in keys.items()})
    set_aside = ""
    if not like:
        categories = {*upload.notebook.categories(), *upload.notebook.labels_for_unlabelled_rows()}
        options, set_aside = label_column.settled(lambda own: upload.read(own, None), upload.name, options, categories)
    found = upload.read(options, like)
    with st.container(horizontal=True):
        _file_choices(upload, found, keys)
        if isinstance(found, Reading | Ambiguous) and found.layout:
            options = options.model_copy(update=_columns(upload, found, digest(f"{options} {like}"), not like))
    found = upload.read(options, like)
    if isinstance(found, NshotError):
        (st.warning if isinstance(found, Ambiguous) else st.error)(escape_markdown(found.cause))
        return None, options
    first, *remarks = found.account(labelled=not like)
    st.markdown(escape_markdown(first if found.labelled else f"{first} {set_aside}"))
    st.caption("  \n".join(map(escape_markdown, remarks)))
    show_rows(pd.DataFrame(found.preview(ROWS_SHOWN, CHARACTERS_SHOWN)))
    return found, options


def _file_choices(upload: Upload, found: Reading | NshotError, keys: dict[str, str]) -> None:
    """An empty box shows what nshot found."""
    table, layout = (found.table, found.layout) if isinstance(found, Reading | Ambiguous) else (None, None)

    def box(option: str, choices: list[str], guess: str, typed: bool = True) -> None:
        title, shown = option.replace("_", " ").capitalize(), f"{guess} (found)" if guess else "Choose"
        upload.box(title, keys[option], choices, placeholder=shown, accept_new_options=typed)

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


def _columns(upload: Upload, found: Reading | Ambiguous, identity: str, labelled: bool) -> dict[str, Any]:
    """Draws the choices of columns. It gives none while they are as they were found."""
    table, layout = found.table, found.layout
    if not (table and layout):
        return {}
    names = {NONE: "None"}
    for column, name in enumerate(layout.names[:COLUMNS_OFFERED]):
        cells = (table.cell(row, column) for row in range(layout.first_row, len(table.rows)))
        is_unnamed = layout.header is None or layout.names.count(name) > 1
        names[str(column + 1)] = f"{column + 1}: {sample_of(cells)}" if is_unnamed else shortened(name, 60)
    guesses: dict[str, str | None] = {
        "text": None,
        "label": None if isinstance(found, Ambiguous) else NONE,
        "pair": NONE,
    }
    guesses |= {role: str(column + 1) for role, column in layout.roles.items() if column < COLUMNS_OFFERED}
    chosen = {}
    for role, title in ROLES.items():
        if role != "label" or labelled:
            offered = [name for name in names if name != NONE or role != "text"]
            chosen[role] = upload.box(
                title, f"{role}-{identity}", offered, guesses[role], format_func=names.__getitem__
            )
    return chosen if any(value != guesses[role] for role, value in chosen.items()) else {}


def show_rows(rows: pd.DataFrame) -> None:
    st.html(to_html(Sheet.of(rows.rename(columns=str.capitalize))))
