"""A prompt that a visitor typed, answered with zero, one and all of its demonstrations."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nshot.errors import NshotError
from nshot.methods.prompting import Prompter
from nshot.tasks import Example
from nshot.tasks.prompts import Prompt

if TYPE_CHECKING:
    from nshot.models.language_model import LanguageModel

ARROW = "=>"
ANSWER_TOKENS = 24
PUBLIC_CHARACTERS, MOST_LABELS, LABEL_CHARACTERS = 4000, 30, 100
LOCAL_CHARACTERS = 200_000


@dataclass(frozen=True)
class Answer:
    text: str
    probabilities: dict[str, float]
    """Empty for generation."""


@dataclass(frozen=True)
class LivePrompt:
    prompt: Prompt
    support: tuple[Example, ...]
    query: Example
    labels: tuple[str, ...]

    def by_shots(self) -> dict[str, tuple[int, str]]:
        """The exact prompts, under their names."""
        shown = [self.prompt.demonstration(example, self.labels) for example in self.support]
        counts = {"Zero-shot": 0, "One-shot": 1, f"Few-shot ({len(shown)})": max(2, len(shown))}
        return {name: (n, self.prompt.render(shown[:n], self.query)) for name, n in counts.items() if n <= len(shown)}

    def answers(self, model: "LanguageModel") -> list[Answer]:
        prompter = Prompter(model, self.prompt, self.labels)
        prompts = [prompter.whole(self.support[:n], [self.query])[0] for n, _ in self.by_shots().values()]
        if not self.labels:
            return [Answer(text, {}) for text in prompter.complete(prompts)]
        scores = prompter.classify(prompts)
        return [
            Answer(self.labels[row.argmax()], dict(zip(self.labels, np.exp(row).tolist(), strict=True)))
            for row in scores
        ]


def presets() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))


def parse(directive: str, demonstrations: str, query: str, labels: str, most_characters: int) -> LivePrompt:
    """`demonstrations` has `input => answer` on each line, and `labels` is a list with commas, or empty."""
    if (size := len(directive + demonstrations + query + labels)) > most_characters:
        raise NshotError(f"The prompt has {size:,} characters, and the limit here is {most_characters:,}. Shorten it.")
    if not (query := query.strip().removesuffix(ARROW).strip()):
        raise NshotError("The query is empty. Type the input that the model should answer.")
    words = {word.strip().casefold(): word.strip() for word in reversed(labels.split(",")) if word.strip()}
    if len(words) == 1:
        raise NshotError("Give two labels or more, separated by commas. With none, the model writes its own answer.")
    if len(words) > MOST_LABELS or any(len(word) > LABEL_CHARACTERS for word in words):
        raise NshotError(f"Give at most {MOST_LABELS} labels, of at most {LABEL_CHARACTERS} characters each.")

    support = []
    for number, line in enumerate(demonstrations.split("\n"), start=1):
        if not line.strip():
            continue
        text, _, answer = (part.strip() for part in line.replace("\t", ARROW, ARROW not in line).rpartition(ARROW))
        if not (text and answer):
            raise NshotError(f"Demonstration line {number} needs an input and an answer, as in: Haus {ARROW} house")
        if words and answer.casefold() not in words:
            raise NshotError(
                f"Demonstration line {number} answers {answer!r}, which is not a label. Add it to the labels."
            )
        support.append(
            Example(text=text, label=words[answer.casefold()]) if words else Example(text=text, answers=(answer,))
        )
    ordered = tuple(reversed(words.values()))
    prompt = Prompt(
        directive=directive.strip(),
        separator="\n",
        label_words={word: word for word in ordered},
        max_tokens=ANSWER_TOKENS,
    )
    return LivePrompt(prompt, tuple(support), Example(text=query), ordered)
