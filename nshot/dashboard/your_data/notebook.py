"""What a visitor has typed about a file: its categories, and labels for its rows.

The browser keeps a copy, and so does the disk in local mode. Each entry has a version, and of two copies of an entry
the later one counts, so the copies can be merged in any order.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from nshot import paths
from nshot.dashboard.server import is_local
from nshot.errors import NshotError
from nshot.formats.labels import spelling_key
from nshot.formats.limits import LOCAL
from nshot.spec import digest

Entry = tuple[int, str | None]
"""A version and a value. None stands for a value that was erased."""
CATEGORIES, SKIPPED = "categories", ""
MOST_CHARACTERS = 50_000
_Short = Annotated[str, Field(max_length=MOST_CHARACTERS)]
_ENTRIES = TypeAdapter(Annotated[dict[_Short, tuple[int, _Short | None]], Field(max_length=2 * LOCAL.rows)])


def row_key(content: str, label_in_file: str) -> str:
    """A typed label follows its text through changes to the file, until the file gives that text another label."""
    return f"{content}:{label_in_file}"


class Notebook:
    def __init__(self, file_name: str) -> None:
        self.file_name = file_name
        self.entries: dict[str, Entry] = self._on_disk()
        self.changes = 0

    def value(self, key: str) -> str | None:
        return self.entries.get(key, (0, None))[1]

    def write(self, values: Mapping[str, str | None]) -> None:
        version = 1 + max((own for own, _ in self.entries.values()), default=0)
        self.merge({key: (version, value) for key, value in values.items()})

    def erase(self) -> None:
        self.write(dict.fromkeys(self.entries))

    def merge(self, entries: object) -> None:
        """Takes what a browser has sent."""
        try:
            later = _later(_ENTRIES.validate_python(entries), self.entries)
        except ValidationError:
            return
        if not later:
            return
        self.entries |= later
        self.changes += 1
        if is_local():
            self.entries |= _later(self._on_disk(), self.entries)  # another window may have written
            with paths.written_atomically(self._path) as partial:
                partial.write_text(json.dumps({"format": 1, "file": self.file_name, "entries": self.entries}))

    def categories(self) -> dict[str, str]:
        """A name on each line, with any description after a colon. A single line may list names between commas."""
        lines = [line for line in (self.value(CATEGORIES) or "").splitlines() if line.strip()]
        if len(lines) == 1 and ": " not in lines[0]:
            lines = lines[0].replace("，", ",").replace(";", ",").split(",")
        parts = (
            line.replace("：", ": ").replace("\t", ": ", 1).strip().removesuffix(":").partition(": ") for line in lines
        )
        return {name: description for name, _, description in parts}

    def labels_for_unlabelled_rows(self) -> set[str]:
        ending = row_key("", label_in_file="")
        return {label for key, (_, label) in self.entries.items() if label and key.endswith(ending)}

    def renamed_categories(self, old: str, new: str) -> str:
        """The list as it would be typed, with one name changed."""
        found: dict[str, str] = {}
        for name, description in self.categories().items():
            name = new if spelling_key(" ".join(name.split())) == spelling_key(old) else name.strip()
            found[name] = found.get(name) or description
        return "".join(f"{name}: {text}\n" if text else f"{name}\n" for name, text in found.items())

    @property
    def _path(self) -> Path:
        return paths.local_results() / "labels" / f"{digest(self.file_name)}.json"

    def _on_disk(self) -> dict[str, Entry]:
        if not (is_local() and self._path.exists()):
            return {}
        try:
            return _ENTRIES.validate_python(json.loads(self._path.read_bytes())["entries"])
        except (ValueError, KeyError, TypeError) as error:
            raise NshotError(f"The labels in {self._path} are damaged. Move that file away, and reload.") from error


def _later(entries: Mapping[str, Entry], than: Mapping[str, Entry]) -> dict[str, Entry]:
    return {key: entry for key, entry in entries.items() if entry[0] > than.get(key, (0, None))[0]}
