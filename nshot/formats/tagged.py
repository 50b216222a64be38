"""From a table to tagged sentences. It has a word in each row, or each row has lists of words and their tags."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from nshot.errors import NshotError
from nshot.example import Example, Kind
from nshot.formats.columns import Column, Finder
from nshot.formats.header import chosen_header, known_names, layout_with, plain
from nshot.formats.limits import Limits
from nshot.formats.options import FileOptions
from nshot.formats.reading import Reading, about_odd_rows
from nshot.formats.sentences import ENTITY_TAG, cells_of
from nshot.formats.table import Layout, Row, Table, items_of, text_of
from nshot.formats.text import lines
from nshot.metrics.spans import spans, tags_of

ROWS_TO_JUDGE = 200
MOST_WORDS = 5000
"""In one sentence. More are a sign that nothing in the file marks where a sentence ends."""
PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}
"""CoNLL-2003 tags these in a column of its own, in the same way as entities."""


class Sentence(NamedTuple):
    numbers: Sequence[int]
    """The number of each word's row."""
    words: list[str]
    tags: list[str]


def has_a_tagged_word_on_each_line(text: str) -> bool:
    numbered = list(islice(_word_lines(text[:100_000]), ROWS_TO_JUDGE))
    start = Table("", "delimited", [cells for _, cells in numbered], [number for number, _ in numbered])
    return bool(numbered) and _has_a_word_in_each_row(start)


def word_table(name: str, text: str, limits: Limits) -> Table:
    """Where spaces separate the columns, a line that has too many cells has a space in its word."""
    usual = Counter(len(cells) for _, cells in islice(_word_lines(text), 5000) if len(cells) > 1)
    width = min(usual, key=lambda width: (-usual[width], width), default=1)
    rows: list[Row] = []
    numbers = []
    for number, cells in _word_lines(text):
        word, extra = int(width > 2 and cells[0].isdecimal() and _counts_up(rows, cells)), len(cells) - width
        if extra > 0 and not any(map(ENTITY_TAG.fullmatch, cells[word + 1 : word + extra + 1])):
            cells[word : word + extra + 1] = [" ".join(cells[word : word + extra + 1])]
        rows.append(cells)
        numbers.append(number)
        if len(rows) * (width + 1) > limits.cells:
            raise limits.too_much(name)
    return Table(name, "words", rows, numbers)


def _counts_up(rows: Sequence[Row], cells: Row) -> bool:
    """Whether a line starts with its word's place in the sentence."""
    return cells[0] == "1" or bool(rows and rows[-1][0].isdecimal())


def _word_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Leaves out comments. A line that starts with # and has a tag is a word."""
    for number, line in lines(text):
        cells = cells_of(line)
        is_tagged = any(map(ENTITY_TAG.fullmatch, cells[1:])) or (
            len(cells) == 2 and (cells[1].isupper() or cells[0] != "#")
        )
        is_comment = line.startswith("#") and (not is_tagged or re.match(r"# [\w ]+ = ", line))
        if not is_comment and cells[0] != "-DOCSTART-":
            yield number, cells


def _is_tagged_word(row: Row) -> bool:
    cells = list(map(text_of, row))
    has_one_word = len(cells) > 1 and sum(len(cell.split()) for cell in cells) <= len(row) + 2
    return has_one_word and any(map(ENTITY_TAG.fullmatch, cells))


def _first_word(rows: Sequence[Row]) -> int:
    """The index of the first row with a tagged word, after any titles and header."""
    return next((number for number, row in enumerate(rows[:6]) if _is_tagged_word(row)), 0)


def _has_entity_tags(rows: Sequence[Row]) -> bool:
    """Whether nearly every row has a single word and its tag."""
    body = rows[_first_word(rows) :]
    if not any(re.fullmatch(r"O|[BI]-\S+", text_of(cell)) for row in body for cell in row):
        return False
    return sum(map(_is_tagged_word, body)) >= max(1, 0.85 * len(body) - 0.5)


def holds_sentences(table: Table) -> bool:
    return table.form == "words" or _has_a_word_in_each_row(table) or _has_lists(table)


