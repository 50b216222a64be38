"""Results as cells, and as a plain list."""

from collections.abc import Collection, Sequence
from urllib.parse import urlencode

from nshot import languages
from nshot.export.sheet import Cell, Column, Line, Sheet
from nshot.report import labels
from nshot.report.series import curves_of, grouped
from nshot.store.published import papers
from nshot.store.results import Result


def examples_link(result: Result) -> dict[str, str] | None:
    """The parameters of the Examples page, for a result that is stored."""
    return {"result": result.result_id, "calibration": result.system.calibration} if result.result_id else None


def link_of(result: Result) -> str:
    return f"examples?{urlencode(link)}" if (link := examples_link(result)) else ""


def score_cell(result: Result, rank: int = 0, said_already: Collection[str] = ()) -> Cell:
    notes = [note for note in labels.notes(result) if note not in said_already]
    return Cell(f"{result.value:.1f}", rank, notes, link_of(result), "\n".join(labels.details(result)))


def source_cell(result: Result) -> Cell:
    if not result.is_published:
        return Cell(labels.origin(result))
    paper = papers()[str(result.system.source)]
    return Cell(paper.citation, link=paper.url, tooltip=paper.title)


def listed(results: Sequence[Result], language: str = "") -> Sheet:
    """`language` stands in for the name of the results' language."""
    numbers = [labels.metric(results[0].metric), "Low", "High", "Support sets", labels.queries(results[0]).capitalize()]
    columns = [*map(Column, ["Language", "System", "Shots"]), *(Column(name, "number") for name in numbers)]
    by_language = sorted(grouped(results, lambda result: result.language).items())
    lines = []
    for number, curve in enumerate(curve for _, own in by_language for curve in curves_of(own)):
        for result in curve:
            names = map(
                Cell,
                [language or languages.name(result.language), labels.system_and_method(result), labels.shots(result)],
            )
            ends = [Cell("" if end is None else f"{end:.1f}") for end in (result.low, result.high)]
            counts = [Cell("" if count is None else str(count)) for count in (result.seeds, result.examples)]
            lines.append(Line([*names, score_cell(result), *ends, *counts, source_cell(result)], block=number))
    return Sheet([*columns, Column("Source")], lines, ["Low and High bound the 95% interval."])
