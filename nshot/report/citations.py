"""The sources of published scores, as BibTeX."""

from collections.abc import Iterable

from nshot.export.latex import escape_latex
from nshot.store.published import papers
from nshot.store.results import Result


def bibtex(results: Iterable[Result]) -> str:
    entries = []
    for source in dict.fromkeys(result.system.source for result in results if result.is_published):
        paper = papers()[str(source)]
        fields = {
            "author": _authors(paper.authors),
            "title": f"{{{escape_latex(paper.title)}}}",
            "year": paper.year,
            "url": paper.url,
        }
        body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        entries.append(f"@misc{{{paper.source},\n{body}}}\n")
    return "\n".join(entries)


def _authors(listed: str) -> str:
    """Braces keep the name of a group from being read as a first and a last name."""
    names = [f"{{{name}}}" if " " in name else name for name in listed.removesuffix(" et al.").split(", ")]
    return " and ".join([*names, "others"] if listed.endswith(" et al.") else names)
