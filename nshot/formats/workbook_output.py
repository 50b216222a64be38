"""Writes Excel workbooks: a new one, or a user's own with cells changed."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Mapping

import xlsxwriter
from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from nshot.errors import NshotError, require
from nshot.formats.table import Row, text_of
from nshot.formats.workbook import opened
from nshot.formats.workbook_filters import MAIN, Changes, parsed, widen_filter, widened_tables

_LAST_COLUMN = 16_384
_TIME_FORMATS = {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss"}


def new_workbook(rows: Mapping[int, Row]) -> bytes:
    """Takes the rows by their numbers, from 1. Text stays text, even if it starts like a formula."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _TIME_FORMATS.items()}
        for number, row in rows.items():
            for column, cell in enumerate(row):
                if type(cell) in formats:
                    refused = sheet.write_datetime(number - 1, column, cell, formats[type(cell)])
                elif isinstance(cell, int | float) and abs(cell) < 10**15:  # Excel keeps 15 digits
                    refused = sheet.write(number - 1, column, cell)
                else:
                    refused = text_of(cell) and sheet.write_string(number - 1, column, text_of(cell))
                if refused:
                    raise NshotError(f"Row {number} is too long, or too far down, for Excel. Write a .csv file.")
    return content.getvalue()


def with_cells_changed(content: bytes, sheet: str, changes: Changes) -> bytes:
    """Filters and tables take in new columns. All else is copied as it is.

    Saving it with openpyxl would lose its charts, its pictures and the values of its formulas.
    """
    has_room = all(column < _LAST_COLUMN for cells in changes.values() for column in cells)
    require(has_room, "The sheet has no room for more columns. Write a .csv file.")
    with warnings.catch_warnings(action="ignore"):
        path = opened(content)[sheet]._worksheet_path
    original, changed = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    root = parsed(original, path)
    number = 0
    for row in root.iterfind(f"{MAIN}sheetData/{MAIN}row"):
        number = int(float(row.get("r", number + 1)))
        if changes.get(number):
            _change_row(row, number, changes[number])
    for dimension in root.findall(f"{MAIN}dimension"):  # it is optional, and some readers stop at it
        root.remove(dimension)
    widen_filter(root, changes)
    parts = {path: root, **widened_tables(original, path, changes)}
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for part in original.namelist():
            if part in parts:
                archive.writestr(part, etree.tostring(parts[part], encoding="UTF-8"))
            else:
                archive.writestr(part, original.read(part))
    return changed.getvalue()


def _change_row(row: etree._Element, number: int, values: Mapping[int, object]) -> None:
    """A row's cells must be in order, and empty ones with a style may lie in the new columns or beyond them."""
    cells, place = {}, 0
    for cell in row.findall(f"{MAIN}c"):
        place = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else place + 1
        cells[place] = cell
        row.remove(cell)
    for column, value in values.items():
        cells[column + 1] = cell = etree.Element(f"{MAIN}c")
        if isinstance(value, int | float):
            etree.SubElement(cell, f"{MAIN}v").text = str(value)
        elif text := text_of(value):
            cell.set("t", "inlineStr")
            escaped = re.sub(r"[\x00-\x1f\ufffe\uffff]", lambda control: f"_x{ord(control[0]):04X}_", text)
            etree.SubElement(etree.SubElement(cell, f"{MAIN}is"), f"{MAIN}t").text = escaped
    for place, cell in cells.items():
        cell.set("r", f"{get_column_letter(place)}{number}")
    row[:0] = [cells[place] for place in sorted(cells)]
    row.attrib.pop("spans", None)
