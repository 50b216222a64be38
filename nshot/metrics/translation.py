"""Exact match, and sacrebleu's chrF and BLEU as counts per example."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from nshot.metrics.outcomes import COPIED, RIGHT, Outcome

LONGEST_ECHO = 40
"""Repeating this many characters of the prompt counts as that too. Names and numbers are shorter."""

_BLEU_TOKENIZERS = {"zh": "zh", "ja": "char", "th": "char", "my": "char"}  # these scripts have no spaces


@cache
def _scorer(metric: str, language: str = "en") -> BLEU | CHRF:
    return CHRF() if metric == "chrf" else BLEU(tokenize=_BLEU_TOKENIZERS.get(language, "13a"))


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().strip(" .")


def outcome(
    query: str, answers: Sequence[str], prediction: str, language: str, metrics: Sequence[str], prompt: str = ""
) -> Outcome:
    """Exact match ignores case and a final full stop. `language` is that of the answers."""
    correct = _normal(prediction) in map(_normal, answers)
    stretches = (prediction[start : start + LONGEST_ECHO] for start in range(len(prediction) - LONGEST_ECHO + 1))
    copied = _normal(prediction) == _normal(query) or any(stretch in prompt for stretch in stretches)
    stored = RIGHT if correct else COPIED if copied else prediction
    result = Outcome(prediction=stored, correct=int(correct), total=1)
    for metric in {"chrf", "bleu"}.intersection(metrics):
        [counts] = _scorer(metric, language)._extract_corpus_statistics([prediction], [[answer] for answer in answers])
        setattr(result, metric, counts)
    return result


def score(totals: np.ndarray, metric: str) -> float:
    return float(_scorer(metric)._compute_score_from_stats([int(total) for total in totals]).score)


def signature(metric: str, language: str) -> str:
    """sacrebleu's description of its settings. It knows them only once it has scored something."""
    return str(_scorer(metric, language).get_signature())
