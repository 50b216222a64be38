"""What the names of the labels say, as texts for the encoder."""

import re
from collections.abc import Mapping, Sequence

COMPARED = ("{}", "This text is about {}.")
"""A label's vector is the mean of these sentences, and of its description."""
TUNED_ON = (*COMPARED, "It is {}.", "This is {}.", "Category: {}")
_WORD = re.compile(r"[^\s\d\x00-@\[-`{-\x7f]+")
"""Anything between spaces, digits and ASCII punctuation. It may be an emoji, or hold a script's vowel signs."""


def spoken(label: str) -> str:
    """Both card_arrival and CardArrival are read as two words."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", label).split())


def meaningful(labels: Sequence[str], words: Mapping[str, str]) -> dict[str, str]:
    """The names that say more than a code does. 0, A7 and LABEL_2 differ from their kin in digits or one letter."""
    names = {label: words.get(label) or spoken(label) for label in labels}
    parts = {label: set(_WORD.findall(name.casefold())) for label, name in names.items()}
    telling = {label: {part for part in own if len(part) > 1 or not part.isascii()} for label, own in parts.items()}
    if len({frozenset(own) for own in telling.values()}) < 2:
        return {}
    # Among real names, one such as w2 is a name too.
    mostly_names = 2 * sum(map(bool, telling.values())) > len(labels)
    return {label: name for label, name in names.items() if telling[label] or (mostly_names and parts[label])}


def sentences(
    labels: Sequence[str], words: Mapping[str, str], descriptions: Mapping[str, str], templates: Sequence[str]
) -> dict[str, list[str]]:
    """For each label, the texts that stand for it. A code without a description has none."""
    names = meaningful(labels, words)
    found = {}
    for label in labels:
        found[label] = [template.format(names[label]) for template in templates] if label in names else []
        if description := descriptions.get(label):
            found[label] += [description] * len(templates)  # it weighs as much as the name
    return found
