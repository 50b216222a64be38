"""Logistic regression on TF-IDF of character n-grams: the floor that any pretrained model should beat."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from nshot.errors import Skipped, require
from nshot.methods.labelling import Classifier
from nshot.methods.method import Design, Evaluation, Job, Method
from nshot.metrics import outcomes
from nshot.models.hub import ModelRef
from nshot.spec import Frozen
from nshot.tasks import Example, TaskData

MOST_FEATURES, MOST_WEIGHTS = 50_000, 1_000_000
"""The commonest n-grams are kept, and with many classes fewer, since the optimiser holds many copies of the weights."""


class Options(Frozen):
    """Common defaults, which were not tuned."""

    shortest: int = 1
    longest: int = 4
    inverse_penalty: float = 10.0


class NGrams:
    """Counts each text's n-grams once. Characters serve every script, with or without spaces."""

    def __init__(self, examples: Sequence[Example]) -> None:
        options = self._options = Options()
        self._rows = {text: n for n, text in enumerate(dict.fromkeys((e.text, e.pair) for e in examples))}
        sizes = (options.shortest, options.longest)
        count = HashingVectorizer(analyzer="char_wb", ngram_range=sizes, alternate_sign=False, norm=None).transform
        self._counts = sparse.hstack([count(side) for side in zip(*self._rows, strict=True)], "csr")

    def log_probabilities(
        self, support: Sequence[Example], queries: Sequence[Example], labels: Sequence[str]
    ) -> np.ndarray:
        """[queries, labels]. The vocabulary and its weights come from the support set alone."""
        known, asked = (self._counts[[self._rows[e.text, e.pair] for e in part]] for part in (support, queries))
        numbers = {label: number for number, label in enumerate(labels)}
        targets = [numbers[example.label] for example in support]
        scores = np.full((len(queries), len(labels)), -np.inf)
        if len(classes := sorted(set(targets))) == 1:
            scores[:, classes] = 0
            return scores
        present, texts = np.unique(known.indices, return_counts=True)
        kept = np.sort(present[np.argsort(-texts, kind="stable")[: min(MOST_FEATURES, MOST_WEIGHTS // len(classes))]])
        weights = TfidfTransformer(sublinear_tf=True).fit(known[:, kept])
        with warnings.catch_warnings(), threadpool_limits(1, "blas"):  # on vectors this short, threads triple the time
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")  # as it is with one shot
            model = LogisticRegression(C=self._options.inverse_penalty).fit(weights.transform(known[:, kept]), targets)
        logits = model.decision_function(weights.transform(asked[:, kept]))
        scores[:, classes] = logits if logits.ndim > 1 else np.stack([np.zeros_like(logits), logits], axis=1)
        return np.asarray(log_softmax(scores, axis=1))


class TfIdf(Method):
    version = 1
    default_model = "character n-grams"
    kinds = ("classification",)
    accepts = Frozen

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        super().__init__(model, data, settings)
        self._ngrams: NGrams | None = None

    @classmethod
    def find_model(cls, name: str | None, settings: Mapping[str, Any]) -> ModelRef:
        require(name in (None, cls.default_model), "tf-idf uses no model. Leave --model out.")
        return ModelRef(cls.default_model, "")

    def classifier(self, texts: Sequence[Example]) -> Classifier:
        """For support sets and queries from among these texts."""
        return NGrams(texts).log_probabilities

    def design(self, language: str, shots: int, support_language: str) -> Design:
        if not shots:
            raise Skipped("tf-idf needs examples of each class. Use 1 shot or more.")
        return Design(options=Options(), setting="in-language")

    def tokens(self, jobs: Sequence[Job]) -> float:
        return 0

    def prepare(self, jobs: Sequence[Job]) -> None:
        self._ngrams = NGrams([example for job in jobs for example in (*job.support, *job.queries)])

    def evaluate(self, job: Job) -> Evaluation:
        assert self._ngrams, "prepare comes first"
        scores = self._ngrams.log_probabilities(job.support, job.queries, job.labels)
        found = outcomes.labelled([query.label for query in job.queries], job.labels, scores, keep=not job.spec.seed)
        return Evaluation(outcomes=found, environment={"scikit-learn": sklearn.__version__})
