"""Scores labels by their likelihood, and translations by greedy generation."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nshot import paths
from nshot.errors import Skipped, require
from nshot.methods.in_context.prompting import Prompter, content_free_queries
from nshot.methods.in_context.server_prompting import ServerPrompter, modes_for
from nshot.methods.in_context.settings import Options, Settings, prompt_changes, prompt_for
from nshot.methods.method import Design, Evaluation, Job, Method, tokens_in
from nshot.metrics import outcomes, translation
from nshot.metrics.scores import value_of
from nshot.models.hub import ModelRef
from nshot.models.known import facts
from nshot.models.server.endpoint import Endpoint, checked_address
from nshot.models.server.model import Mode, ServerModel
from nshot.models.server.replies import Replies
from nshot.spec import digest, parse
from nshot.tasks import Example, Task, TaskData
from nshot.tasks.example import from_english
from nshot.tasks.prompts import Prompt, declared_variants
from nshot.tasks.support import sample_support

if TYPE_CHECKING:
    from nshot.models.language_model import LanguageModel


class InContext(Method):
    version = 1
    default_model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    kinds = ("classification", "multiple-choice", "translation")
    accepts = Settings
    shots_for_own_data = (0, 1, 4)

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        super().__init__(model, data, settings)
        self.settings = parse(Settings, settings)
        self._translates = self.task.kind == "translation"
        self._reversed = self.settings.direction == "from-english"
        require(self._translates or not self._reversed, "direction applies to translation only.")
        require(self.settings.endpoint or not self.settings.scoring, "scoring applies to an endpoint only.")
        self._fewer: dict[int, int] = {}
        """For each count of shots that is too long for some seed, the most that fit."""
        for language in self.settings.by_language:
            self.task.check_language(language)

    @classmethod
    def find_model(cls, name: str | None, settings: Mapping[str, Any]) -> ModelRef:
        """Two servers may give one name to different weights, so a hash of the address stands for the revision."""
        if not (url := parse(Settings, settings).endpoint):
            return super().find_model(name, settings)
        require(name, "An endpoint needs --model: the name that the server knows it by.")
        return ModelRef(str(name), digest(checked_address(url)))

    @classmethod
    def expand(cls, task: Task, settings: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        prompts = parse(Settings, settings).prompts
        if prompts == "all":
            variants = declared_variants(task.id)
            require(variants, f"{task.id} has one prompt only. Give your own: prompts = [{{ directive = ... }}, ...]")
            prompts = ({}, *variants)
        shared = {name: value for name, value in settings.items() if name != "prompts"}
        return [shared | prompt_changes(changes) for changes in prompts or [{}]]

    def design(self, language: str, shots: int, support_language: str) -> Design:
        prompt, overrides = prompt_for(self.settings, self.data, language)
        direction, dtype = self.settings.direction if self._translates else None, self.settings.dtype
        usual = mode = "generation" if self._translates else "likelihood"
        options = Options(prompt=prompt, direction=direction, dtype=dtype)
        if self._endpoint:
            server = ServerModel.probed(self._endpoint, self._modes(prompt), bool(prompt.chat))
            mode, api = server.mode, "chat" if server.chat else "completions"
            options = options.model_copy(update={"dtype": None, "scoring": mode, "api": api})
        variant = {
            "from English": self._reversed,
            "chat": prompt.chat,
            f"prompt {digest(overrides)[:6]}": overrides,
            dtype: dtype != "float32",
        }
        return Design(
            options=options,
            setting="in-context",
            scoring_mode=mode,
            variant=tuple(part for part, applies in variant.items() if applies),
            notes=(f"The server's answers were scored by {mode}, and not by {usual}.",) * (mode != usual),
        )

    def holds(self, job: Job) -> bool:
        prompter, support, queries = self._posed(job)
        require(isinstance(prompter, Prompter), "A server does not tell its window. Give numbers of shots, not max.")
        return bool(prompter.holds(support, queries))

    def requests(self, jobs: Sequence[Job]) -> int:
        if not self._endpoint:
            return 0
        prompts = [prompt for job in jobs for prompt in self._prompts(job)[1]]
        return self._endpoint.unanswered([request for prompt in prompts for request in prompt.requests])

    def tokens(self, jobs: Sequence[Job]) -> float:
        """Each query also pays for its template, its labels or its answer."""
        around = 8 + 2 * len(self.data.labels)
        read = (tokens_in([*job.support, *job.queries], around) for job in jobs)
        return 0 if self._endpoint else sum(read)

    def prepare(self, jobs: Sequence[Job]) -> None:
        self._fewer = {}
        for job in jobs:
            if job.support and not self._endpoint and not self.holds(job):
                shots = job.spec.shots
                self._fewer[shots] = min(self._most_shots(job), self._fewer.get(shots, shots))

    def evaluate(self, job: Job) -> Evaluation:
        # All the seeds are skipped together, or the mean would be over the draws with short demonstrations.
        if (most := self._fewer.get(job.spec.shots)) is not None:
            window = self._language_model.window
            raise Skipped(f"The support set does not fit the {window:,}-token window. The most shots that fit: {most}.")
        prompter, prompts, queries = self._prompts(job)
        if self._translates:
            evaluation = self._translate(prompter, prompts, queries, job.spec.language if self._reversed else "en")
        else:
            evaluation = self._classify(prompter, prompts, queries)
        for outcome, prompt in zip(evaluation.outcomes, prompts, strict=False):
            if prompt.demonstrations < len(job.support):
                outcome.demonstrations = prompt.demonstrations
        if self.task.id in facts(self.model.name).trained_on:
            evaluation.notes.append("The model was instruction-tuned on this task, so even zero shots are supervised.")
        evaluation.notes += prompter.notes(prompts[: len(queries)])
        return evaluation

    @cached_property
    def _language_model(self) -> "LanguageModel":
        from nshot.models.language_model import LanguageModel  # finished runs are recognised without torch

        return LanguageModel(self.model, self.settings.dtype)

    @cached_property
    def _endpoint(self) -> Endpoint | None:
        settings, replies = self.settings, Replies(paths.checkpoints() / "replies.sqlite")
        if not settings.endpoint:
            return None
        return Endpoint(settings.endpoint, self.model.name, replies, settings.concurrency, settings.timeout)

    def _modes(self, prompt: Prompt) -> list[Mode]:
        modes = modes_for([] if self._translates else [prompt.word(label) for label in self.data.labels])
        modes = [mode for mode in modes if mode != "top-k" or self.task.kind == "classification"]
        asked = self.settings.scoring
        require(asked in (None, *modes), f"These answers cannot be told apart by {asked}. Use {' or '.join(modes)}.")
        return [asked] if asked else modes

    def _posed(self, job: Job) -> tuple[Any, list[Example], list[Example]]:
        """A Prompter or a ServerPrompter, the support set and the queries."""
        options = job.spec.options
        assert isinstance(options, Options)
        prompt, support = options.prompt, self._directed(job.support)
        queries = self._directed(job.queries, self.data.queries(job.spec.language))
        if self._translates:  # a script that the tokenizer spells out in bytes needs several times the tokens
            answers = [prompt.answer(query, ()) for query in queries]
            longest = max(
                map(len, map(str.encode, answers) if self._endpoint else self._language_model.encode(answers))
            )
            prompt = prompt.model_copy(update={"max_tokens": max(prompt.max_tokens or 0, longest * 5 // 4)})
        if self._endpoint and options.scoring:
            server = ServerModel(self._endpoint, options.scoring, options.api == "chat")
            return ServerPrompter(server, prompt, job.labels), support, queries
        return Prompter(self._language_model, prompt, job.labels), support, queries

    def _prompts(self, job: Job) -> tuple[Any, list[Any], list[Example]]:
        """The content-free prompts follow the queries' own."""
        prompter, support, queries = self._posed(job)
        calibrates = self.task.kind == "classification" and job.design.scoring_mode != "generation"
        blanks = content_free_queries(queries[0]) if calibrates and job.fold is None else []
        return prompter, prompter.fit(support, [*queries, *blanks]), queries

    def _classify(self, prompter: Any, prompts: list[Any], queries: list[Example]) -> Evaluation:
        own, blank = np.split(prompter.classify(prompts), [len(queries)])
        found = outcomes.labelled([query.label for query in queries], prompter.labels, own)
        complete = len(blank) and found[0].log_probabilities and not np.isnan(blank).any()
        return Evaluation(
            outcomes=found, content_free=blank.tolist() if complete else None, environment=prompter.describe()
        )

    def _translate(self, prompter: Any, prompts: list[Any], queries: list[Example], target: str) -> Evaluation:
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
            environment=prompter.describe() | signatures,
        )

    def _directed(self, examples: list[Example], dictionary: Sequence[Example] = ()) -> list[Example]:
        return from_english(examples, dictionary) if self._reversed else examples

    def _most_shots(self, job: Job) -> int:
        classes = job.labels if job.spec.shot_unit == "per-class" else ()

        def overflows(shots: int) -> bool:  # support sets are nested, so the smaller ones can be drawn from this one
            smaller = sample_support(job.support, shots, job.spec.seed, classes, at_most=True)
            return not self.holds(replace(job, support=smaller))

        return bisect_left(range(1, job.spec.shots), True, key=overflows)
