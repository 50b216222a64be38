"""Answers a draft: by its prompt, as the shots grow, and by prototypes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nshot.drafts.draft import Draft
from nshot.errors import NshotError
from nshot.methods.in_context.prompting import Prompter, content_free_queries
from nshot.methods.in_context.server_prompting import ServerPrompter
from nshot.metrics import calibration
from nshot.models.server.model import ServerModel
from nshot.tasks import Example

if TYPE_CHECKING:
    from nshot.models.encoder import Encoder
    from nshot.models.language_model import LanguageModel

EVERY_COUNT_UP_TO = 8


@dataclass(frozen=True)
class Answer:
    text: str
    probabilities: dict[str, float]
    """Empty for generation. A label that a server's top tokens lack is left out."""

    @classmethod
    def likeliest(cls, labels: tuple[str, ...], log_probabilities: np.ndarray) -> "Answer":
        known = {label: float(np.exp(x)) for label, x in zip(labels, log_probabilities, strict=True) if not np.isnan(x)}
        return cls(max(known, key=known.__getitem__, default=""), known)


def shot_counts(draft: Draft) -> list[int]:
    most = len(draft.support)
    return [n for n in range(most + 1) if most <= EVERY_COUNT_UP_TO or n == most or n.bit_count() < 2]


def by_shots(draft: Draft, model: "LanguageModel", most_tokens: float = np.inf) -> dict[int, Answer]:
    """The model keeps the directive and the demonstrations, so that the next query does not pay for them."""
    prompter, support, counts = Prompter(model, draft.prompt, draft.labels), draft.support, shot_counts(draft)
    prompts = [prompt for count in counts for prompt in prompter.whole(support[:count], _queries(draft))]
    tokens = max(prompt.overflow for prompt in prompts) + model.window
    if tokens > (limit := min(model.window, most_tokens)):
        raise NshotError(f"The prompt and its answer need {tokens:,} tokens, and the limit is {limit:,}. Shorten it.")
    shown = [draft.directive.strip(), *(draft.prompt.demonstration(example, draft.labels) for example in support)]
    model.remember(draft.separator.join(filter(None, shown)))
    return _answers(draft, counts, prompter, prompts)


def by_server(draft: Draft, model: ServerModel) -> dict[int, Answer]:
    """At three counts only, since each request may cost money. An answer that was written is shown as it is."""
    written = model.mode == "generation"
    draft = draft.model_copy(update={"calibrate": draft.calibrate and model.mode == "likelihood"})
    prompter, counts = (
        ServerPrompter(model, draft.prompt, draft.labels),
        sorted({0, min(1, len(draft.support)), len(draft.support)}),
    )
    prompts = [prompt for count in counts for prompt in prompter.fit(draft.support[:count], _queries(draft))]
    return _answers(draft.model_copy(update={"labels": ()}) if written else draft, counts, prompter, prompts)


def _queries(draft: Draft) -> list[Example]:
    return [draft.query, *(content_free_queries(draft.query) if draft.calibrate and draft.labels else [])]


def _answers(
    draft: Draft, counts: list[int], prompter: Prompter | ServerPrompter, prompts: list[Any]
) -> dict[int, Answer]:
    if not draft.labels:
        return {count: Answer(text, {}) for count, text in zip(counts, prompter.complete(prompts), strict=True)}
    scores = prompter.classify(prompts).reshape(len(counts), -1, len(draft.labels))
    rows = [calibration.contextual(own[0], own[1:]) if draft.calibrate else own[0] for own in scores]
    return {count: Answer.likeliest(draft.labels, row) for count, row in zip(counts, rows, strict=True)}


def why_no_prototypes(draft: Draft) -> str:
    if not draft.labels:
        return "Prototypes choose among labels, and this prompt has none."
    if missing := [label for label in draft.labels if all(example.label != label for example in draft.support)]:
        return f"Prototypes need a demonstration of every label, and {missing[0]!r} has none."
    return ""


def by_prototypes(draft: Draft, encoder: "Encoder") -> Answer:
    import torch  # browsing must not import it

    from nshot.methods.prototypes.nearest_mean import log_probabilities

    support = [example for example in draft.support if example.label]
    vectors = torch.cat(encoder.encode(encoder.windows([*support, draft.query]), "en", "mean")).double()
    return Answer.likeliest(
        draft.labels, log_probabilities(vectors[:-1], support, vectors[-1:], draft.labels)[0].numpy()
    )
