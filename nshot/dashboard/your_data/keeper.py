"""The server's side of keeper.js, which keeps a visitor's file and typed labels in their browser."""

import base64
import uuid
from contextlib import suppress
from pathlib import Path

import streamlit as st
from pydantic import Base64Bytes, Field, ValidationError

from nshot.dashboard.your_data import upload
from nshot.dashboard.your_data.upload import SUPPORT, Upload
from nshot.spec import Frozen

LARGEST_KEPT = 10 * 2**20
"""A larger file must be uploaded again after a reload. Its typed labels are kept all the same."""
_KEY, _RESTORED_VISIT = "keeper", "keeper-restored-visit"
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_WARNING = "<p hidden>This browser refuses to keep your work. Download your labels before you leave the page.</p>"


class _Restored(Frozen):
    name: str = Field(max_length=1000)
    content: Base64Bytes
    choices: dict[str, str | None] = {}
    entries: object = None


def draw() -> None:
    state, held = st.session_state, upload.held(SUPPORT)
    data: dict[str, object] = {
        "session": state.setdefault("keeper-session", uuid.uuid4().hex),
        "may_restore": not upload.was_ever_held(SUPPORT),
    }
    if held:
        data |= {"name": held.name, "visit": held.visit, "entries": held.notebook.entries}
    if held and len(held.content) <= LARGEST_KEPT:
        is_kept = held.visit in (state.get(_KEY, {}).get("kept"), state.get(_RESTORED_VISIT))
        content = None if is_kept else base64.b64encode(held.content).decode()
        data["file"] = {
            "name": held.name,
            "identity": held.identity,
            "visit": held.visit,
            "choices": held.choices,
            "content": content,
        }
    listeners = {"on_typed_change": take_typed, "on_restored_change": _take_file, "on_kept_change": lambda: None}
    st.components.v2.component(_KEY, html=_WARNING, js=_SCRIPT)(key=_KEY, data=data, **listeners)  # type: ignore[arg-type]


def take_typed() -> None:
    """The page starts with this too, since Streamlit may cut a callback short when another message follows at once."""
    typed, held = st.session_state.get(_KEY, {}).get("typed"), upload.held(SUPPORT)
    if held and isinstance(typed, dict) and typed.get("name") == held.name:
        held.notebook.merge(typed.get("entries"))


def _take_file() -> None:
    with suppress(ValidationError):
        file = _Restored.model_validate(st.session_state[_KEY].get("restored"))
        if not upload.was_ever_held(SUPPORT):
            upload.hold(SUPPORT, restored := Upload(file.name, file.content, file.choices))
            restored.notebook.merge(file.entries)
            st.session_state[_RESTORED_VISIT] = restored.visit  # the browser need not be sent its own file
