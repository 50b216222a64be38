"""Files as text, and text as lines."""

import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from nshot.errors import NshotError

_LINE_END = re.compile(r"\r\n|\r|\n")  # str.splitlines also breaks at characters that occur inside words


def decode(content: bytes, name: str) -> str:
    """Whatever is valid UTF-8 is that, however odd its symbols look to the library."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    if (match := min(matches, key=lambda match: match.encoding == "cp1252", default=None)) is None:
        raise NshotError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path.name)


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
    return ((number, line) for number, line in enumerate(_LINE_END.split(text), start=1) if line.strip())
