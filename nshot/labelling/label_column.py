"""The categories that a user lists can show that a file has no labels yet, or which of its columns holds them."""

from collections.abc import Callable, Collection, Set

from nshot.errors import NshotError
from nshot.formats.columns import Finder
from nshot.formats.header import known_names
from nshot.formats.labels import spelling_key
from nshot.formats.options import NONE, FileOptions
from nshot.formats.reading import Reading
from nshot.formats.table import Ambiguous


def settled(
    read: Callable[[FileOptions], Reading | NshotError], name: str, options: FileOptions, categories: Collection[str]
) -> tuple[FileOptions, str]:
    """Gives the options to read the file with, and a remark if a column that looked like labels was set aside."""
    if options.label is not None:
        return options, ""
    found, unlabelled = read(options), options.model_copy(update={"label": NONE})
    if not isinstance(found, Reading | Ambiguous):  # lines of prose may have been split at their commas
        is_prose = name.lower().endswith(".txt") and isinstance(read(unlabelled), Reading)
        return unlabelled if is_prose else options, ""
    if len(categories) < 2 or not (found.table and found.layout):
        return options, ""
    listed, columns = set(map(spelling_key, categories)), Finder(found.table, found.layout).columns
    with_listed = [column for column in columns if _agree(listed, set(map(spelling_key, set(column.cells))))]

    if isinstance(found, Ambiguous):
        if found.options != ("label_column",) or len(with_listed) > 1:
            return options, ""
        if with_listed:
            return options.model_copy(update={"label": str(with_listed[0].number + 1)}), ""
        return unlabelled, "No column holds your categories, so no row counts as labelled."

    if found.kind != "classification" or "label" not in found.layout.roles or found.layout.header is None:
        return options, ""
    guessed = columns[found.layout.roles["label"]]
    is_named_so = guessed.key in (*known_names()["label"], *known_names()["doubtful_label"])
    if is_named_so or guessed.is_sparse or guessed in with_listed:
        return options, ""
    header = found.layout.names[guessed.number]
    return unlabelled, (
        f"The column {header!r} does not hold your categories, so it is not taken for the labels. If it does hold "
        "labels, choose it as the label column."
    )


def _agree(categories: Set[str], values: Set[str]) -> bool:
    """One shared name, such as `app` among channels and topics, may be chance."""
    shared = len(categories & values)
    return 2 * shared >= len(categories) or 2 * shared > len(values)
