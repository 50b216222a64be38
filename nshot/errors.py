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


def explained(error: BaseException) -> str:
    """In one line. An error that nshot did not expect is named, so that it can be reported."""
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{where}. NSHOT_RESULTS, NSHOT_DATA and NSHOT_CHECKPOINTS set where nshot writes."
    return str(error) if isinstance(error, NshotError) else f"{type(error).__name__}: {error}".splitlines()[0]


def require(condition: object, message: str) -> None:
    if not condition:
        raise NshotError(message)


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
    if first["type"] == "extra_forbidden":
        return NshotError(f"Unknown setting {first['loc'][-1]!r}. Correct or remove it.")
    return NshotError(f"{name} = {first['input']!r}: {first['msg'].removeprefix('Value error, ')}.")
