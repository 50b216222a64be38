"""A table as CSV, JSON, Markdown or LaTeX. Text stays text in each."""

import re

import pandas as pd

_NUMBER = r"\s*[+-][\d.,]*%?\s*"
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "·": r"$\cdot$"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"♠": r"$\spadesuit$", "†": r"$\dagger$", "◊": r"$\diamond$", "≠": r"$\neq$", "→": r"$\to$"}


def defused(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
    formula = isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@]", value) and not re.fullmatch(_NUMBER, value)
    return f"'{value}" if formula else value


def to_csv(table: pd.DataFrame) -> str:
    return table.astype(object).map(defused).rename(columns=defused).to_csv(index=False, lineterminator="\n")


def to_json(table: pd.DataFrame) -> str:
    return table.to_json(orient="records", force_ascii=False, date_format="iso", indent=2, default_handler=str) + "\n"


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = [[escape_markdown(cell) for cell in row] for row in cells(table)]
    rule = ["---:" if right else "---" for right in numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(table: pd.DataFrame) -> str:
    """Needs the booktabs package."""
    header, *rows = [" & ".join(map(escape_latex, row)) + r" \\" for row in cells(table)]
    alignment = "".join("r" if right else "l" for right in numeric(table))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&:#])", r"\\\1", " ".join(text.split()))


def escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and then the rows, as text. A missing value is empty."""
    rows = table.astype(object).where(table.notna(), "").itertuples(index=False)
    return [[str(cell) for cell in row] for row in (table.columns, *rows)]


def numeric(table: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]


def without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table.astype(str) != "")).any()]