def _has_a_word_in_each_row(table: Table) -> bool:
    """One-word texts may be labelled O or B-neg too, but then no sentences are marked off."""
    rows, names, keys = table.rows[:ROWS_TO_JUDGE], known_names(), set(map(plain, table.rows[0]))
    gaps = [later > earlier + 1 for earlier, later in pairwise(table.numbers[1:ROWS_TO_JUDGE])]
    has_ends = (any(gaps) and not all(gaps)) or bool(keys & {*names["sentence_id"]} - {"sentence"})
    if _has_entity_tags(rows):
        return has_ends or "text" not in keys
    cells = [list(map(text_of, row)) for row in rows[1:]]
    are_words = all(len(row) > 1 and all(len(cell.split()) < 2 for cell in row) for row in cells)
    is_named = bool(keys & {*names["word"]} and keys & {*names["tag"]})
    return (
        has_ends
        and are_words
        and (is_named or all(row[-1] == row[-1].upper() and not row[-1].isdecimal() for row in cells))
    )


def _has_lists(table: Table) -> bool:
    """Whether each row has a sentence's words and its tags, as two lists or with spaces between them."""
    rows, names = range(1, min(len(table.rows), ROWS_TO_JUDGE)), known_names()
    with_lists = set()
    for column, name in enumerate(table.rows[0]):
        if any(len(items_of(table.cell(row, column))) > 1 for row in rows):
            with_lists.add(plain(name))
        tags = [text_of(table.cell(row, column)).split() for row in rows]
        if any(len(own) > 1 and "O" in own for own in tags) and all(
            ENTITY_TAG.fullmatch(t) for own in tags for t in own
        ):
            return True
    return bool(with_lists & {*names["word"]} and with_lists & {*names["tag"]})


def _listed_in(cell: object) -> list[str]:
    items = items_of(cell)
    return cell.split() if isinstance(cell, str) and items == [cell] else list(map(text_of, items))


def read_sentences(table: Table, options: FileOptions, limits: Limits) -> Reading:
    options.refuse(table.name, "a file of tagged sentences", "pair", "translation")
    finder = Finder(table, replace(_header(table, options.header_row), chosen=frozenset(options.columns)))
    finder.take_chosen(options.columns)
    has_lists = table.form != "words" and _has_lists(table)
    _find_columns(finder, has_lists)
    layout = finder.layout
    sentences = list(_from_lists(table, layout) if has_lists else _from_rows(table, finder))
    if len(sentences) > limits.rows:
        raise limits.too_much(table.name)

    tags = Counter(tag for sentence in sentences for tag in sentence.tags if tag)
    if tags and all(tag.lstrip("-").isdecimal() for tag in tags):
        raise NshotError(
            f"{table.name}: its tags are numbers, and the file does not name them. Write names such as B-PER, or give "
            "the Hub dataset itself."
        )
    has_prefixes = any(ENTITY_TAG.fullmatch(tag) for tag in tags.keys() - {"O"})
    kind: Kind = "entities" if has_prefixes or "O" in tags else "tagging"
    prefix = _language_prefix(sentences)
    examples, odd = [], dict(table.unread)
    for numbers, words, own in sentences:
        if len(words) > MOST_WORDS:
            raise NshotError(f"{table.name}, row {numbers[0]}: no sentence ends here. Put an empty row after each.")
        if kind == "entities" and not has_prefixes:
            own = [tag if tag in ("O", "") else f"I-{tag}" for tag in own]
        untagged = not any(own)
        wrong = [n for n, tag in enumerate(own) if not (ENTITY_TAG.fullmatch(tag) if kind == "entities" else tag)]
        if untagged and has_lists and words:
            examples.append(Example(words=tuple(words)))
        elif len(own) != len(words) or wrong or not all(words) or not words:
            odd[numbers[wrong[0] if wrong and not has_lists else 0]] = _NEEDS_TAGS
        else:
            words = [word.removeprefix(prefix) for word in words]
            examples.append(
                Example(words=tuple(words), tags=tags_of(spans(own), len(own)) if kind == "entities" else tuple(own))
            )
    remarks = [*table.remarks, *about_odd_rows(table.name, odd, len(examples))]
    if not examples:
        raise NshotError(f"{table.name} is empty. It needs a line for each word.")
    if prefix:
        remarks.append(f"Every word started with {prefix!r}, which was removed.")
    if layout.header:
        remarks.append(f"Above the header, and so left out: the rows before {table.numbers[layout.header]}.")
    return Reading(table.name, kind, examples, remarks, table, layout)


_NEEDS_TAGS = "the sentence needs a word and then a tag, such as O or B-PER, for each of its words"


def _header(table: Table, chosen: str | None) -> Layout:
    if chosen:
        return chosen_header(table, chosen)
    if table.form == "records":
        return layout_with(table, 0, 1)
    names, first_word = known_names(), _first_word(table.rows)
    for row in range(max(1, first_word)):
        if len({*map(plain, table.rows[row])} & {*names["word"], *names["text"], *names["tag"]}) > 1:
            return layout_with(table, row, max(row + 1, first_word))
    if first_word and table.form != "words":
        return layout_with(table, first_word - 1, first_word)
    return layout_with(table, None, 0)


