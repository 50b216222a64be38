"""Which labelled texts are a fair sample of all the texts. Suggested ones are not: they were chosen for being hard.

Every text has a place in one fixed random order, and each batch of suggestions asks for the next few in that order.
So the start of the order is labelled whatever the texts are like, and a file needs no record of how it was labelled.
"""

from collections.abc import Collection

from nshot.labelling.corpus import Corpus

GAP = 3
"""The sample ends at this many unlabelled texts in a row. Fewer may have been skipped."""
BY_CHANCE = 0.05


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
    """The hashes of the unlabelled texts that would lengthen the sample."""
    order = _in_order(corpus, skipped)
    return [content for content in order[_length_of_sample(order, corpus) :] if content in corpus.unlabelled][:count]


def typical_of_file(corpus: Corpus) -> set[str]:
    """The labelled texts to score on. That is all of them, unless the file shows signs of suggestions.

    The sign is a sample that is longer than rows labelled in any other way would make it.
    """
    labelled, sample = set(corpus.contents) - corpus.unlabelled.keys(), labelled_sample(corpus)
    goes_on = 1 - (len(corpus.unlabelled) / max(len(labelled) + len(corpus.unlabelled), 1)) ** GAP
    return sample if goes_on ** len(sample) < BY_CHANCE else labelled
