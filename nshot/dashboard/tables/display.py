"""Puts a table on a page, with its exports."""

import pandas as pd
import streamlit as st

from nshot.export.html import to_html
from nshot.export.sheet import Sheet
from nshot.export.writers import to_csv, to_latex, to_markdown

EXPORTS = {
    "CSV": ("csv", lambda sheet: to_csv(sheet).encode("utf-8-sig")),  # Excel needs the mark to read UTF-8
    "Markdown": ("md", lambda sheet: to_markdown(sheet).encode()),
    "LaTeX": ("tex", lambda sheet: to_latex(sheet).encode()),
}


def show(table: Sheet | pd.DataFrame, name: str, whole: bool = False) -> None:
    """`name` is unique on its page, and names the files."""
    sheet = table if isinstance(table, Sheet) else Sheet.of(table)
    with st.container(key=f"table-{name}", gap=None):
        st.html(to_html(sheet, whole))
        with st.container(horizontal=True, gap="small"):
            for label, (suffix, write) in EXPORTS.items():
                st.download_button(
                    f":small[{label}]",
                    lambda write=write: write(sheet),  # type: ignore[misc]
                    f"{name}.{suffix}",
                    key=f"export-{name}-{suffix}",
                    on_click="ignore",
                    type="tertiary",
                    icon=":material/download:",
                )
