"""A prompt: a directive, demonstrations and a query, laid out by a template."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt

from nshot.example import Example
from nshot.spec import Frozen
from nshot.tasks.declaration import Task


class Prompt(Frozen):
    directive: str = ""
    template: str = "{text} =>"
    """An example's input, up to where its answer starts. It may use {text} and {pair}."""
    delimiter: str = " "
    """Between an input and its answer."""
    separator: str = "\n\n"
    """After the directive and after each demonstration."""
    label_words: dict[str, str] = {}
    """A label that is left out stands for itself, with spaces for underscores."""
    max_tokens: PositiveInt | None = None
    """The longest answer to generate."""
    chat: Literal[True] | None = None
    """Demonstrations are turns in the model's chat template."""

    def word(self, label: str) -> str:
        return self.label_words.get(label, label.replace("_", " "))

    def candidates(self, example: Example, labels: Sequence[str]) -> list[str]:
        """The continuation that stands for each label."""
        return [self.delimiter + answer for answer in example.choices or map(self.word, labels)]

    def demonstration(self, example: Example, labels: Sequence[str]) -> str:
        return self.query(example) + self.answer(example, labels)

    def answer(self, example: Example, labels: Sequence[str]) -> str:
        if example.answers:
            return self.delimiter + example.answers[0]
        return self.candidates(example, labels)[labels.index(example.label)]

    def query(self, example: Example) -> str:
        return fill(self.template, {"text": example.text, "pair": example.pair})

    def render(self, demonstrations: Sequence[str], query: Example) -> str:
        return self.separator.join(filter(None, [self.directive, *demonstrations, self.query(query)]))

    def turns(self, support: Sequence[Example], query: Example, labels: Sequence[str]) -> list[str]:
        """The directive opens the first turn, because not every chat template has a system role."""
        solved = [turn for example in support for turn in (self.query(example), self.answer(example, labels))]
        first, *rest = *solved, self.query(query)
        return [self.separator.join(filter(None, [self.directive, first])), *rest]


def fill(template: str, values: Mapping[str, str]) -> str:
    """Unlike str.format, it leaves other braces alone."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def declared_prompt(task: Task) -> Prompt:
    fields = task.prompt or _declared()[task.id]
    return Prompt(**{name: value for name, value in fields.items() if name != "variants"})


def label_words(task: Task) -> dict[str, str]:
    """The words that the task's prompt, if it has one, says in place of some labels."""
    return dict((task.prompt or _declared().get(task.id, {})).get("label_words", {}))


def declared_variants(task: str) -> list[dict[str, Any]]:
    """Other wordings, each as its changes to the task's prompt."""
    return list(_declared().get(task, {}).get("variants", []))


@cache
def _declared() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
