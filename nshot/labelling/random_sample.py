"""Which labelled texts are a fair sample of all the texts. Suggested ones are not: they were chosen for being hard.

Every text has a place in one fixed random order, and each batch of suggestions asks for the next few in that order.
So the start of the order is labelled whatever the texts are like, and a file needs no record of how it was labelled.
"""

from collections.abc import Collection
from itertools import takewhile

from nshot.labelling.corpus import Corpus

GAP = 3
"""The sample ends at this many unlabelled texts in a row. Fewer may have been skipped."""
ONE_RANDOM_IN = 5
"""Of so many suggested texts, one is the next in the random order."""
BY_CHANCE = 0.02
HARMLESS_SHARE = 0.15
"""So few hard texts lower a score by a point or two. Scoring on the sample alone would cost more."""


def _in_order(corpus: Corpus, skipped: Collection[str]) -> list[str]:
    """The hashes are read backwards, so that this order is independent of that of the unlabelled pool."""
    return sorted({content for content in corpus.contents if content not in skipped}, key=lambda own: own[::-1])


def _length_of_sample(order: list[str], corpus: Corpus) -> int:
    length = 0
    for place, content in enumerate(order):
        if content not in corpus.unlabelled:
            length = place + 1
        elif place + 1 - length >= GAP:
            break
    return length


def labelled_sample(corpus: Corpus, skipped: Collection[str] = ()) -> set[str]:
    """The hashes of the texts that were labelled in their turn."""
    order = _in_order(corpus, skipped)
    return set(order[: _length_of_sample(order, corpus)]) - corpus.unlabelled.keys()


def next_in_turn(corpus: Corpus, count: int, skipped: Collection[str] = ()) -> list[str]:
    """The hashes of the unlabelled texts that would lengthen the sample, or close its gaps.

    The gaps get only half, since they may be texts that nobody can label.
    """
    order = _in_order(corpus, skipped)
    end = _length_of_sample(order, corpus)
    gaps, beyond = ([own for own in part if own in corpus.unlabelled] for part in (order[:end], order[end:]))
    return [*gaps[: (count + 1) // 2], *beyond][:count]


def typical_of_file(corpus: Corpus) -> set[str]:
    """The labelled texts to score on. That is all of them, unless a good part seems to have been suggested."""
    labelled, sample = corpus.labelled_contents, labelled_sample(corpus)
    most_picked_as_hard = (ONE_RANDOM_IN - 1) * len(sample)
    if most_picked_as_hard <= HARMLESS_SHARE * len(labelled) or _chance_without_suggestions(corpus, sample) > BY_CHANCE:
        return labelled
    return sample


def _chance_without_suggestions(corpus: Corpus, sample: set[str]) -> float:
    """How often labelling in any other way would give so long a sample, or so long a start without gaps."""
    order = _in_order(corpus, ())
    labelled_share = len(corpus.labelled_contents) / len(order)
    without_gaps = len(list(takewhile(sample.__contains__, order)))
    no_end_here = 1 - (1 - labelled_share) ** GAP
    return min(labelled_share**without_gaps, no_end_here ** len(sample))
