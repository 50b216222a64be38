"""Answers queries with a prompt, through a server: by whole labels, by their first token, or by reading its answer."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nshot.example import Example
from nshot.methods.in_context.prompting import Rendered, without_longer_labels
from nshot.metrics.calibration import normalised
from nshot.models.server.endpoint import RequestBody
from nshot.models.server.model import MODES, Mode, ServerModel, continuation
from nshot.tasks.prompts import Prompt

LABEL_TOKENS = 32


class ServerPrompter:
    def __init__(self, model: ServerModel, prompt: Prompt, labels: Sequence[str]) -> None:
        self.model, self.prompt, self.labels = model, prompt, labels
        self.scores_labels = model.mode != "generation"

    def prompts(self, support: Sequence[Example], queries: Sequence[Example]) -> list[Rendered[RequestBody]]:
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
            prompts.append(Rendered(text, len(support), candidates, requests))
        return prompts

    def classify(self, prompts: Sequence[Rendered[RequestBody]]) -> np.ndarray:
        """Log-probabilities, [queries, labels]. NaN is unknown, and a row of it an answer that names no label."""
        replies = iter(self.model.ask([request for prompt in prompts for request in prompt.requests]))
        rows = []
        for prompt in prompts:
            first, *others = (next(replies) for _ in prompt.requests)
            if self.model.mode == "likelihood":
                tokens, values = zip(*(continuation(first, whole) for whole in others), strict=True)
                rows.append(without_longer_labels(values, tokens).tolist())
            elif self.model.mode == "top-k":
                rows.append(by_first_token(first.top, prompt.candidates))
            else:
                named = label_named(self._first_line(first.text), prompt.candidates)
                rows.append([0.0 if number == named else np.nan for number in range(len(prompt.candidates))])
        scores = np.array(rows)
        with np.errstate(invalid="ignore"):
            return np.where(np.isnan(scores), np.nan, normalised(np.nan_to_num(scores, nan=-np.inf)))

    def complete(self, prompts: Sequence[Rendered[RequestBody]]) -> list[str]:
        return [self._first_line(reply.text) for reply in self.model.ask([prompt.requests[0] for prompt in prompts])]

    def notes(self, prompts: Sequence[Rendered[RequestBody]]) -> list[str]:
        return []

    def describe(self) -> dict[str, str]:
        return {"engine": "server", "api": "chat" if self.model.chat else "completions"}

    def _first_line(self, text: str) -> str:
        answer = text.lstrip() if self.model.chat else text
        return answer.partition(self.prompt.separator)[0].partition("\n")[0].strip()


def modes_for(words: Sequence[str]) -> list[Mode]:
    """The scoring modes that can tell these label words apart. With no words, the answer has to be written."""
    firsts = sorted(re.split(r"[\W_]", word.strip().casefold())[0] for word in words)
    alike = any(longer.startswith(shorter) for shorter, longer in pairwise(firsts))
    return [mode for mode in MODES if mode == "generation" or (words and not (mode == "top-k" and alike))]


def by_first_token(top: dict[str, float], candidates: Sequence[str]) -> list[float]:
    """A label takes the longest token that starts it alone. All are unknown if a likelier token starts several."""
    found: dict[int, tuple[int, bool, float]] = {}
    shared = -np.inf
    for token, value in top.items():
        start = token.strip().casefold()
        owners = [n for n, word in enumerate(candidates) if start and word.strip().casefold().startswith(start)]
        if len(owners) == 1:
            merit = len(start), candidates[owners[0]].startswith(token), value  # its own spelling is preferred
            found[owners[0]] = max(merit, found.get(owners[0], merit))
        elif owners:
            shared = max(shared, value)
    clear = any(value > shared for *_, value in found.values())
    return [found[n][2] if clear and n in found else np.nan for n in range(len(candidates))]


def label_named(answer: str, candidates: Sequence[str]) -> int | None:
    """The longest label that starts the answer, or what follows "Label:" or "It is". A mere mention may be a denial."""
    words = [word.casefold().strip(" .") for word in candidates]
    for part in (answer.casefold(), re.split(r"[:：]| is ", answer.casefold(), maxsplit=1)[-1]):
        if named := [n for n, word in enumerate(words) if re.match(rf"[ *\"'`]*{re.escape(word)}(?![\w-])", part)]:
            return max(named, key=lambda n: len(words[n]))
    return None
