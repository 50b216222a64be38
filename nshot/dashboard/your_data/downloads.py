"""Buttons that give a visitor their table back."""

from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from nshot.formats.output import FORMATS, ExtendedTable

if TYPE_CHECKING:
    from nshot.labelling.tagging import TaggedTable


def own_format(file_name: str) -> str:
    suffix = Path(file_name).suffix.lower()
    return suffix if suffix in FORMATS else ".csv"


def button(title: str, content: "ExtendedTable | TaggedTable", purpose: str, suffix: str) -> None:
    """The file is only written when it is asked for."""
    table = content if isinstance(content, ExtendedTable) else content.table
    name = f"{Path(table.table.name).stem}-{purpose}{suffix}"
    st.download_button(title, lambda: content.encoded(suffix), name, on_click="ignore", icon=":material/download:")
