"""Opens a user's file, whatever its format."""

from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from nshot.errors import NshotError, require
from nshot.example import Kind
from nshot.formats import delimited, records, sentences, tagged
from nshot.formats.columns import expected_names
from nshot.formats.header import header_merit
from nshot.formats.limits import LOCAL, Limits
from nshot.formats.options import CONLL, JSON, NONE, WORKBOOKS, FileOptions
from nshot.formats.reading import Reading, about_odd_rows
from nshot.formats.table import Layout, Table
from nshot.formats.text import Decoded, decode, lines, read_bytes
from nshot.formats.texts import read_texts


def read_file(path: Path, options: FileOptions, like: Layout | None = None) -> Reading:
    return read(path.name, content_of(path), options, LOCAL, like)


def content_of(path: Path) -> bytes:
    if path.is_file():
        LOCAL.check_size(path.name, path.stat().st_size)
    return read_bytes(path)


def read(name: str, content: bytes, options: FileOptions, limits: Limits, like: Layout | None = None) -> Reading:
    """New texts are read `like` the labelled file."""
    limits.check_size(name, len(content))
    suffix, merit = Path(name).suffix.lower(), partial(header_merit, expected=expected_names(options, like))
    if suffix in WORKBOOKS or content.startswith(b"PK\x03\x04"):
        from nshot.formats import workbook  # openpyxl is slow to import

        options.refuse(name, "a workbook", "encoding")
        return from_table(workbook.read(name, content, options.sheet, limits, merit), options, limits, like)
    if suffix == ".parquet":
        from nshot.formats import parquet

        options.refuse(name, "a Parquet file", "encoding", "sheet")
        return from_table(parquet.read(name, content, limits), options, limits, like)

    text, encoding = decoded = decode(content, name, options.encoding)
    if max(text.count("\n"), text.count("\r")) > limits.cells:
        raise limits.too_much(name)
    if suffix not in JSON:
        options.refuse(name, "a text file", "sheet")
    try:
        if suffix in JSON:
            table = records.from_json(name, text, options, limits)
        elif suffix == ".conllu" or (suffix in (".conll", ".txt") and sentences.is_conllu(text)):
            return _treebank(name, decoded, options, limits)
        elif suffix in CONLL or (suffix != ".csv" and tagged.has_a_tagged_word_on_each_line(text)):
            table = tagged.word_table(name, text, limits)
        elif suffix not in (".csv", ".tsv") and records.is_fasttext(text):
            table = records.from_fasttext(name, text, limits)
        else:
            is_plain_text = suffix == ".txt" and not (options.header_row or set(options.columns.values()) - {NONE})
            holds: delimited.Holds = "labels"
            if like or options.label == NONE:
                holds = "lines" if is_plain_text else "texts"
            table = delimited.read(name, text, limits, merit, holds)
        return from_table(replace(table, encoding=encoding), options, limits, like)
    except RecursionError as error:
        raise NshotError(f"{name} is nested too deeply. Give each text a flat record.") from error


def from_table(table: Table, options: FileOptions, limits: Limits, like: Layout | None = None) -> Reading:
    if table.form == "records":
        options.refuse(table.name, "a list of records", "header_row")
    if not table.rows or (not any(table.rows[0]) and table.form == "records"):
        about_odd_rows(table.name, table.unread, sound=0)
        raise NshotError(f"{table.name} is empty. It needs a header, and a row for each text.")
    if max(map(len, table.rows)) > limits.columns:
        raise NshotError(f"{table.name} has more than the limit of {limits.columns:,} columns. Remove some.")
    if tagged.holds_sentences(table):
        return tagged.read_sentences(table, options, limits)
    return read_texts(table, options, limits, like)


def _treebank(name: str, decoded: Decoded, options: FileOptions, limits: Limits) -> Reading:
    """With no heads, or with a column of tags as the label, it is a file for tagging."""
    options.refuse(name, "a treebank", "header_row", "text", "pair", "translation")
    column = {"4": "upos", "5": "xpos", "8": "deprel"}.get(options.label or "", (options.label or "").lower())
    require(column in ("", "upos", "xpos", "deprel"), f"{name}: the label column is upos, xpos or deprel.")
    words = (line.split("\t") for _, line in lines(decoded.text) if line[0].isdecimal())
    has_heads = any(cells[6:7] not in ([], ["_"]) for cells in islice(words, limits.cells))
    require(has_heads or column != "deprel", f"{name} has no heads, and so no trees.")
    kind: Kind = "parsing" if has_heads and column in ("", "deprel") else "tagging"
    odd: dict[int, str] = {}
    examples = sentences.conllu(decoded.text, name, kind == "parsing", "xpos" if column == "xpos" else "upos", odd)
    remarks = about_odd_rows(name, odd, len(examples))
    require(examples, f"{name} is empty. It needs a line for each word.")
    if len(examples) > limits.rows:
        raise limits.too_much(name)
    return Reading(name, kind, examples, remarks, Table(name, "words", [], [], decoded.encoding))
