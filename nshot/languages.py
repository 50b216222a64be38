"""Language codes, with their names, families and scripts."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from babel import Locale
from babel.core import get_global

WITHOUT_SPACES = frozenset({"ja", "zh"})
OTHER = "Other"


@cache
def name(code: str) -> str:
    return str(Locale("en").languages.get(code, code))


def family(code: str) -> str:
    return _families().get(code, OTHER)


@cache
def script(code: str) -> str:
    """The one that CLDR finds likeliest."""
    parts = get_global("likely_subtags").get(code, "").split("_")
    return str(Locale("en").scripts[parts[1].replace("Hans", "Hani")]) if len(parts) == 3 else OTHER


GROUPINGS = {"family": family, "script": script}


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
