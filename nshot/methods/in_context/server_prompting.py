"""Answers queries with a prompt, through a server: by whole labels, by their first token, or by reading its answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nshot.metrics.calibration import normalised
from nshot.models.server.endpoint import Request
from nshot.models.server.model import MODES, Mode, ServerModel, likelihood
from nshot.tasks import Example
from nshot.tasks.prompts import Prompt

LABEL_TOKENS = 32


@dataclass(frozen=True)
class Asked:
    text: str
    demonstrations: int
    candidates: list[str]
    requests: list[Request]


@dataclass(frozen=True)
class ServerPrompter:
    model: ServerModel
    prompt: Prompt
    labels: Sequence[str]
    """Empty for generation."""

    def fit(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Asked]:
        """A server does not tell its window, so every prompt is whole."""
        shown = [self.prompt.demonstration(example, self.labels) for example in support]
        prompts = []
        for query in queries:
            text, candidates = self.prompt.render(shown, query), self.prompt.candidates(query, self.labels)
            turns = self.prompt.turns(support, query, self.labels) if self.prompt.chat else [text]
            if self.model.mode == "likelihood":
                requests = [self.model.echo(whole) for whole in (text.rstrip(), *(text + c for c in candidates))]
            elif self.model.mode == "top-k":
                requests = [self.model.request(turns, 1)]
            else:
                longest = LABEL_TOKENS if self.labels else self.prompt.max_tokens or 1
                requests = [self.model.request(turns, longest, ["\n", self.prompt.separator])]
            prompts.append(Asked(text, len(support), candidates, requests))
        return prompts

    def classify(self, prompts: Sequence[Asked]) -> np.ndarray:
        """Log-probabilities, [queries, labels]. NaN is unknown, and a row of it an answer that names no label."""
        replies = iter(self.model.ask([request for prompt in prompts for request in prompt.requests]))
        rows = []
        for prompt in prompts:
            first, *others = (next(replies) for _ in prompt.requests)
            if self.model.mode == "likelihood":
                rows.append([likelihood(first, whole) for whole in others])
            elif self.model.mode == "top-k":
                rows.append(by_first_token(first.top, prompt.candidates))
            else:
                named = label_named(self._first_line(first.text), prompt.candidates)
                rows.append([0.0 if number == named else np.nan for number in range(len(prompt.candidates))])
        scores = np.array(rows)
        with np.errstate(invalid="ignore"):
            return np.where(np.isnan(scores), np.nan, normalised(np.nan_to_num(scores, nan=-np.inf)))

    def complete(self, prompts: Sequence[Asked]) -> list[str]:
        return [self._first_line(reply.text) for reply in self.model.ask([prompt.requests[0] for prompt in prompts])]

    def notes(self, prompts: Sequence[Asked]) -> list[str]:
        return []

    def describe(self) -> dict[str, str]:
        return {"engine": "server", "api": "chat" if self.model.chat else "completions"}

    def _first_line(self, text: str) -> str:
        answer = text.lstrip() if self.model.chat else text
        return answer.partition(self.prompt.separator)[0].partition("\n")[0].strip()


def modes_for(words: Sequence[str]) -> list[Mode]:
    """What can choose among these label words. With none, the answer is written."""
    firsts = {word.casefold().split()[0] for word in words}
    return [
        mode for mode in MODES if mode == "generation" or (words and (mode != "top-k" or len(firsts) == len(words)))
    ]


def by_first_token(top: dict[str, float], candidates: Sequence[str]) -> list[float]:
    """A label takes the longest token that starts it and no other label, in its own spelling if there is a choice."""
    found: dict[int, tuple[int, bool, float]] = {}
    for token, value in top.items():
        start = token.strip().casefold()
        started = [n for n, word in enumerate(candidates) if start and word.strip().casefold().startswith(start)]
        exact = [n for n in started if candidates[n].strip().casefold() == start]
        if len(owners := exact or started) == 1:
            merit = len(start), candidates[owners[0]].startswith(token), value
            found[owners[0]] = max(merit, found.get(owners[0], merit))
    return [found[n][2] if n in found else np.nan for n in range(len(candidates))]


def label_named(answer: str, candidates: Sequence[str]) -> int | None:
    """The longest label that starts the answer or, failing that, the only one that it mentions and does not deny."""
    answer = answer.casefold().strip(" *\"'`")
    patterns = [re.escape(word.casefold().strip(" .")) + r"(?![a-z0-9])" for word in candidates]
    if starting := [n for n, pattern in enumerate(patterns) if re.match(pattern, answer)]:
        return max(starting, key=lambda n: len(candidates[n]))
    mentioned = [n for n, pattern in enumerate(patterns) if re.search(rf"(?<![a-z0-9]){pattern}", answer)]
    return mentioned[0] if len(mentioned) == 1 and not re.search(r"\bnot\b|n't\b", answer) else None
