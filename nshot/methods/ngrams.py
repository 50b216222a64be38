"""Counts of character n-grams, which serve every script, with or without spaces."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from nshot.example import Example


class NGrams:
    """It counts those of the upcoming texts once. A pair's second text has columns of its own."""

    def __init__(self, shortest: int, longest: int, upcoming: Sequence[Example]) -> None:
        sizes = (shortest, longest)
        self._hasher = HashingVectorizer(analyzer="char_wb", ngram_range=sizes, alternate_sign=False, norm=None)
        texts = dict.fromkeys((example.text, example.pair) for example in upcoming)
        self._rows = {text: number for number, text in enumerate(texts)}
        self._counts = self._count(list(texts) or [("", "")])

    def of(self, examples: Sequence[Example]) -> sparse.csr_matrix:
        texts = [(example.text, example.pair) for example in examples]
        new = list(dict.fromkeys(text for text in texts if text not in self._rows))
        if not new:
            return self._counts[np.array([self._rows[text] for text in texts], int)]
        known = list(dict.fromkeys(text for text in texts if text in self._rows))
        counts = sparse.vstack([self._counts[np.array([self._rows[text] for text in known], int)], self._count(new)])
        rows = {text: number for number, text in enumerate([*known, *new])}
        return counts.tocsr()[[rows[text] for text in texts]]

    def _count(self, texts: Sequence[tuple[str, str]]) -> sparse.csr_matrix:
        return sparse.hstack([self._hasher.transform(side) for side in zip(*texts, strict=True)], "csr")
