"""The settings of an in-context run, and the prompt that they give."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from nshot import languages
from nshot.errors import require, unknown
from nshot.models.server.model import Mode
from nshot.spec import Frozen, parse
from nshot.tasks import TaskData
from nshot.tasks.prompts import Prompt, declared_prompt, fill


class Settings(Frozen):
    """What a user may set."""

    direction: Literal["to-english", "from-english"] = "to-english"
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    # These override the task's prompt.
    directive: str | None = None
    template: str | None = None
    delimiter: str | None = None
    separator: str | None = Field(None, min_length=1)
    label_words: dict[str, str] | None = None
    max_tokens: PositiveInt | None = None
    chat: bool = False
    by_language: dict[str, dict[str, Any]] = {}
    """Further overrides of the prompt, by the queries' language."""
    prompts: Literal["all"] | tuple[dict[str, Any], ...] | None = None
    """Several prompts, each with runs of its own: the task's declared wordings, or a list of overrides."""
    # These are for a model behind a server.
    endpoint: str | None = None
    scoring: Mode | None = None
    concurrency: int = Field(4, ge=1, le=256)
    timeout: PositiveFloat = 120


class Options(Frozen):
    """What a run's id holds."""

    prompt: Prompt
    direction: Literal["to-english", "from-english"] | None
    dtype: str | None
    scoring: Mode | None = None
    api: Literal["completions", "chat"] | None = None


def prompt_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - Prompt.model_fields.keys():
        raise unknown("part of a prompt", name, Prompt.model_fields)
    return parse(Settings, changes).model_dump(exclude_unset=True)


def prompt_for(settings: Settings, data: TaskData, language: str) -> tuple[Prompt, dict[str, Any]]:
    """Also gives the values that differ from the task's own."""
    given = {name: value for name, value in settings.canonical().items() if name in Prompt.model_fields}
    given |= prompt_changes(settings.by_language.get(language, {}))
    chat, declared = given.pop("chat"), declared_prompt(data.task)
    label_words = declared.label_words | given.get("label_words", {})
    prompt = declared.model_copy(update=given | {"label_words": label_words})
    require("{text}" in prompt.template, "The template has no {text}, so the model would never see a query.")
    for label in label_words.keys() - data.labels:
        raise unknown("label", label, data.labels, " in label_words")
    words = [prompt.word(label).strip() for label in data.labels]
    require(all(words) and len(set(words)) == len(words), "Give every label a word of its own in label_words.")
    overrides = {name: value for name, value in prompt if value != getattr(declared, name)}

    changes: dict[str, Any] = {}
    if chat:  # an answer follows the assistant's header directly
        require(not given.get("delimiter"), "With `chat`, nothing stands before an answer. Leave `delimiter` out.")
        changes |= {"chat": True, "delimiter": ""}
    if data.task.kind == "translation":
        source, target = ("en", language) if settings.direction == "from-english" else (language, "en")
        names = {"from": languages.name(source), "to": languages.name(target)}
        changes |= {"directive": fill(prompt.directive, names), "template": fill(prompt.template, names)}
        if target in languages.WITHOUT_SPACES and "delimiter" not in given:
            changes["delimiter"] = ""
    return prompt.model_copy(update=changes), overrides
