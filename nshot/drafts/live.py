"""Answers a draft: by its prompt as the shots grow, and by the methods that learn from its demonstrations."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nshot.drafts.draft import Draft
from nshot.errors import NshotError, require
from nshot.labelling.corpus import Corpus
from nshot.labelling.learners import learner_for
from nshot.methods.in_context.learner import Prompted, PromptLearner, predict_together
from nshot.methods.in_context.method import IN_CONTEXT
from nshot.methods.in_context.prompting import LocalPrompter
from nshot.methods.in_context.settings import Options
from nshot.methods.learner import Setup, label_scores
from nshot.methods.method import Method
from nshot.metrics import calibration
from nshot.metrics.predictions import LabelScores, Texts
from nshot.models.hub import ModelRef
from nshot.models.server.model import ServerModel
from nshot.models.shared import Shared
from nshot.tasks.own.data import UNSTATED

if TYPE_CHECKING:
    from nshot.models.language_model import LanguageModel

EVERY_COUNT_UP_TO = 8
"""With more demonstrations than this, only powers of two and the whole set are tried."""


@dataclass(frozen=True)
class Answer:
    text: str
    probabilities: dict[str, float]
    """It is empty for generation. A label that a server's top tokens lack is left out."""
    is_cut: bool = False
    """It has as many tokens as an answer may."""

    @classmethod
    def of(cls, predictions: LabelScores | Texts) -> "Answer":
        """The answer to the one query, calibrated if the prompt's bias was measured."""
        if isinstance(predictions, Texts):
            return cls(predictions.texts[0], {})
        [scores] = predictions.log_probabilities
        if predictions.content_free is not None:
            scores = calibration.contextual(scores, predictions.content_free)
        known = {
            label: float(np.exp(x)) for label, x in zip(predictions.labels, scores, strict=True) if not np.isnan(x)
        }
        return cls(max(known, key=known.__getitem__, default=""), known)


class Limit(NamedTuple):
    prompt: int
    """Tokens in the longest prompt, with its answer."""
    request: int
    """Tokens to compute in all: each number of shots reads the query and every label again."""


def by_shots(draft: Draft, model: ModelRef, shared: Shared, limit: Limit | None = None) -> dict[int, Answer]:
    """The model keeps the directive and the demonstrations, so that the next query does not pay for them."""
    support, prompt, loaded = draft.support, draft.prompt, shared.language_model(model)
    [whole] = LocalPrompter(loaded, prompt, draft.labels).whole(support, [draft.query])
    tokens, most_tokens = loaded.window + whole.overflow, min(loaded.window, limit.prompt if limit else loaded.window)
    require(
        tokens <= most_tokens,
        f"The prompt and its answer need {tokens:,} tokens, and the limit is {most_tokens:,}. Shorten it.",
    )
    most = len(support)
    counts = [n for n in range(most + 1) if most <= EVERY_COUNT_UP_TO or n == most or n.bit_count() < 2]
    learner = PromptLearner(_setup(draft, model, shared, draft.calibrate))
    if limit and (work := tokens + len(counts) * _tokens_per_count(draft, learner, loaded)) > limit.request:
        raise NshotError(
            f"With its labels, at each number of shots, this prompt needs about {work:,} tokens, and the limit here is "
            f"{limit.request:,}. Shorten the query or the labels, or turn calibration off."
        )
    shown = [prompt.directive, *(prompt.demonstration(example, draft.labels) for example in support)]
    loaded.remember(draft.separator.join(filter(None, shown)))
    answers = _answers(draft, counts, learner, draft.labels)
    for count, answer in answers.items() if not draft.labels else ():
        [tokens_written] = map(len, loaded.encode([draft.delimiter + answer.text]))
        answers[count] = replace(answer, is_cut=tokens_written - loaded.adds_bos >= draft.max_tokens)
    return answers


def _tokens_per_count(draft: Draft, learner: PromptLearner, model: "LanguageModel") -> int:
    """The tokens that follow the demonstrations: the query and any inputs for calibration, with their answers."""
    prompts = learner.fit([], draft.labels, {}, seed=0).prompts([draft.query])
    directive, *inputs = map(len, model.encode([draft.prompt.directive, *(prompt.text for prompt in prompts)]))
    answers = sum(request.scored for prompt in prompts for request in prompt.requests) or draft.prompt.max_tokens or 0
    return sum(length - directive for length in inputs) + answers


def by_server(draft: Draft, server: ServerModel) -> dict[int, Answer]:
    """It tries three counts only, since each request may cost money. An answer that was written is shown as it is."""
    calibrate = draft.calibrate and server.mode == "likelihood"
    learner = PromptLearner(_setup(draft, ModelRef(server.endpoint.model, ""), Shared(), calibrate), server)
    counts = sorted({0, min(1, len(draft.support)), len(draft.support)})
    return _answers(draft, counts, learner, () if server.mode == "generation" else draft.labels)


def why_not_learnable(draft: Draft) -> str:
    """Why the other methods cannot learn from the demonstrations. It is empty if they can."""
    if missing := [label for label in draft.labels if all(example.label != label for example in draft.support)]:
        return f"This method needs a demonstration of every label, and {missing[0]!r} has none."
    return "" if draft.labels else "This method chooses among labels, and the prompt has none."


def by_method(draft: Draft, method: Method, model: ModelRef, shared: Shared) -> Answer:
    support = [example for example in draft.support if example.label]
    learner = learner_for(method, model, Corpus(support), shared, quick=True, inputs=[draft.query])
    predictor = learner.fit(support, draft.labels, {}, seed=0)
    return Answer.of(label_scores(predictor, [draft.query]))


def _setup(draft: Draft, model: ModelRef, shared: Shared, calibrate: bool) -> Setup[Options]:
    return Setup(
        method=IN_CONTEXT,
        model=model,
        options=Options(prompt=draft.prompt),
        kind="classification" if draft.labels else "translation",
        language=UNSTATED,
        support_language=UNSTATED,
        shared=shared,
        measures_bias=calibrate,
    )


def _answers(draft: Draft, counts: list[int], learner: PromptLearner, labels: tuple[str, ...]) -> dict[int, Answer]:
    predictors: list[Prompted] = [learner.fit(draft.support[:count], labels, {}, seed=0) for count in counts]
    return dict(zip(counts, map(Answer.of, predict_together(predictors, [draft.query])), strict=True))
