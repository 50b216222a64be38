"""Widens a sheet's filter and tables over added columns. Sorting would otherwise part a row from its new cells."""

import posixpath
import re
import zipfile
from collections.abc import Mapping

from lxml import etree
from openpyxl.worksheet.cell_range import CellRange

from nshot.formats.table import text_of

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
Changes = Mapping[int, Mapping[int, object]]
"""New cells by their row's number, and their column from 0."""


def parsed(archive: zipfile.ZipFile, part: str) -> etree._Element:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False, huge_tree=True))


def widen_filter(parent: etree._Element, changes: Changes) -> None:
    """The parent is a sheet or a table."""
    for own in parent.findall(f"{MAIN}autoFilter[@ref]"):
        _widen(own, changes)


def widened_tables(archive: zipfile.ZipFile, sheet_part: str, changes: Changes) -> dict[str, etree._Element]:
    """By their parts' names. A table that a query fills is left alone, since its columns belong to the query."""
    tables = {}
    for part in _table_parts(archive, sheet_part):
        table = parsed(archive, part)
        if table.get("tableType", "worksheet") != "worksheet" or table.get("headerRowCount") == "0":
            continue
        if headers := _widen(table, changes):
            widen_filter(table, changes)
            columns = table.find(f"{MAIN}tableColumns")
            for number, header in enumerate(headers, start=1 + max(int(own.get("id")) for own in columns)):
                etree.SubElement(columns, f"{MAIN}tableColumn", id=str(number), name=header)
            columns.set("count", str(len(columns)))
            tables[part] = table
    return tables


def _widen(element: etree._Element, changes: Changes) -> list[str]:
    """Takes in the new headers that follow the range's first row at once, and gives them."""
    if not re.fullmatch(r"[A-Z]+\d+:[A-Z]+\d+", element.get("ref")):  # such as whole columns
        return []
    cells = CellRange(element.get("ref"))
    new_cells, headers = changes.get(cells.min_row, {}), list[str]()
    while header := text_of(new_cells.get(cells.max_col + len(headers))):
        headers.append(header)
    cells.expand(right=len(headers))
    element.set("ref", cells.coord)
    return headers


def _table_parts(archive: zipfile.ZipFile, sheet_part: str) -> list[str]:
    folder, name = posixpath.split(sheet_part)
    if (relations := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return []
    targets = (own.get("Target") for own in parsed(archive, relations) if own.get("Type", "").endswith("/table"))
    return [posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for target in targets]