def _find_columns(finder: Finder, has_lists: bool) -> None:
    names = known_names()

    def tags_in(column: Column) -> list[str]:
        rows = range(finder.layout.first_row, min(len(finder.table.rows), 20_000))
        cells = [finder.table.cell(row, column.number) for row in rows]
        return [text_of(item) for cell in cells for item in (_listed_in(cell) if has_lists else [cell])]

    def is_for_entities(tags: Sequence[str]) -> bool:
        return 0 < 0.7 * sum(map(bool, tags)) <= sum(bool(ENTITY_TAG.fullmatch(tag)) for tag in tags)

    if finder.wants("label"):
        tagged = {column: tags for column in finder.free if is_for_entities(tags := tags_in(column))}
        tagged = {column: tags for column, tags in tagged.items() if PHRASES.isdisjoint(t[2:] for t in tags)} or tagged
        named = [column for name in names["tag"] for column in finder.free if column.key == name]
        last = finder.free[-1:] if len(finder.columns) == 2 else finder.free[1:]
        finder.take("label", _outermost(tagged) or named[:1] or last)
    if finder.wants("text"):
        named = [column for column in finder.free if column.key in (*names["word"], names["text"][0])]
        worded = [c for c in finder.free if c.key not in names["sentence_id"] and not all(map(str.isdecimal, c.cells))]
        finder.take("text", (named or worded or finder.free)[:1])
    if {"text", "label"} - finder.roles.keys():
        raise NshotError(f"{finder.table.name}: expected a word and then a tag, such as O or B-PER, on each line.")


def _outermost(tagged: dict[Column, list[str]]) -> list[Column]:
    """GermEval and GENIA tag nested entities in further columns. If no column holds the others, all are candidates."""
    inside = {column: {n for n, tag in enumerate(tags) if tag not in ("O", "")} for column, tags in tagged.items()}
    everything = set().union(*inside.values())
    outer = [column for column, own in inside.items() if len(own) >= 0.98 * len(everything)]
    return (outer if everything else outer[:1]) or list(tagged)


def _from_lists(table: Table, layout: Layout) -> Iterator[Sentence]:
    for row in range(layout.first_row, len(table.rows)):
        words, tags = (_listed_in(table.cell(row, layout.roles[r])) for r in ("text", "label"))
        yield Sentence([table.numbers[row]], words, tags)


def _from_rows(table: Table, finder: Finder) -> Iterator[Sentence]:
    """A sentence ends where a column gives another its number or, without such a column, at an empty row."""
    rows, roles = range(finder.layout.first_row, len(table.rows)), finder.roles
    gaps = {later - earlier for earlier, later in pairwise(table.numbers[rows.start :])}
    named = [column for column in finder.free if column.key in known_names()["sentence_id"]]
    counting = [
        c
        for c in finder.free
        if len(gaps) < 2 and not c.letters and c.repeats and c.cells == sorted(c.cells, key=_as_number)
    ]
    ids = next((column.number for column in (*named, *counting)), None)
    step = min(gaps) if len(gaps) > 1 else 1  # it is 2 where a conversion has doubled every line end
    sentence, last_id = Sentence([], [], []), ""
    numbers: list[int] = []
    for row in rows:
        own_id = text_of(table.cell(row, ids)) or last_id if ids is not None else ""
        follows_a_gap = ids is None and numbers and table.numbers[row] > numbers[-1] + step
        if row == rows.start or follows_a_gap or own_id != last_id:
            if numbers:
                yield sentence
            numbers, last_id = [], own_id
            sentence = Sentence(numbers, [], [])
        numbers.append(table.numbers[row])
        sentence.words.append(text_of(table.cell(row, roles["text"])).strip())
        sentence.tags.append(text_of(table.cell(row, roles["label"])).strip())
    if numbers:
        yield sentence


def _as_number(digits: str) -> tuple[int, str]:
    return len(digits), digits


def _language_prefix(sentences: Sequence[Sentence]) -> str:
    """WikiANN starts every word with its language, as in de:Kiel."""
    words = [word for sentence in sentences for word in sentence.words]
    found = re.match(r"[a-z][a-z-]{1,15}:", words[0]) if len(words) > 1 else None
    return found[0] if found and all(word.startswith(found[0]) for word in words) else ""
