"""All that a user's classifier is learnt from: texts, the labels that some of them have, and the categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from nshot.errors import require
from nshot.example import Example
from nshot.formats.labels import spelling_key
from nshot.formats.limits import LOCAL
from nshot.methods.learner import Unlabelled
from nshot.tasks.own.data import UNSTATED, with_ids


@dataclass(eq=False)
class Corpus:
    examples: Sequence[Example]
    """With or without labels."""
    categories: Mapping[str, str] = field(default_factory=dict)
    """The names that the user listed, each with its description or an empty one. Other labels may occur too."""

    @cached_property
    def contents(self) -> list[str]:
        """A hash of each example's text, which its repeats share."""
        return [example.content for example in self.examples]

    @cached_property
    def labelled(self) -> list[Example]:
        """In an order that does not depend on that of the rows."""
        return with_ids([example for example in self.examples if example.label])

    @cached_property
    def unlabelled(self) -> dict[str, Example]:
        """Each text that has no label in any row, by its hash. The order of the hashes is a random one."""
        pairs = list(zip(self.contents, self.examples, strict=True))
        known = {content for content, example in pairs if example.label}
        found = {content: example for content, example in pairs if content not in known}
        return {content: found[content] for content in sorted(found)}

    @property
    def labelled_contents(self) -> set[str]:
        return set(self.contents) - self.unlabelled.keys()

    @cached_property
    def pool(self) -> Unlabelled:
        """The unlabelled texts, as a learner takes them."""
        return {UNSTATED: list(self.unlabelled.values())}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({*self.categories, *(example.label for example in self.examples if example.label)}))

    @property
    def untaught(self) -> list[str]:
        """The categories that no text has as its label."""
        return sorted(self.categories.keys() - {example.label for example in self.examples})

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: description for name, description in self.categories.items() if description}

    @property
    def has_pairs(self) -> bool:
        return any(example.pair for example in self.examples)

    def relabelled(self, labels: Mapping[int, str], categories: Mapping[str, str]) -> "Corpus":
        """The same texts, of which those at some positions have new labels."""
        examples = [replace(e, label=labels[n]) if n in labels else e for n, e in enumerate(self.examples)]
        corpus = Corpus(examples, spelt_as_in(examples, categories))
        corpus.contents = self.contents  # hashing a long file again would delay every typed label
        return corpus

    def check_classes(self) -> None:
        require(self.labels, "There are no labels to learn from. Label some rows, or name the categories.", "labels")
        require(
            len(self.labels) > 1,
            f"There is the label {self.labels[0]!r} only. Label examples of another class, or name one.",
            "labels",
        )
        require(len(self.labels) <= LOCAL.classes, f"There are more than the limit of {LOCAL.classes} classes.")


def spelt_as_in(examples: Sequence[Example], categories: Mapping[str, str]) -> dict[str, str]:
    """A listed name takes the spelling that the rows have, so that `billing` beside `Billing` makes no second class."""
    spellings = {spelling_key(label): label for label in {example.label for example in examples} if label}
    found: dict[str, str] = {}
    for name, description in categories.items():
        if name := " ".join(name.split()):
            spelling = spellings.setdefault(spelling_key(name), name)
            found[spelling] = description.strip() or found.get(spelling, "")
    return found
