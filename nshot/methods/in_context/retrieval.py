"""Chooses each query's demonstrations from a support set that is larger than a prompt."""

from collections.abc import Sequence

import numpy as np

from nshot.example import Example

SHORTEST_NGRAM, LONGEST_NGRAM = 2, 5
QUERIES_AT_ONCE = 256


def most_similar(support: Sequence[Example], queries: Sequence[Example], count: int) -> list[list[Example]]:
    """By the cosine of TF-IDF on character n-grams. The most similar comes last, next to the query.

    It needs no model, so a stored run's prompts can always be made again from its support set.
    """
    from sklearn.feature_extraction.text import TfidfTransformer  # planning and browsing do without scikit-learn

    from nshot.methods.ngrams import NGrams

    ngrams = NGrams(SHORTEST_NGRAM, LONGEST_NGRAM, support)
    weighting = TfidfTransformer(sublinear_tf=True).fit(ngrams.of(support))
    known, chosen = weighting.transform(ngrams.of(support)).T.tocsr(), []
    for start in range(0, len(queries), QUERIES_AT_ONCE):
        cosines = (weighting.transform(ngrams.of(queries[start : start + QUERIES_AT_ONCE])) @ known).toarray()
        order = np.argsort(cosines.round(9), axis=1, kind="stable")  # rounding settles ties alike on every machine
        chosen += [[support[number] for number in row[-count:]] for row in order]
    return chosen
