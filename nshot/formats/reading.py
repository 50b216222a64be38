"""A user's file as examples, with an account of what was guessed, left out or changed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nshot.errors import NshotError
from nshot.example import WORD_KINDS, Example, Kind
from nshot.formats.delimited import DELIMITERS
from nshot.formats.options import ROLES
from nshot.formats.table import Layout, Table, listed, shortened

RARE = 5
"""A class with fewer examples is pointed out."""


@dataclass(frozen=True)
class Reading:
    name: str
    kind: Kind
    examples: list[Example]
    """In the file's order, with or without answers."""
    remarks: list[str] = field(default_factory=list)
    table: Table | None = None
    layout: Layout | None = None
    rows: Sequence[int] = ()
    """For texts: each example's row of the table."""

    @property
    def labelled(self) -> list[Example]:
        return [example for example in self.examples if example.label or example.answers or example.tags]

    @property
    def has_pairs(self) -> bool:
        return self.layout is not None and "pair" in self.layout.roles

    def records(self, joined: bool = False, most: int | None = None) -> list[dict[str, Any]]:
        """Each example's fields, by their names in files. `joined` writes a sentence's lists as text."""
        if self.layout and self.kind not in WORD_KINDS:
            values = ((e.text, e.pair, e.label or None, next(iter(e.answers), None)) for e in self.examples[:most])
            return [{r: v for r, v in zip(ROLES, row, strict=True) if r in self.layout.roles} for row in values]
        names = ["words", "tags", "heads", "relations"] if self.kind == "parsing" else ["words", "tags"]
        shown = (lambda items: " ".join(map(str, items))) if joined else list
        return [{name: shown(getattr(example, name)) for name in names} for example in self.examples[:most]]

    def preview(self, rows: int, characters: int) -> list[dict[str, str]]:
        """The first examples, with each cell on one short line."""
        records = self.records(joined=True, most=rows)
        return [{name: shortened(cell or "", characters) for name, cell in record.items()} for record in records]

    def account(self, labelled: bool = True) -> list[str]:
        """What was found, how it was read, and then the remarks."""
        counts = Counter(example.label for example in self.examples if example.label)
        unlabelled = len(self.examples) - len(self.labelled)
        if self.kind in WORD_KINDS:
            found = f"{len(self.labelled):,} sentences for {self.kind}"
            found += f", and {unlabelled:,} unlabelled" if unlabelled else ""
        elif labelled:
            classes = f" in {len(counts)} classes" if counts else ""
            found = f"{len(self.labelled):,} labelled rows{classes}, and {unlabelled:,} without"
        else:
            found = f"{len(self.examples):,} texts"
        if self.layout:
            names = {role: self.layout.names[column][:80] for role, column in self.layout.roles.items()}
            found += ". Columns: " + ", ".join(f"{role}: {names[role]!r}" for role in ROLES if role in names)
        said = [f"{self.name}: {found}.", *self._guesses(), *self.remarks]
        if rare := [f"{label!r} ({count})" for label, count in sorted(counts.items()) if count < RARE]:
            said.append(f"Classes with fewer than {RARE} examples, whose scores are unreliable: {listed(rare)}.")
        return said

    def _guesses(self) -> list[str]:
        if not (table := self.table):
            return []
        parts = []
        if table.encoding:
            parts.append(f"as {table.encoding} text {DELIMITERS.get(table.delimiter, '')}".strip())
        if table.sheet:
            others = listed(repr(sheet) for sheet in table.sheets if sheet != table.sheet)
            kind = "sheet" if table.form == "workbook" else "list"
            parts.append(f"from the {kind} {table.sheet!r}" + (f" (and not {others})" if others else ""))
        if self.layout and table.form != "records":
            has_header = self.layout.header is not None
            parts.append(f"with the header in row {table.header_rows(self.layout)}" if has_header else "with no header")
        return [f"Read {', '.join(parts)}."] if parts else []


def about_odd_rows(name: str, odd: Mapping[int, str], sound: int) -> list[str]:
    """Takes what is wrong with each row that cannot be read, and gives remarks that name them.

    A few odd rows do not block a file. Many are a sign that all of it is misread.
    """
    if odd and (not sound or len(odd) > max(1, sound // 9)):
        first = min(odd)
        more = f" {len(odd) - 1:,} more rows cannot be read." if len(odd) > 1 else ""
        raise NshotError(f"{name}, row {first}: {odd[first]}.{more}")
    return [
        f"Left out: row {listed(str(number) for number in sorted(odd) if odd[number] == cause)}, where {cause}."
        for cause in dict.fromkeys(odd.values())
    ]
