"""Filters on results, as the command line and Python give them."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, get_args

from nshot.errors import unknown
from nshot.methods import METHODS
from nshot.store import tables
from nshot.store.results import Origin, Result
from nshot.tasks import all_tasks


def matches(column: Callable[[str], Sequence[Any]], filters: Mapping[str, Any]) -> list[bool]:
    """Whether each row passes all the filters. `column` gives the rows' values by a filter's name.

    A filter is a value or a list, and None or an empty list allows everything. A value that nobody knows is an error.
    """
    declared = {
        "task": set(all_tasks()),
        "language": {language for task in all_tasks().values() for language in task.languages},
        "method": set(METHODS),
        "origin": set(get_args(Origin)),
    }
    kept = [True] * len(column("task"))
    for name, given in filters.items():
        wanted = [given] if isinstance(given, str | Integral) else list(() if given is None else given)
        if not wanted:
            continue
        values = column(name)
        known = declared.get(name, set()) | set(values)
        for value in wanted:
            if value not in known and name != "shots":
                raise unknown(name, value, known)
        kept = [passes and value in wanted for passes, value in zip(kept, values, strict=True)]
    return kept


def select(results: Sequence[Result], filters: Mapping[str, Any]) -> list[Result]:
    kept = matches(lambda name: tables.column(name, results), filters)
    return [result for result, passes in zip(results, kept, strict=True) if passes]
