"""Small files, and what nshot reads from them."""

import io
import json

import xlsxwriter

from nshot.formats.files import read
from nshot.formats.limits import LOCAL
from nshot.formats.options import FileOptions

TICKETS = [
    ("My toaster came without its cable", "parts"),
    ("Nobody answers the phone", "service"),
    ("Two screws are missing", "parts"),
    ("The fitter was an hour late", "service"),
    ("There is no lid in the box", "parts"),
    ("I was put on hold all morning", "service"),
]


def reading(content, name="f.csv", limits=LOCAL, like=None, **options):
    return read(name, content.encode() if isinstance(content, str) else content, FileOptions(**options), limits, like)


def found(*arguments, **options):
    return [(example.text, example.label) for example in reading(*arguments, **options).examples]


def sentences(*arguments, **options):
    return [(" ".join(e.words), " ".join(e.tags)) for e in reading(*arguments, **options).examples]


def account(*arguments, **options):
    return " ".join(reading(*arguments, **options).account())


def table(header, row="{text},{label}", rows=TICKETS):
    lines = (row.format(text=text, label=label, n=n) for n, (text, label) in enumerate(rows, start=1))
    return "\n".join([*header.splitlines(), *lines]) + "\n"


def json_lines(record, rows=TICKETS):
    return "\n".join(json.dumps(record(text, label)) for text, label in rows)


def workbook(rows=None, then=lambda book, sheet: None, **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_formulas": False, "in_memory": True}) as book:
        for title, own in (sheets or {"Sheet1": rows}).items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(own):
                sheet.write_row(number, 0, row)
        then(book, sheet)
    return content.getvalue()
