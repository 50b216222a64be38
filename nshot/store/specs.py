"""A stored spec, read back as typed values."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from nshot import languages
from nshot.example import Kind
from nshot.methods import METHODS
from nshot.methods.method import Choice, Circumstances, Method, Scope
from nshot.spec import Frozen, RunSpec, digest
from nshot.store.results import FIXED_SUPPORT
from nshot.tasks import all_tasks


class SpecKey(NamedTuple):
    """The parts of a stored run that say which system it is. Many runs share one."""

    method: str
    options: str
    """The method's options, as JSON."""
    settings: str
    """What the user set, as JSON."""
    task: str
    kind: Kind
    language: str
    support_language: str | None
    ways: int | None
    fixed_support: bool


def choices_of(
    method: Method, options: Frozen, circumstances: Circumstances, ways: int | None, fixed_support: bool
) -> tuple[Choice, ...]:
    """The method's own choices, and then the grid's."""
    choices = method.choices(options, circumstances)
    if (support := circumstances.support_language) and support != circumstances.language:
        choices.append(Choice("support_language", support, f"{languages.name(support)} support"))
    if ways:
        choices.append(Choice("ways", str(ways), f"{ways}-way"))
    if fixed_support:
        choices.append(FIXED_SUPPORT)
    return tuple(choices)


def interpret(key: SpecKey) -> tuple[tuple[Choice, ...], Scope]:
    """Options that this nshot cannot read, such as those of a method that is not registered, are one opaque choice."""
    if (options := options_of(key.method, key.options)) is None:
        name = digest([key.options, key.support_language not in (None, key.language)])
        return (Choice("options", name, f"options {name[:6]}"),), Scope()
    given: Mapping[str, Any] = json.loads(key.settings)
    circumstances = Circumstances(all_tasks().get(key.task), key.kind, key.language, key.support_language, given)
    method = METHODS[key.method]
    return choices_of(method, options, circumstances, key.ways, key.fixed_support), method.scope(options)


def options_of(method: str, options: str) -> Frozen | None:
    try:
        return METHODS[method].options_type.model_validate_json(options)
    except (KeyError, ValidationError):
        return None


def spec_of(stored: str) -> RunSpec | None:
    """Gives None for an imported score. Options that this nshot cannot read are left out."""
    values = json.loads(stored)
    if "imported" in values:
        return None
    options = options_of(values["method"], json.dumps(values["options"])) or Frozen()
    return RunSpec.model_validate(values | {"options": options}, extra="ignore")
