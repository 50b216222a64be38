"""Mistakes that a user can fix. Each is shown as one plain message, without a traceback."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class NshotError(Exception):
    """Says what is wrong and what to do about it, and names any options that mend it.

    The terminal words an option as a flag, and Python as a keyword. A page shows the cause alone, beside its widgets.
    """

    def __init__(self, cause: str, *options: str) -> None:
        super().__init__(cause, *options)
        self.cause, self.options = cause, options

    def __str__(self) -> str:
        return self.worded(as_keyword)

    def worded(self, name_option: Callable[[str], str]) -> str:
        if not self.options:
            return self.cause
        return f"{self.cause} Use {' and '.join(map(name_option, self.options))}."


class Skipped(NshotError):
    """One run of a grid is impossible, for example because its prompt is too long. The others go on."""


class NotDownloaded(NshotError):
    """A dataset would have to be downloaded first."""


def as_flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def as_keyword(option: str) -> str:
    if option.endswith("_column"):
        return f'columns={{"{option.removesuffix("_column")}": ...}}'
    return "overwrite=True" if option == "overwrite" else f"{option}=..."


def explained(error: BaseException) -> NshotError:
    """Any error as a plain one, without its traceback. One that nshot did not expect is named, to be reported."""
    if isinstance(error, NshotError):
        kind = Skipped if isinstance(error, Skipped) else NshotError
        return kind(error.cause, *error.options)
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
        return NshotError(f"{cause}. NSHOT_RESULTS, NSHOT_DATA and NSHOT_CHECKPOINTS set where nshot writes.")
    return NshotError(f"{type(error).__name__}: {error}".splitlines()[0])


def require(condition: object, cause: str, *options: str) -> None:
    if not condition:
        raise NshotError(cause, *options)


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
