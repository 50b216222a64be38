"""Files as text, and text as lines."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from nshot.errors import NshotError

_LINE = re.compile(r"([^\r\n]*)(?:\r?\r\n|\r|\n|\Z)")
"""str.splitlines also breaks inside words. A script on Windows that writes \\r\\n in text mode doubles the \\r."""


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(content: bytes, name: str, encoding: str | None = None) -> Decoded:
    # chardet 6, which lm-eval installs, takes UTF-8 with a single accented letter for Windows-1252.
    if not encoding and content.decode(errors="ignore").encode() == content and b"\0" not in content[:2]:
        encoding = "UTF-8"
    if not encoding:
        import chardet  # it takes a tenth of a second

        encoding = chardet.detect(content)["encoding"]
    if encoding is None:
        raise NshotError(f"{name} is not text, or its encoding is not clear. Save it as UTF-8, or name it.", "encoding")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
        text.encode()  # some codecs give half characters, which no file can hold
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        cause = f"{name}, line {line}: this is not {encoding} text. Correct the line, or name the file's encoding."
        raise NshotError(cause, "encoding") from error
    except (LookupError, ValueError) as error:
        raise NshotError(f"{name} cannot be read as {encoding!r}. Name an encoding such as windows-1251.") from error
    return Decoded(text, encoding)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path.name).text


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise NshotError(f"Could not open {path}: {error.strerror}.") from error


def read_toml(path: Path, purpose: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise NshotError(f"Could not open the {purpose} file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise NshotError(f"{path} is not in UTF-8, which TOML requires. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise NshotError(f"{path} is not valid TOML: {error}.") from error


def unquoted(cell: str) -> str:
    """Only a spreadsheet's quoting is undone. The csv module would also take a quotation's marks for it."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    return ((number, line[1]) for number, line in enumerate(_LINE.finditer(text), start=1) if line[1].strip())
