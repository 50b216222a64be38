"""Fitting puts the support set into a prompt. Labels are then scored by their likelihood, and texts are generated."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from nshot.errors import require
from nshot.example import Example
from nshot.methods.in_context.prompting import LocalPrompter, Prompter, Rendered
from nshot.methods.in_context.server_prompting import ServerPrompter
from nshot.methods.in_context.settings import Options
from nshot.methods.learner import Learner, Learnt, Predictor, Setup, Unlabelled
from nshot.metrics.predictions import LabelScores, Texts
from nshot.models.server.model import ServerModel
from nshot.tasks.prompts import Prompt

if TYPE_CHECKING:
    from nshot.models.language_model import LanguageModel

CONTENT_FREE = ("N/A", "", "[MASK]")
"""Zhao et al.'s inputs for measuring a prompt's bias."""


@dataclass
class Prompted(Predictor):
    setup: Setup[Options]
    prompter: Prompter
    support: Sequence[Example]

    def predict(self, inputs: Sequence[Example]) -> LabelScores | Texts:
        return predict_together([self], inputs)[0]

    def prompts(self, inputs: Sequence[Example]) -> list[Rendered]:
        """A prompt for each input, followed by any that measure the bias."""
        options, blanks = self.setup.options, []
        if options.retrieval == "similar":  # each prompt has its own bias, so there is none to measure
            shown = zip(options.shown(self.support, inputs), inputs, strict=True)
            return [self._with_the_last_that_fit(own, query) for own, query in shown]
        if self.setup.measures_bias and self.prompter.scores_labels:
            blanks = [replace(inputs[0], text=text, pair=text if inputs[0].pair else "") for text in CONTENT_FREE]
        return self.prompter.prompts(self.support[: options.demonstrations], [*inputs, *blanks])

    def _with_the_last_that_fit(self, shown: Sequence[Example], query: Example) -> Rendered:
        """A prompter drops demonstrations from the end, where the most similar ones stand."""
        [prompt] = self.prompter.prompts(shown, [query])
        return prompt if prompt.demonstrations == len(shown) else self._with_the_last_that_fit(shown[1:], query)

    def learnt(self) -> Learnt:
        require(
            isinstance(self.prompter, LocalPrompter), "A server's address is never stored, so this cannot be saved."
        )
        details = {"support": list(map(asdict, self.support)), "max_tokens": self.prompter.prompt.max_tokens}
        return Learnt(tuple(self.prompter.labels), {}, details)


def predict_together(predictors: Sequence[Prompted], inputs: Sequence[Example]) -> list[LabelScores | Texts]:
    """The predictions of one learner's predictors, in one pass, so that their prompts share what they can."""
    prompter, setup = predictors[0].prompter, predictors[0].setup
    by_predictor = [predictor.prompts(inputs) for predictor in predictors]
    everything = [prompt for prompts in by_predictor for prompt in prompts]
    found: list[LabelScores | Texts] = []
    if prompter.labels:
        for scores in prompter.classify(everything).reshape(len(predictors), -1, len(prompter.labels)):
            blanks = scores[len(inputs) :]
            found.append(LabelScores(tuple(prompter.labels), scores[: len(inputs)], blanks if len(blanks) else None))
    else:
        answers = iter(prompter.complete(everything))
        language = setup.language if setup.options.direction == "from-english" else "en"
        for prompts in by_predictor:
            found.append(Texts([next(answers) for _ in prompts], [prompt.text for prompt in prompts], language))

    for predictions, predictor, prompts in zip(found, predictors, by_predictor, strict=True):
        counts = enumerate(prompt.demonstrations for prompt in prompts[: len(inputs)])
        wanted = len(predictor.support[: setup.options.demonstrations])
        predictions.shortened = {position: count for position, count in counts if count < wanted}
        predictions.environment, predictions.notes = prompter.describe(), prompter.notes(prompts[: len(inputs)])
    return found


class PromptLearner(Learner[Options]):
    def __init__(self, setup: Setup[Options], server: ServerModel | None = None) -> None:
        super().__init__(setup)
        self._server = server

    def fit(self, support: Sequence[Example], labels: Sequence[str], unlabelled: Unlabelled, seed: int) -> Prompted:
        return Prompted(self.setup, self._prompter(self._prompt, labels), support)

    def restore(self, learnt: Learnt) -> Prompted:
        prompt = self.setup.options.prompt.model_copy(update={"max_tokens": learnt.details["max_tokens"]})
        support = [Example(**fields) for fields in learnt.details["support"]]
        return Prompted(self.setup, self._prompter(prompt, learnt.labels), support)

    def window(self) -> int | None:
        return None if self._server else self._model().window

    def has_room(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> bool:
        shown = support[: self.setup.options.demonstrations]
        return bool(self._server) or LocalPrompter(self._model(), self._prompt, labels).has_room(shown, inputs)

    def requests(self, support: Sequence[Example], labels: Sequence[str], inputs: Sequence[Example]) -> set[str] | None:
        if not self._server:
            return None
        prompts = self.fit(support, labels, {}, seed=0).prompts(inputs)
        return self._server.endpoint.unanswered([request for prompt in prompts for request in prompt.requests])

    @cached_property
    def _prompt(self) -> Prompt:
        """A script that the tokenizer spells out in bytes needs several times the tokens, so answers get room."""
        prompt = self.setup.options.prompt
        if not (answers := [prompt.delimiter + answer for answer in self.setup.translations]):
            return prompt
        longest = max(map(len, map(str.encode, answers) if self._server else self._model().encode(answers)))
        return prompt.model_copy(update={"max_tokens": max(prompt.max_tokens or 0, longest * 5 // 4)})

    def _prompter(self, prompt: Prompt, labels: Sequence[str]) -> Prompter:
        if self._server:
            return ServerPrompter(self._server, prompt, labels)
        return LocalPrompter(self._model(), prompt, labels)

    def _model(self) -> "LanguageModel":
        return self.setup.shared.language_model(self.setup.model, self.setup.options.dtype or "float32")
