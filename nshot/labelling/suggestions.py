"""What to label next: a varied batch of the texts that the classifier is least sure of, and a few random ones."""

import warnings
from collections.abc import Collection, Sequence
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from nshot.example import Example
from nshot.labelling import random_sample
from nshot.labelling.corpus import Corpus
from nshot.labelling.random_sample import ONE_RANDOM_IN
from nshot.methods.learner import Learner, label_scores

CANDIDATES, CANDIDATES_PER_ROW = 1500, 20
"""A batch is chosen from a random sample of the unlabelled texts, so that a long file takes no longer."""
UNSURE_SHARE = 0.25
LEAST_SKILL = 0.3
"""A weaker classifier is least sure of the texts that hold no clue at all, and random ones teach it more."""
FEWEST_TEXTS_FOR_SKILL, MOST_TEXTS_FOR_SKILL = 10, 200


class Suggestion(NamedTuple):
    content: str
    """The hash of the text."""
    example: Example
    guess: str


def candidates(corpus: Corpus, count: int, skipped: Collection[str] = ()) -> dict[str, Example]:
    open_texts = ((content, example) for content, example in corpus.unlabelled.items() if content not in skipped)
    return dict(islice(open_texts, max(CANDIDATES, CANDIDATES_PER_ROW * count)))


def suggest(learner: Learner, corpus: Corpus, count: int, skipped: Collection[str] = ()) -> list[Suggestion]:
    """The random texts are mixed in, so that they get the same care as the others."""
    done = len(corpus.labelled)
    random_count = (done + count) // ONE_RANDOM_IN - done // ONE_RANDOM_IN  # small batches take turns
    if _skill(learner, corpus) < LEAST_SKILL:
        random_count = count
    in_turn = random_sample.next_in_turn(corpus, random_count, skipped)
    offered = {content: corpus.unlabelled[content] for content in in_turn} | candidates(corpus, count, skipped)
    if not offered:
        return []
    contents, texts = list(offered), list(offered.values())
    predictor = learner.fit(corpus.labelled, corpus.labels, corpus.pool, seed=0)
    scores = label_scores(predictor, texts).log_probabilities
    vectors = learner.sentence_vectors(texts)
    assert vectors is not None, "suggestions come from a method with an encoder"
    first = len(in_turn)
    chosen = [*range(first), *(first + row for row in _instructive(scores[first:], vectors[first:], count - first))]
    return sorted(Suggestion(contents[row], texts[row], corpus.labels[scores[row].argmax()]) for row in chosen)


def _skill(learner: Learner, corpus: Corpus) -> float:
    """How well each half of the labelled texts teaches the other, from 0 for guessing to 1 for no mistake.

    It leaves the unlabelled texts out, since the fits are then quick.
    """
    texts, chance = corpus.labelled[:MOST_TEXTS_FOR_SKILL], 1 / len(corpus.labels)
    if len(texts) < FEWEST_TEXTS_FOR_SKILL:
        return 1.0
    right = 0
    for support, held in permutations([texts[::2], texts[1::2]]):
        predictor = learner.fit(support, corpus.labels, {}, seed=0)
        guesses = label_scores(predictor, [example.unanswered() for example in held]).log_probabilities.argmax(1)
        right += sum(corpus.labels[guess] == example.label for guess, example in zip(guesses, held, strict=True))
    return (right / len(texts) - chance) / (1 - chance)


def _instructive(log_probabilities: np.ndarray, vectors: np.ndarray, count: int) -> Sequence[int]:
    """The texts whose two likeliest labels are closest are clustered, and each cluster gives its most central text.

    The least sure texts alone would be much alike, and many would fit no class.
    """
    if count >= len(vectors) or not count:
        return range(min(count, len(vectors)))
    second, first = np.partition(log_probabilities, -2, axis=1)[:, -2:].T
    unsure = np.argsort(first - second, kind="stable")[: max(count, round(UNSURE_SHARE * len(vectors)))]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        distances = KMeans(count, n_init=1, random_state=0).fit_transform(normalize(vectors[unsure]))
    chosen = []
    for to_centre in distances.T:
        chosen.append(int(to_centre.argmin()))
        distances[chosen[-1]] = np.inf
    return unsure[chosen].tolist()
