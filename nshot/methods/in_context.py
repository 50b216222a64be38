"""In-context learning (Brown et al. 2020): labels by their likelihood, translations by greedy generation."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PositiveInt

from nshot import languages
from nshot.errors import Skipped, unknown
from nshot.methods.method import Design, Evaluation, Job, Method, parse, require
from nshot.methods.prompting import Fitted, Prompter, content_free_queries
from nshot.metrics import outcomes, translation
from nshot.metrics.scores import value_of
from nshot.models.hub import ModelRef
from nshot.models.known import facts
from nshot.spec import Frozen, digest
from nshot.tasks import Example, Task, TaskData
from nshot.tasks.example import from_english
from nshot.tasks.prompts import Prompt, declared_prompt, declared_variants, fill
from nshot.tasks.support import sample_support

if TYPE_CHECKING:
    from nshot.models.language_model import LanguageModel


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


class Options(Frozen):
    """What a run's id holds."""

    prompt: Prompt
    direction: Literal["to-english", "from-english"] | None
    dtype: str


class InContext(Method):
    version = 1
    default_model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    kinds = ("classification", "multiple-choice", "translation")
    accepts = Settings

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        super().__init__(model, data, settings)
        self.settings = parse(Settings, settings)
        self._translates = self.task.kind == "translation"
        self._reversed = self.settings.direction == "from-english"
        require(self._translates or not self._reversed, "direction applies to translation only.")
        self._fewer: dict[int, int] = {}
        """For each count of shots that is too long for some seed, the most that fit."""
        for language in self.settings.by_language:
            self.task.check_language(language)

    @classmethod
    def expand(cls, task: Task, settings: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        prompts = parse(Settings, settings).prompts
        if prompts == "all":
            variants = declared_variants(task.id)
            require(variants, f"{task.id} has one prompt only. Give your own: prompts = [{{ directive = ... }}, ...]")
            prompts = ({}, *variants)
        shared = {name: value for name, value in settings.items() if name != "prompts"}
        return [shared | _prompt_changes(changes) for changes in prompts or [{}]]

    @cached_property
    def _language_model(self) -> "LanguageModel":
        from nshot.models.language_model import LanguageModel  # finished runs are recognised without torch

        return LanguageModel(self.model, self.settings.dtype)

    def design(self, language: str, shots: int, support_language: str) -> Design:
        given = {name: value for name, value in self.settings.canonical().items() if name in Prompt.model_fields}
        given |= _prompt_changes(self.settings.by_language.get(language, {}))
        chat = given.pop("chat")
        prompt, overrides = self._changed_prompt(given)
        if chat:  # an answer follows the assistant's header directly
            require(not given.get("delimiter"), "With `chat`, nothing stands before an answer. Leave `delimiter` out.")
            prompt = prompt.model_copy(update={"chat": True, "delimiter": ""})
        if self._translates:
            source, target = ("en", language) if self._reversed else (language, "en")
            names = {"from": languages.name(source), "to": languages.name(target)}
            changes = {"directive": fill(prompt.directive, names), "template": fill(prompt.template, names)}
            if target in languages.WITHOUT_SPACES and "delimiter" not in given:
                changes["delimiter"] = ""
            prompt = prompt.model_copy(update=changes)
        variant = {
            "from English": self._reversed,
            "chat": chat,
            f"prompt {digest(overrides)[:6]}": overrides,
            self.settings.dtype: self.settings.dtype != "float32",
        }
        direction = self.settings.direction if self._translates else None
        return Design(
            options=Options(prompt=prompt, direction=direction, dtype=self.settings.dtype),
            setting="in-context",
            scoring_mode="generation" if self._translates else "likelihood",
            variant=tuple(part for part, applies in variant.items() if applies),
        )

    def holds(self, job: Job) -> bool:
        prompter, support, queries = self._posed(job)
        return prompter.holds(support, queries)

    def prepare(self, jobs: Sequence[Job]) -> None:
        self._fewer = {}
        for job in jobs:
            if job.support and not self.holds(job):
                self._fewer[job.spec.shots] = min(
                    self._most_shots(job), self._fewer.get(job.spec.shots, job.spec.shots)
                )

    def evaluate(self, job: Job) -> Evaluation:
        # All the seeds are skipped together, or the mean would be over the draws with short demonstrations.
        if (most := self._fewer.get(job.spec.shots)) is not None:
            window = self._language_model.window
            raise Skipped(f"The support set does not fit the {window:,}-token window. The most shots that fit: {most}.")
        prompter, support, queries = self._posed(job)
        if self._translates:
            prompts = prompter.fit(support, queries)
            evaluation = self._translate(prompter, prompts, queries, job.spec.language if self._reversed else "en")
        else:
            blanks = content_free_queries(queries[0]) if self.task.kind == "classification" else []
            prompts = prompter.fit(support, [*queries, *blanks])
            evaluation = self._classify(prompter, prompts, queries)

        for outcome, prompt in zip(evaluation.outcomes, prompts, strict=False):
            if prompt.demonstrations < len(support):
                outcome.demonstrations = prompt.demonstrations
        if self.task.id in facts(self.model.name).trained_on:
            evaluation.notes.append("The model was instruction-tuned on this task, so even zero shots are supervised.")
        if prompter.model.erases(prompter.prompt.separator):
            evaluation.notes.append("The tokenizer reads the separator as a space: set another, such as ' ### '.")
        return evaluation

    def _changed_prompt(self, given: dict[str, Any]) -> tuple[Prompt, dict[str, Any]]:
        """Also gives the values that differ from the task's own."""
        declared = Prompt(**declared_prompt(self.task.id))
        label_words = declared.label_words | given.get("label_words", {})
        prompt = declared.model_copy(update=given | {"label_words": label_words})
        require("{text}" in prompt.template, "The template has no {text}, so the model would never see a query.")
        for label in label_words.keys() - self.data.labels:
            raise unknown("label", label, self.data.labels, " in label_words")
        words = [prompt.word(label).strip() for label in self.data.labels]
        require(all(words) and len(set(words)) == len(words), "Give every label a word of its own in label_words.")
        return prompt, {name: value for name, value in prompt if value != getattr(declared, name)}

    def _posed(self, job: Job) -> tuple[Prompter, list[Example], list[Example]]:
        assert isinstance(job.spec.options, Options)
        model, prompt = self._language_model, job.spec.options.prompt
        queries = self._directed(job.queries, self.data.queries(job.spec.language))
        if self._translates:  # a script that the tokenizer spells out in bytes needs several times the tokens
            longest = max(map(len, model.encode([prompt.answer(query, ()) for query in queries])))
            prompt = prompt.model_copy(update={"max_tokens": max(prompt.max_tokens or 0, longest * 5 // 4)})
        return Prompter(model, prompt, job.labels), self._directed(job.support), queries

    def _classify(self, prompter: Prompter, prompts: list[Fitted], queries: list[Example]) -> Evaluation:
        """The content-free prompts follow the queries' own."""
        rows = prompter.classify(prompts).tolist()
        joins = sum(any(request.split_apart for request in prompt.requests) for prompt in prompts[: len(queries)])
        return Evaluation(
            outcomes=[outcomes.label(q.label, prompter.labels, row) for q, row in zip(queries, rows, strict=False)],
            content_free=rows[len(queries) :] or None,
            environment=prompter.model.describe(),
            notes=[f"In {joins} queries a token spanned prompt and label, so they were encoded apart."] * (joins > 0),
        )

    def _translate(self, prompter: Prompter, prompts: list[Fitted], queries: list[Example], target: str) -> Evaluation:
        metrics = self.task.metrics

        def scored(answers: Sequence[str]) -> list[outcomes.Outcome]:
            return [
                translation.outcome(query.text, query.answers, answer, target, metrics, prompt.text)
                for query, answer, prompt in zip(queries, answers, prompts, strict=True)
            ]

        copies = scored([query.text for query in queries])
        signatures = {metric: translation.signature(metric, target) for metric in metrics if metric != "accuracy"}
        return Evaluation(
            outcomes=scored(prompter.complete(prompts)),
            floors={metric: value_of(metric, copies) for metric in metrics},
            environment=prompter.model.describe() | signatures,
        )

    def _directed(self, examples: list[Example], dictionary: Sequence[Example] = ()) -> list[Example]:
        return from_english(examples, dictionary) if self._reversed else examples

    def _most_shots(self, job: Job) -> int:
        classes = job.labels if job.spec.shot_unit == "per-class" else ()

        def overflows(shots: int) -> bool:  # support sets are nested, so the smaller ones can be drawn from this one
            return not self.holds(replace(job, support=sample_support(job.support, shots, job.spec.seed, classes)))

        return bisect_left(range(1, job.spec.shots), True, key=overflows)


def _prompt_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - Prompt.model_fields.keys():
        raise unknown("part of a prompt", name, Prompt.model_fields)
    return parse(Settings, changes).model_dump(exclude_unset=True)
