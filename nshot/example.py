"""One labelled example, and the ids that identify it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import Literal

from nshot.spec import digest

Kind = Literal["classification", "multiple-choice", "translation", "tagging", "entities", "parsing"]
WORD_KINDS: tuple[Kind, ...] = ("tagging", "entities", "parsing")
"""The kinds of task that label each word of a sentence."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    """A task fills the fields that its kind needs."""

    id: str = ""
    cluster: str = ""
    """Examples that are not independent, such as XNLI's three hypotheses for a premise, share a cluster."""
    text: str = ""
    pair: str = ""
    """The second text: a hypothesis, or what a multiple-choice item asks for."""
    label: str = ""
    choices: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    """The right translations."""
    words: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    heads: tuple[int, ...] = ()
    relations: tuple[str, ...] = ()

    @property
    def content(self) -> str:
        """A hash of what a method is asked, without the answer."""
        return content_id(self.text, self.pair, *self.choices, "".join(self.words))

    @property
    def wording(self) -> tuple[str, ...]:
        """What a method is asked, in a form that is equal for near copies."""
        return tuple(map(bare, (self.text + "".join(self.words), self.pair, *self.choices)))

    def unanswered(self) -> "Example":
        """The example as a predictor gets it."""
        return Example(id=self.id, text=self.text, pair=self.pair, choices=self.choices, words=self.words)


_NOT_WORDING = ("Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Cf")
"""Unicode's categories of punctuation, and of invisible characters such as the zero-width space."""
_values = attrgetter(*Example.__dataclass_fields__)


@lru_cache(maxsize=2**17)  # cross-validation asks again for each fold
def bare(text: str) -> str:
    """The text without case, spacing, punctuation or character width. One of punctuation alone, as :) is, keeps it."""
    folded = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return "".join(c for c in folded if c not in "~`^" and unicodedata.category(c) not in _NOT_WORDING) or folded


def content_id(*texts: str) -> str:
    return digest(["".join(text.split()) for text in texts])


def identified(examples: Iterable[Example]) -> list[Example]:
    """Gives every example a unique id and a cluster, and sorts by id, so that row order has no effect.

    Test sets repeat sentences, and published scores count each repeat. A repeat gets a numbered id.
    """
    named = (example if example.id else replace(example, id=example.content) for example in examples)
    seen: Counter[str] = Counter()
    unique = []
    for example in sorted(named, key=_values):
        seen[example.id] += 1
        suffix = f"-{seen[example.id]}" if seen[example.id] > 1 else ""
        unique.append(replace(example, id=example.id + suffix, cluster=example.cluster or example.id))
    return unique


def from_english(examples: Iterable[Example], dictionary: Iterable[Example] = ()) -> list[Example]:
    """Translation data runs into English. Reversed, the dictionary's other words for the English are right too."""
    words = defaultdict(list)
    for entry in dictionary:
        for english in entry.answers:
            words[english].append(entry.text)
    return [replace(e, text=e.answers[0], answers=tuple(words[e.answers[0]] or [e.text])) for e in examples]


def fingerprint(examples: list[Example]) -> str:
    """Changes with any text, label or id. Empty fields are left out, so that adding a field changes nothing."""
    names = Example.__dataclass_fields__
    rows = [{name: value for name, value in zip(names, _values(e), strict=True) if value} for e in examples]
    return f"{len(examples)}:{digest(rows)}"
