"""Language codes, with their names, families and scripts."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from babel import Locale
from babel.core import get_global

from nshot.errors import NshotError

WITHOUT_SPACES = frozenset({"ja", "zh"})
OTHER = "Other"


@cache
def name(code: str) -> str:
    return "Unstated language" if code == "und" else str(Locale("en").languages.get(code, code))


def code_of(text: str) -> str | None:
    """From an English name, or an ISO 639 code of two or three letters, with or without a script or region."""
    names, key = Locale("en").languages, text.strip().casefold()
    if (code := re.split("[-_]", key)[0]) not in names or len(code) == 3:
        code = get_global("language_aliases").get(code, code).partition("_")[0]
    by_name = (code for code, name in names.items() if name.casefold() == key and "_" not in code)
    return next(by_name, code if code in names else None)


def check(code: str) -> None:
    if (right := code_of(code)) != code:
        hint = f"Its code is {right!r}." if right else "Give an ISO 639 code, such as de, or mul for several languages."
        raise NshotError(f"Unknown language {code!r}. {hint}")


def family(code: str) -> str:
    return _families().get(code, OTHER)


def script_code(code: str) -> str:
    """The one that CLDR finds likeliest."""
    return str([*get_global("likely_subtags").get(code, "").split("_"), ""][1])


@cache
def script(code: str) -> str:
    return str(Locale("en").scripts.get(script_code(code).replace("Hans", "Hani"), OTHER))


GROUPINGS: dict[str, Callable[[str], str]] = {"family": family, "script": script}


def grouped(codes: Iterable[str], by: str) -> dict[str, list[str]]:
    """The largest group comes first, and each keeps the codes' order. With no grouping, there is one, unnamed."""
    groups: dict[str, list[str]] = {}
    for code in codes:
        groups.setdefault(GROUPINGS[by](code) if by in GROUPINGS else "", []).append(code)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


@cache
def _families() -> dict[str, str]:
    declared = tomllib.loads(Path(__file__).with_name("families.toml").read_text(encoding="utf-8"))
    return {code: family for family, codes in declared.items() for code in codes}
