"""From a table with a text in each row to examples."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from nshot.errors import NshotError
from nshot.example import Example, Kind
from nshot.formats.columns import layout_of
from nshot.formats.labels import FORMULA_ERROR, labels_of, review_columns, with_one_spelling
from nshot.formats.limits import Limits
from nshot.formats.options import FileOptions
from nshot.formats.reading import Reading, about_odd_rows
from nshot.formats.table import Ambiguous, Layout, Table, items_of, listed, marks_a_span, text_of

SPANS = "it marks a span of the text, where nshot takes a label for the whole. For entities, export the file as CoNLL"
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
"""What is left of an emoji where a text was cut."""


def read_texts(table: Table, options: FileOptions, limits: Limits, like: Layout | None = None) -> Reading:
    layout = layout_of(table, options, like)
    found, rows, odd = [], [], _split_inside_the_text(table, layout) | dict(table.unread)
    noted = defaultdict(list)
    header_rows = [] if table.form == "records" else table.rows[layout.header or 0 : layout.first_row]
    for row, cells in enumerate(table.rows):
        if row < (layout.header or 0):
            noted["Above the header, and so left out"].append(row)
        elif row < layout.first_row:
            continue
        elif cells in header_rows:
            noted["A repeat of the header, and so left out"].append(row)
        elif fault := odd.get(table.numbers[row]) or _fault(table, row, layout):
            odd[table.numbers[row]] = fault
        elif (texts := _texts(table, row, layout))["text"]:
            if any(len(text) > limits.text for text in texts.values()):
                noted[f"Cut to {limits.text:,} characters"].append(row)
                texts = {role: text[: limits.text] for role, text in texts.items()}
            found.append(texts)
            rows.append(row)
        else:
            noted["Without a text, and so left out"].append(row)
    remarks = [*table.remarks, *about_odd_rows(table.name, odd, len(found))]
    if not found:
        raise NshotError(f"{table.name} has no texts in the column {layout.names[layout.roles['text']]!r}.")
    if len(found) > limits.rows or sum(len(text) for texts in found for text in texts.values()) > limits.size:
        raise limits.too_much(table.name)

    if (
        not like
        and layout.roles.keys() == {"text"}
        and any(map(_has_spans, (c for row in table.rows[:200] for c in row)))
    ):
        raise NshotError(f"{table.name}: {SPANS}.")
    labels, lost = _labels(table, rows, layout) if "label" in layout.roles else ([""] * len(rows), {})
    noted.update({f"{cause}, and so unlabelled": [rows[n] for n in own] for cause, own in lost.items()})
    [examples], merged = with_one_spelling([list(map(_example, found, labels))])
    if classes := {example.label for example in examples} - {""}:
        _check_classes(table, layout, classes, limits)
    remarks += [f"{cause}: row {listed(str(table.numbers[row]) for row in own)}." for cause, own in noted.items()]
    kind: Kind = "translation" if "translation" in layout.roles else "classification"
    return Reading(table.name, kind, examples, remarks + merged, table, layout, rows)


def _split_inside_the_text(table: Table, layout: Layout) -> dict[int, str]:
    """The rows with too many cells. An empty one at the end does no harm, unless the label then is the text's tail."""
    width, label = len(layout.names), layout.roles.get("label", 0)
    rows = range(layout.first_row, len(table.rows))
    labels = {text_of(table.cell(row, label)) for row in rows if len(table.rows[row]) == width}
    most_are_whole = 2 * sum(len(table.rows[row]) == width for row in rows) > len(rows)
    labels.add("")
    cause = (
        f"there are more cells than the table's {width}. If its text holds a {table.delimiter!r}, put the text in "
        'quotes, and write each quotation mark inside it twice: "He said ""no"""'
    )
    odd = {}
    for row in (row for row in rows if len(table.rows[row]) > width):
        has_a_new_label = "label" in layout.roles and most_are_whole and text_of(table.cell(row, label)) not in labels
        if has_a_new_label or any(text_of(cell).strip() for cell in table.rows[row][width:]):
            odd[table.numbers[row]] = cause
    return odd


def _fault(table: Table, row: int, layout: Layout) -> str:
    """Why a row's cells cannot be read. It is empty if they can."""
    for role, column in layout.roles.items():
        cell = table.cell(row, column)
        if isinstance(cell, str) and not cell.startswith(("#", "[", "{", "Err:")):  # as nearly every cell is
            continue
        if role == "label":
            if _has_spans(cell):
                return SPANS
            if any(isinstance(item, dict | bytes) for item in items_of(cell)):
                return "the label is not a name or a number"
        elif isinstance(cell, list | dict | bytes):
            return f"the {role} is not a single text or number"
        elif FORMULA_ERROR.fullmatch(text_of(cell)):
            return f"the {role} is the error {cell}"
    return ""


def _has_spans(cell: object) -> bool:
    items = items_of(cell)
    return marks_a_span(items) or any(map(marks_a_span, items))


def _texts(table: Table, row: int, layout: Layout) -> dict[str, str]:
    cells = {role: text_of(table.cell(row, column)) for role, column in layout.roles.items() if role != "label"}
    return {role: cleaned(cell) for role, cell in cells.items()}


def cleaned(text: str) -> str:
    """One form for the ways in which programs save the same text."""
    text = _HALF_CHARACTER.sub("\ufffd", text)
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n")).strip()


def _example(texts: dict[str, str], label: str) -> Example:
    answers = (texts["translation"],) if texts.get("translation") else ()
    return Example(text=texts["text"], pair=texts.get("pair", ""), label=label, answers=answers)


def _labels(table: Table, rows: Sequence[int], layout: Layout) -> tuple[list[str], dict[str, list[int]]]:
    column = layout.roles["label"]
    cells = [table.cell(row, column) for row in rows]
    refused = []
    for other, name in enumerate(layout.names):
        if name == f"{layout.names[column]}.choices":  # Label Studio nests a label only where there are several
            cells = [cell or table.cell(row, other) for cell, row in zip(cells, rows, strict=True)]
    for other, review in review_columns(layout).items():
        refused += [position for position, row in enumerate(rows) if review.refuses(table.cell(row, other))]
    for position in refused:
        cells[position] = None
    labels, lost = labels_of(cells)
    if refused:
        lost["Rejected or skipped by the annotator"] = refused
    return labels, lost


def _check_classes(table: Table, layout: Layout, classes: set[str], limits: Limits) -> None:
    column = f"{table.name}: the column {layout.names[layout.roles['label']]!r}"
    if len(classes) > limits.classes:
        cause = f"{column} has {len(classes):,} different labels, and the limit is {limits.classes}."
        raise Ambiguous(f"{cause} Is it the right column?", "label_column", table, layout)
    if max(map(len, classes), default=0) > limits.label:
        cause = f"{column} has a label of more than {limits.label:,} characters."
        raise Ambiguous(f"{cause} Is it the right column?", "label_column", table, layout)
