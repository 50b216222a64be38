"""Finds which of a table's columns hold the texts and their answers. Where that is not plain, it asks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nshot.errors import require
from nshot.formats.header import DATE, known_names, plain, with_header
from nshot.formats.options import NONE, FileOptions
from nshot.formats.table import Ambiguous, Layout, Table, listed, sample_of, text_of

LONGEST_LABEL = 100
_PREDICTED = re.compile(r"(^|\.)(predictions?|suggestion|probability|second_choice|needs_review)\b")


@dataclass(eq=False)
class Column:
    table: Table
    layout: Layout
    number: int

    @cached_property
    def key(self) -> str:
        return plain(self.layout.names[self.number])

    @property
    def inner_key(self) -> str:
        """The last part of a nested name."""
        _, dot, last = self.layout.names[self.number].rpartition(".")
        return plain(last) if dot else ""

    @cached_property
    def cells(self) -> list[str]:
        """Those that are filled."""
        rows = range(self.layout.first_row, len(self.table.rows))
        return [cell for row in rows if (cell := text_of(self.table.cell(row, self.number)).strip())]

    @cached_property
    def letters(self) -> int:
        return sum(sum(map(str.isalpha, cell)) for cell in set(self.cells[:2000]))

    @cached_property
    def repeats(self) -> bool:
        return 1 < len({cell.casefold() for cell in self.cells}) <= 0.7 * len(self.cells)

    @property
    def is_sparse(self) -> bool:
        return len(self.cells) <= 0.7 * (len(self.table.rows) - self.layout.first_row)

    @property
    def is_predicted(self) -> bool:
        """A model's answers, nshot's own among them, are never guessed to be the labels."""
        return bool(_PREDICTED.search(self.layout.names[self.number]))

    @cached_property
    def has_sentences(self) -> bool:
        """Whether most rows have a text of their own here, with several words or a full stop."""
        start = set(self.cells[:2000])
        sentences = sum(" " in cell or cell.endswith((".", "!", "?")) for cell in start)
        return self.is_mostly_letters and not self.is_sparse and 2 * sentences > len(self.cells[:2000])

    @property
    def is_mostly_letters(self) -> bool:
        """Dates and ticket numbers have more digits."""
        text = "".join(self.cells[:2000])
        return sum(map(str.isalpha, text)) >= sum(map(str.isdigit, text))

    @property
    def could_be_labels(self) -> bool:
        """Labels are short and no dates. They repeat, unless only a few rows have one yet."""
        is_verdict = set(self.cells) <= {"accept", "reject", "ignore"} and self.key == "answer"
        if self.is_predicted or is_verdict or not (self.repeats or (self.is_sparse and len(set(self.cells)) > 1)):
            return False
        is_short = sum(map(len, self.cells)) <= LONGEST_LABEL * len(self.cells)
        return is_short and not all(map(DATE.fullmatch, self.cells))


def layout_of(table: Table, options: FileOptions, like: Layout | None = None) -> Layout:
    """New texts are read `like` the labelled file, and only their texts are looked for."""
    chosen = options.columns
    require(chosen.get("text") != NONE, "The text column cannot be none.")
    if like:
        options.refuse(table.name, "a file of new texts", "label", "translation")
    answers = [role for role in ("label", "translation") if chosen.get(role, NONE) != NONE]
    require(len(answers) < 2, "Choose a label column or a translation column, and not both.")
    layout = with_header(table, options.header_row, expected_names(options, like))
    finder = Finder(table, replace(layout, chosen=frozenset(chosen)))
    finder.take_chosen(chosen)
    if like:
        finder.find_texts_like(like)
    else:
        finder.find_all()
    return finder.layout


def expected_names(options: FileOptions, like: Layout | None) -> dict[str, str]:
    same = {role: like.names[n] for role, n in like.roles.items() if role in ("text", "pair")} if like else {}
    return same | options.columns


class Finder:
    """Fills in a layout's roles."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self.table, self.layout, self.roles = table, layout, layout.roles
        self.columns = [Column(table, layout, number) for number in range(len(layout.names))]

    @property
    def free(self) -> list[Column]:
        return [column for column in self.columns if column.number not in self.roles.values()]

    def wants(self, role: str) -> bool:
        answered = role in ("label", "translation") and {"label", "translation"} & self.roles.keys()
        return role not in self.roles and role not in self.layout.chosen and not answered

    def take_chosen(self, chosen: dict[str, str]) -> None:
        for role, name in chosen.items():
            if name == NONE:
                continue
            numbered = [column for column in self.columns if name == str(column.number + 1)]
            exact = [column for column in self.columns if self.layout.names[column.number] == name]
            found = numbered or exact or [column for column in self.columns if column.key == plain(name)]
            if len(found) != 1:
                raise self.question(role, f"{len(found) or 'no'} columns are named {name!r}", self.columns)
            if found[0].number in self.roles.values():
                raise self.question(role, "one column is chosen for two things", self.free)
            self.roles[role] = found[0].number

    def take(self, role: str, candidates: Sequence[Column]) -> None:
        """Takes the only candidate, and asks if there are several."""
        if len(candidates) > 1:
            raise self.question(role, f"several columns could hold the {role}", candidates)
        if candidates:
            self.roles[role] = candidates[0].number

    def find_all(self) -> None:
        if not self.layout.chosen:
            self._find_parallel_texts()
        if self.wants("text"):
            self.take("text", self._named_texts())
        if self.wants("pair"):
            self.take("pair", self.named("pair"))
        if self.wants("label"):
            self.take("label", self._named_labels())
        if self.wants("text"):
            translations = set(self.named("translation"))
            self._find_text_by_looks([column for column in self.free if column not in translations])
        if self.wants("label") or self.wants("translation"):
            self._find_answers_by_looks()

    def find_texts_like(self, like: Layout) -> None:
        for role in ("text", "pair"):
            if role not in like.roles or not self.wants(role):
                continue
            name = like.names[like.roles[role]]
            # A column that the labelled file has too holds something else there.
            taken = set() if like.header is None else set(map(plain, like.names))
            new = [column for column in self.free if column.key not in taken]
            if same := [column for column in self.free if column.key == plain(name) and like.header is not None]:
                self.take(role, same)
            elif role == "text" and len(self.columns) == 1 and self.layout.header is None:
                self.take(role, self.columns)
            elif like.header is None and self.layout.header is None and len(self.columns) == len(like.names):
                self.roles[role] = like.roles[role]
            elif new and (role not in like.chosen or len(self.columns) == 1):
                self.take(role, [column for column in self.named(role) if column.key not in taken])
                worded = [column for column in self.free if column.has_sentences] or [c for c in new if c.letters]
                if role == "text" and self.wants(role) and len(worded) == 1 and worded[0].key not in taken:
                    self.take(role, worded)
            if self.wants(role):
                raise self.question(role, f"it has no column {name!r}, as the labelled file has", self.free)

    def named(self, role: str) -> list[Column]:
        """A role's first name beats its others, and a whole name beats the last part of a nested one."""
        best, *others = names = known_names()[role]
        inner = [*names, *known_names().get(f"nested_{role}", ())]
        return (
            [column for column in self.free if column.key == best]
            or [column for column in self.free if column.key in others]
            or [column for column in self.free if column.inner_key in inner and not column.is_predicted]
        )

    def question(self, role: str, cause: str, among: Iterable[Column]) -> Ambiguous:
        table, layout = self.table, self.layout
        where = table.name if layout.header is None or table.form == "records" else table.where(layout.header)
        asked = f"{where}: {cause}. Choose the {role} column from: {described(among)}."
        if role == "label":
            asked += " If there are no labels yet, choose none."
        return Ambiguous(asked, f"{role}_column", table, layout)

    def _find_parallel_texts(self) -> None:
        """A source and a target, or the Hub's `translation` with two languages. English is taken as the target."""
        rest = {column.key: column for column in self.columns if column.key != "id"}
        sides = [column for column in self.columns if self.layout.names[column.number].startswith("translation.")]
        if rest.keys() == {"source", "target"} and not rest["target"].repeats:
            sides = [rest["source"], rest["target"]]
        if len(sides) == 2:
            text, translation = sorted(sides, key=lambda column: column.inner_key == "en")
            self.roles.update(text=text.number, translation=translation.number)

    def _named_texts(self) -> list[Column]:
        """A column such as Comment or Question is not plainly the text if it is mostly empty, or repeats itself."""
        found = self.named("text")
        if len(found) == 1 and found[0].key != known_names()["text"][0] and (found[0].is_sparse or found[0].repeats):
            rivals = [column for column in self.free if column.has_sentences and column.letters > found[0].letters]
            return found if self.named("pair") else found + rivals
        return found

    def _named_labels(self) -> list[Column]:
        found = self.named("label")
        names = [column for column in self.free if column.key in known_names()["label_name"] and column.letters]
        return names if names and all(column in names or not column.letters for column in found) else found

    def _find_text_by_looks(self, among: Sequence[Column]) -> None:
        """The texts have much the most letters, and no other column has sentences."""
        most = max((column.letters for column in among), default=0)
        found = [column for column in among if column.letters and (3 * column.letters >= most or column.has_sentences)]
        if len(found) != 1:
            raise self.question(
                "text", "it is not clear which column holds the texts, or which two a pair", found or self.free
            )
        self.take("text", found)

    def _find_answers_by_looks(self) -> None:
        labels, translations = [], []
        if self.wants("translation"):
            translations = [
                column for column in self.named("translation") if column.is_mostly_letters and not column.repeats
            ]
        if self.wants("label"):
            doubtful = known_names()["doubtful_label"]
            labels = [column for column in self.free if column.key in doubtful or column.could_be_labels]
            coded = [column for column in labels if column.key in doubtful and column.repeats and not column.letters]
            labels = coded or [column for column in labels if column not in translations]
        if translations and not (labels and translations[0].key in ("reference", "english", "en")):
            self.take("translation", translations)
        elif translations:
            raise self.question("label", "it could hold labels, or translations", [*labels, *translations])
        elif len(labels) == 1 and not (labels[0].repeats or labels[0].key in doubtful):
            raise self.question("label", "no label occurs often enough to show which column holds them", labels)
        else:
            self.take("label", labels)


def described(columns: Iterable[Column]) -> str:
    """Each column's number and name, with a sample."""
    texts = (f"{c.number + 1} ({c.layout.names[c.number][:50]}: {sample_of(c.cells)})" for c in columns)
    return listed(texts, most=30)
