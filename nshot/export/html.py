"""A sheet as HTML. The dashboard's style sheet defines the classes."""

from html import escape
from itertools import groupby

from nshot.export.sheet import Cell, Sheet

LONG = 45
"""Text of more characters than this may wrap."""
MOST_LEVEL_HEADINGS = 6
"""With more language columns than this, their names stand upright."""


def to_html(sheet: Sheet, whole: bool = False) -> str:
    """Unless it is `whole`, a tall table scrolls under its heading. If it is, the first column stays in view."""
    body = []
    for title, lines in sheet.blocks():
        body.append("<tbody>")
        if title:
            body.append(
                f'<tr class="section"><th colspan="{len(sheet.columns)}"><span>{escape(title)}</span></th></tr>'
            )
        for line in lines:
            pick = f' data-pick="{escape(line.pick)}" tabindex="0"' if line.pick else ""
            body.append(f'<tr class="shaded"{pick}>' if line.shaded else f"<tr{pick}>")
            body += [_cell(sheet, number, cell, whole) for number, cell in enumerate(line.cells)]
            body.append("</tr>")
        body.append("</tbody>")
    notes = sheet.footnotes(escape, "<sup>{}</sup> ")
    return (
        f'<div class="{"sheet whole" if whole else "sheet"}">'
        f"<table><thead>{_head(sheet, whole)}</thead>{''.join(body)}</table></div>"
        f'<div class="sheet-notes">{"".join(f"<p>{note}</p>" for note in notes)}</div>'
    )


def _head(sheet: Sheet, whole: bool) -> str:
    crowded = sum(bool(column.short) for column in sheet.columns) > MOST_LEVEL_HEADINGS
    parts = []
    if any(column.group for column in sheet.columns):
        parts.append("<tr>")
        for group, columns in groupby(sheet.columns, lambda column: column.group):
            parts.append(f'<th class="{"group" if group else ""}" colspan="{len(list(columns))}">{escape(group)}</th>')
        parts.append("</tr>")
    parts.append("<tr>")
    for number, column in enumerate(sheet.columns):
        look = _look(sheet, number, column.name, whole)
        if crowded and column.short:
            look += " upright"
        parts.append(f'<th class="{look}" dir="auto"><span>{escape(column.name)}</span></th>')
    return "".join([*parts, "</tr>"])


def _cell(sheet: Sheet, number: int, cell: Cell, whole: bool) -> str:
    body = ("{}", "<b>{}</b>", "<u>{}</u>")[cell.rank].format(escape(cell.text))
    if cell.link:
        body = f'<a href="{escape(cell.link)}" target="_blank">{body}</a>'
    if cell.notes:
        body += f'<sup title="{escape(" ".join(cell.notes))}">{sheet.marks(cell)}</sup>'
    tooltip = f' title="{escape(cell.tooltip)}"' if cell.tooltip else ""
    return f'<td class="{_look(sheet, number, cell.text, whole)}" dir="auto"{tooltip}>{body}</td>'


def _look(sheet: Sheet, number: int, text: str, whole: bool) -> str:
    if whole and number == 0:
        return "pinned"
    if sheet.columns[number].kind == "number":
        return "number"
    return "long" if len(text) > LONG else "short"
