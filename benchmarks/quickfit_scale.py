"""Time and memory of fitting QuickFit on many labelled rows in 500 classes, after encoding.

python -m benchmarks.quickfit_scale
"""

import random
import string

import numpy as np

from benchmarks.measuring import alone, report, seconds
from nshot.example import Example
from nshot.methods.ngrams import NGrams
from nshot.methods.quickfit import frozen
from nshot.methods.quickfit.learner import LONGEST_NGRAM, SHORTEST_NGRAM
from nshot.methods.quickfit.views import Views

CLASSES, WIDTH, WORDS_PER_TEXT = 500, 384, 12


def measure(rows: int) -> dict[str, float]:
    """The vectors are random clouds of MiniLM's width, and the texts are random words. Neither changes the work."""
    generator, numbers = random.Random(0), np.random.default_rng(0)
    words = ["".join(generator.choices(string.ascii_lowercase, k=generator.randint(2, 8))) for _ in range(5000)]
    texts = [Example(text=" ".join(generator.choices(words, k=WORDS_PER_TEXT))) for _ in range(rows)]
    targets = numbers.integers(CLASSES, size=rows)
    names = numbers.standard_normal((CLASSES, 3, WIDTH), np.float32)
    vectors = numbers.standard_normal((rows, 3, WIDTH), np.float32)
    vectors += names[targets] / 4

    def fit() -> None:
        frozen.fit(Views(vectors, NGrams(SHORTEST_NGRAM, LONGEST_NGRAM, texts).of(texts)), targets, names)

    return {"rows": rows, "fit s": seconds(fit)}


if __name__ == "__main__":
    report([alone(measure, rows) for rows in (10_000, 100_000)])
