"""The command that computes a stored result again."""

import json

from pydantic import JsonValue

from nshot.export.shell import command_line
from nshot.store.catalogue import open_catalogue
from nshot.store.results import Result


def command_of(result: Result) -> str | None:
    """Gives None for an imported result."""
    seeds, spec, settings, _ = open_catalogue().provenance(str(result.result_id))
    if spec is None:
        return None
    flags = {
        "method": spec.method,
        "task": None if "data" in settings else settings.pop("task", spec.task),
        **{name.replace("_", "-"): settings.pop(name, None) for name in ("data", "test_data", "endpoint")},
        "model": spec.model,
        "languages": spec.language,
        "shots": spec.shots,
        "seeds": ",".join(map(str, seeds)),
        "limit": result.problem.sample and spec.queries,
        "shot-unit": "total" if spec.shot_unit == "total" else None,
        "support-language": spec.support_language if spec.support_language != spec.language else None,
        "ways": spec.ways,
    }
    if spec.fixed_support:
        settings["fixed_support"] = True
    words = [word for name, value in flags.items() if value is not None for word in (f"--{name}", str(value))]
    words += [word for name, value in settings.items() for word in ("--set", f"{name}={_toml(value)}")]
    return command_line(["nshot", "run", *words, "--recompute"])


def _toml(value: JsonValue) -> str:
    """JSON's strings, numbers and booleans are TOML too."""
    if isinstance(value, str) and value.isprintable() and "'" not in value:
        return f"'{value}'"  # these quotes can stand within a shell's double ones
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
