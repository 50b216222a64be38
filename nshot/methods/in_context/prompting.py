"""Answers queries with a prompt, within a language model's window. Runs and the playground both use it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nshot.errors import Skipped
from nshot.metrics.calibration import normalised
from nshot.tasks import Example
from nshot.tasks.prompts import Prompt

if TYPE_CHECKING:
    from nshot.models.engine import Request
    from nshot.models.language_model import LanguageModel

CONTENT_FREE = ("N/A", "", "[MASK]")
"""Zhao et al.'s inputs for measuring a prompt's bias."""


@dataclass(frozen=True)
class Fitted:
    text: str
    demonstrations: int
    requests: Sequence["Request"]
    """One for each label."""
    overflow: int
    """By how many tokens the prompt and its longest answer exceed the window."""


@dataclass(frozen=True)
class Prompter:
    model: "LanguageModel"
    prompt: Prompt
    labels: Sequence[str]
    """Empty for generation."""

    def render(self, support: Sequence[Example], queries: Sequence[Example]) -> list[str]:
        if self.prompt.chat:
            return [self.model.chat(self.prompt.turns(support, query, self.labels)) for query in queries]
        shown = [self.prompt.demonstration(example, self.labels) for example in support]
        return [self.prompt.render(shown, query) for query in queries]

    def holds(self, support: Sequence[Example], queries: Sequence[Example]) -> bool:
        """Whether the query of median length fits behind the whole support set."""
        order = np.argsort([alone.overflow for alone in self.whole([], queries)], kind="stable")
        return self.whole(support, [queries[order[(len(queries) - 1) // 2]]])[0].overflow <= 0

    def fit(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Fitted]:
        """A query that is too long loses whole demonstrations from the end, so it still shares the others' prefix."""
        both = zip(self.whole(support, queries), queries, strict=True)
        return [prompt if prompt.overflow <= 0 else self._shortened(support, query) for prompt, query in both]

    def classify(self, prompts: Sequence[Fitted]) -> np.ndarray:
        """Log-probabilities, [queries, labels]."""
        scores = self.model.score([request for prompt in prompts for request in prompt.requests])
        return normalised(np.reshape(scores, (len(prompts), -1)))

    def complete(self, prompts: Sequence[Fitted]) -> list[str]:
        stop = ["\n", self.prompt.separator]
        answers = self.model.generate([prompt.text for prompt in prompts], self.prompt.max_tokens or 1, stop)
        return [answer.strip() for answer in answers]

    def notes(self, prompts: Sequence[Fitted]) -> list[str]:
        joins = sum(any(request.split_apart for request in prompt.requests) for prompt in prompts)
        notes = {
            f"In {joins} queries a token spanned prompt and label, so they were encoded apart.": joins,
            "The tokenizer reads the separator as a space: set another, such as ' ### '.": self.model.erases(
                self.prompt.separator
            ),
        }
        return [note for note, applies in notes.items() if applies]

    def describe(self) -> dict[str, str]:
        return self.model.describe()

    def whole(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Fitted]:
        """With every demonstration, whether or not they fit."""
        texts = self.render(support, queries)
        if self.labels:
            both = zip(texts, queries, strict=True)
            pairs = [(text, label) for text, query in both for label in self.prompt.candidates(query, self.labels)]
            flat, each = self.model.requests(pairs), len(self.labels)
            requests = [flat[start : start + each] for start in range(0, len(flat), each)]
            lengths = [max(len(request.tokens) for request in own) for own in requests]
        else:
            requests = [[] for _ in texts]
            lengths = [len(ids) + (self.prompt.max_tokens or 0) for ids in self.model.encode(texts)]
        return [
            Fitted(text, len(support), own, length - 1 - self.model.window)  # the last token is never read
            for text, own, length in zip(texts, requests, lengths, strict=True)
        ]

    def _shortened(self, support: Sequence[Example], query: Example) -> Fitted:
        count = bisect_right(range(len(support)), 0, key=lambda n: self.whole(support[:n], [query])[0].overflow) - 1
        if count < 0:
            raise Skipped(
                f"A query is longer than the {self.model.window:,} tokens that {self.model.name} reads, even with no "
                "demonstrations. Shorten it, or use a model with a longer window."
            )
        return self.whole(support[:count], [query])[0]


def content_free_queries(like: Example) -> list[Example]:
    return [replace(like, text=text, pair=text if like.pair else "") for text in CONTENT_FREE]
