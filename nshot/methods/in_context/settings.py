"""The settings of an in-context run, and the prompt that they give."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from nshot import languages
from nshot.errors import require, unknown
from nshot.example import Example
from nshot.methods.in_context.retrieval import most_similar
from nshot.methods.method import Circumstances
from nshot.models.server.endpoint import Endpoint
from nshot.models.server.model import Mode
from nshot.models.server.replies import Replies
from nshot.models.settings import Dtype
from nshot.spec import Frozen, parse
from nshot.tasks import TaskData
from nshot.tasks.prompts import Prompt, declared_prompt, fill


class Settings(Frozen):
    direction: Literal["to-english", "from-english"] = "to-english"
    dtype: Dtype = "float32"
    demonstrations: PositiveInt | None = None
    """A prompt shows only this many of the support set."""
    retrieval: Literal["similar", "random"] | None = None
    """How those are chosen. Left out, each query gets the most similar ones."""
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

    def server(self, model: str, replies: Replies) -> Endpoint:
        return Endpoint(str(self.endpoint), model, replies, self.concurrency, self.timeout)


class Options(Frozen):
    prompt: Prompt
    direction: Literal["to-english", "from-english"] | None = None
    dtype: Dtype | None = None
    scoring: Mode | None = None
    api: Literal["completions", "chat"] | None = None
    nested_labels: Literal[True] | None = None
    """One label's words start another's, so the longer one's likelihood is taken from the shorter one's."""
    thinking: Literal["off", "on"] | None = None
    """The model is told not to think before it answers."""
    demonstrations: int | None = None
    retrieval: Literal["similar", "random"] | None = None

    def shown(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Sequence[Example]]:
        """The demonstrations of each query. A support set is in a random order already."""
        if self.retrieval == "similar" and self.demonstrations and support:
            return list(most_similar(support, queries, self.demonstrations))
        return [support[: self.demonstrations]] * len(queries)


def prompt_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - Prompt.model_fields.keys():
        raise unknown("part of a prompt", name, Prompt.model_fields)
    return parse(Settings, changes).model_dump(exclude_unset=True)


def prompt_for(settings: Settings, data: TaskData, language: str) -> Prompt:
    """The task's prompt, with the user's changes and the languages' names filled in."""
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

    changes: dict[str, Any] = {}
    if chat:  # an answer follows the assistant's header directly
        require(not given.get("delimiter"), "With `chat`, nothing stands before an answer. Leave `delimiter` out.")
        changes |= {"chat": True, "delimiter": ""}
    if data.task.kind == "translation":
        names = _language_names(settings.direction, language)
        changes |= {"directive": fill(prompt.directive, names), "template": fill(prompt.template, names)}
        if _answers_have_no_spaces(settings.direction, language) and "delimiter" not in given:
            changes["delimiter"] = ""
    return prompt.model_copy(update=changes)


def changed_parts(options: Options, circumstances: Circumstances) -> dict[str, Any]:
    """The parts of the prompt that differ from the task's own, in a form that is the same in every language."""
    parts = options.prompt.model_dump(exclude={"chat"})
    names = _language_names(options.direction, circumstances.language) if options.direction else {}
    if circumstances.task:
        declared = declared_prompt(circumstances.task).model_dump()
        declared |= {part: fill(declared[part], names) for part in ("directive", "template")}
        if options.prompt.chat or _answers_have_no_spaces(options.direction, circumstances.language):
            declared["delimiter"] = ""
        changed = {part: value for part, value in parts.items() if value != declared[part]}
    else:  # the prompt of a user's task is not stored, so the settings have to tell
        given = circumstances.given
        several = given["prompts"] if isinstance(given.get("prompts"), list) else []
        named = set(given).union(given.get("by_language", {}).get(circumstances.language, {}), *several)
        changed = {part: value for part, value in parts.items() if part in named}
    for part in changed.keys() & {"directive", "template"}:
        for placeholder, name in names.items():
            changed[part] = changed[part].replace(name, f"{{{placeholder}}}")
    return changed


def _language_names(direction: str | None, language: str) -> dict[str, str]:
    source, target = ("en", language) if direction == "from-english" else (language, "en")
    return {"from": languages.name(source), "to": languages.name(target)}


def _answers_have_no_spaces(direction: str | None, language: str) -> bool:
    return direction == "from-english" and language in languages.WITHOUT_SPACES
