"""Puts a table on a page, with its exports."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from nshot.export.html import to_html
from nshot.export.latex import to_latex
from nshot.export.sheet import Sheet
from nshot.export.writers import to_csv, to_markdown
from nshot.report import labels

EXPORTS = {
    "CSV": ("csv", lambda sheet: to_csv(sheet).encode("utf-8-sig")),  # Excel needs the mark to read UTF-8
    "Markdown": ("md", lambda sheet: to_markdown(sheet).encode()),
    "LaTeX": ("tex", lambda sheet: to_latex(sheet).encode()),
}


def show(table: Sheet | pd.DataFrame, name: str, title: str, whole: bool = False) -> None:
    """`name` is unique on its page, and names the files. They carry the title."""
    sheet = table if isinstance(table, Sheet) else Sheet.of(table)
    marks = labels.marks_in(cell.text for line in sheet.lines for cell in line.cells)
    sheet = replace(sheet, title=title, legend=[*sheet.legend, *(["; ".join(marks) + "."] if marks else [])])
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
