"""Mistakes that a user can fix. Each is shown as one plain message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class NshotError(Exception):
    """Says what is wrong and what to do about it."""


class Skipped(NshotError):
    """One run of a grid is impossible, for example because its prompt is too long. The others go on."""


class NotAtHand(NshotError):
    """A dataset would have to be downloaded first."""


def unknown(what: str, value: object, known: Iterable[str], where: str = "") -> NshotError:
    choices = sorted(known)
    lowered = {choice.lower(): choice for choice in choices}
    close = get_close_matches(str(value).lower(), lowered, n=1)
    guess = f" Did you mean {lowered[close[0]]!r}?" if close else ""
    return NshotError(f"Unknown {what} {value!r}{where}.{guess} Choose from: {', '.join(choices)}.")


def invalid(error: ValidationError) -> NshotError:
    """The first of pydantic's complaints, in plain words."""
    first = error.errors()[0]
    name = first["loc"][0]
    if first["type"] == "missing":
        return NshotError(f"The setting {name!r} is missing. Add it.")
    return NshotError(f"{name} = {first['input']!r}: {first['msg'].removeprefix('Value error, ')}.")
