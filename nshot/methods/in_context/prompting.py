"""Answers queries with a prompt, within a language model's window."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

import numpy as np

from nshot.errors import Skipped
from nshot.example import Example
from nshot.metrics.calibration import normalised
from nshot.tasks.prompts import Prompt

if TYPE_CHECKING:
    from nshot.models.engine import Request
    from nshot.models.language_model import LanguageModel

_Request = TypeVar("_Request")


@dataclass(frozen=True)
class Rendered(Generic[_Request]):
    """One query's prompt, and what the model is asked about it."""

    text: str
    demonstrations: int
    candidates: Sequence[str]
    """The continuation that stands for each label."""
    requests: Sequence[_Request]
    overflow: int = 0
    """By how many tokens the prompt and its longest answer exceed the window."""


class Prompter(Protocol):
    """Puts prompts to a model on this machine, or to one behind a server."""

    prompt: Prompt
    labels: Sequence[str]
    """With no labels, the model writes its answer."""
    scores_labels: bool

    def prompts(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Rendered]: ...

    def classify(self, prompts: Sequence[Rendered]) -> np.ndarray:
        """Log-probabilities, [prompts, labels]."""

    def complete(self, prompts: Sequence[Rendered]) -> list[str]: ...

    def notes(self, prompts: Sequence[Rendered]) -> list[str]: ...

    def describe(self) -> dict[str, str]: ...


def without_longer_labels(scores: Sequence[float], tokens: Sequence[tuple[Hashable, ...]]) -> np.ndarray:
    """Takes each label's log-likelihood and tokens, and gives the chance that it is the longest label that is written.

    The likelihood of "delivery" includes that of "delivery damage", which could therefore never beat it.
    """
    numbers = {own: number for number, own in enumerate(tokens)}
    continued = np.zeros(len(scores))
    for number, own in enumerate(tokens):
        starts = (numbers.get(own[:length]) for length in range(len(own) - 1, 0, -1))
        if (shorter := next((start for start in starts if start is not None), None)) is not None:
            continued[shorter] += np.exp(scores[number] - scores[shorter])
    return np.asarray(scores + np.log1p(-np.minimum(continued, 1 - 1e-6)))


class LocalPrompter:
    def __init__(self, model: "LanguageModel", prompt: Prompt, labels: Sequence[str]) -> None:
        self.model, self.prompt, self.labels = model, prompt, labels
        self.scores_labels = bool(labels)

    def render(self, support: Sequence[Example], queries: Sequence[Example]) -> list[str]:
        if self.prompt.chat:
            return [self.model.chat(self.prompt.turns(support, query, self.labels)) for query in queries]
        shown = [self.prompt.demonstration(example, self.labels) for example in support]
        return [self.prompt.render(shown, query) for query in queries]

    def has_room(self, support: Sequence[Example], queries: Sequence[Example]) -> bool:
        """Whether the query of median length fits behind the whole support set."""
        order = np.argsort([alone.overflow for alone in self.whole([], queries)], kind="stable")
        return self.whole(support, [queries[order[(len(queries) - 1) // 2]]])[0].overflow <= 0

    def prompts(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Rendered["Request"]]:
        """A query that is too long loses whole demonstrations from the end, so it still shares the others' prefix."""
        both = zip(self.whole(support, queries), queries, strict=True)
        return [prompt if prompt.overflow <= 0 else self._shortened(support, query) for prompt, query in both]

    def classify(self, prompts: Sequence[Rendered["Request"]]) -> np.ndarray:
        flat = self.model.score([request for prompt in prompts for request in prompt.requests])
        rows = []
        for prompt, scores in zip(prompts, np.reshape(flat, (len(prompts), -1)), strict=True):
            tokens = [tuple(request.tokens[-request.scored :].tolist()) for request in prompt.requests]
            rows.append(without_longer_labels(scores.tolist(), tokens))
        return normalised(np.array(rows))

    def complete(self, prompts: Sequence[Rendered["Request"]]) -> list[str]:
        stop = ["\n", self.prompt.separator]
        answers = self.model.generate([prompt.text for prompt in prompts], self.prompt.max_tokens or 1, stop)
        return [answer.strip() for answer in answers]

    def notes(self, prompts: Sequence[Rendered["Request"]]) -> list[str]:
        notes = []
        if joins := sum(any(request.split_apart for request in prompt.requests) for prompt in prompts):
            notes.append(f"In {joins} queries a token spanned prompt and label, so they were encoded apart.")
        if self.model.erases(self.prompt.separator):
            notes.append("The tokenizer reads the separator as a space: set another, such as ' ### '.")
        return notes

    def describe(self) -> dict[str, str]:
        return self.model.describe()

    def whole(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Rendered["Request"]]:
        """The prompts with every demonstration, whether or not they fit."""
        texts = self.render(support, queries)
        candidates = [self.prompt.candidates(query, self.labels) for query in queries]
        if self.labels:
            pairs = [(text, label) for text, own in zip(texts, candidates, strict=True) for label in own]
            flat, each = self.model.requests(pairs), len(self.labels)
            requests = [flat[start : start + each] for start in range(0, len(flat), each)]
            lengths = [max(len(request.tokens) for request in own) for own in requests]
        else:
            requests = [[] for _ in texts]
            lengths = [len(ids) + (self.prompt.max_tokens or 0) for ids in self.model.encode(texts)]
        return [
            Rendered(text, len(support), words, own, length - 1 - self.model.window)  # the last token is never read
            for text, words, own, length in zip(texts, candidates, requests, lengths, strict=True)
        ]

    def _shortened(self, support: Sequence[Example], query: Example) -> Rendered["Request"]:
        count = bisect_right(range(len(support)), 0, key=lambda n: self.whole(support[:n], [query])[0].overflow) - 1
        if count < 0:
            raise Skipped(
                f"A query is longer than the {self.model.window:,} tokens that {self.model.name} reads, even with no "
                "demonstrations. Shorten it, or use a model with a longer window."
            )
        return self.whole(support[:count], [query])[0]
