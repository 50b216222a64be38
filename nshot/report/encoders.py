"""Which encoder to use for a language, by the shipped results."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from statistics import fmean

from nshot import languages
from nshot.methods.quickfit.method import QUICKFIT
from nshot.models.known import facts
from nshot.report import labels
from nshot.report.series import grouped
from nshot.store.results import Result

TASK, SHOTS = "sib200", 8
"""This task has the most languages, and the same texts in all of them."""
CLEAR_GAIN = 5.0


@dataclass(frozen=True)
class Better:
    """The result of another encoder, beside that of the default one with the same settings."""

    other: Result
    usual: Result


def better_encoders(results: Sequence[Result]) -> dict[str, Better]:
    """For each language that the default encoder knows badly, the encoder that does best."""
    cell = "shipped", QUICKFIT.name, TASK, SHOTS, "accuracy"
    measured = [r for r in results if (r.origin, r.system.method, r.task, r.shots, r.metric) == cell]
    found = {}
    for (language, _), alike in grouped(measured, lambda result: (result.language, result.system.choices)).items():
        best = max(alike, key=lambda result: result.value)
        for usual in alike:
            if usual.model == QUICKFIT.default_model and best.value >= usual.value + CLEAR_GAIN:
                found[language] = Better(best, usual)
    return found


def advice(better: Mapping[str, Better], codes: Set[str]) -> list[str]:
    """Where the language is not stated, or is mixed, it names all those that the default encoder knows badly."""
    if not codes & {"und", "mul"}:
        better = {code: own for code, own in better.items() if code in codes}
    said = []
    for model, others in grouped((own.other for own in better.values()), lambda result: result.model).items():
        theirs, ours = fmean(r.value for r in others), fmean(better[r.language].usual.value for r in others)
        names = labels.in_words(sorted(languages.name(result.language) for result in others), "or")
        said.append(
            f"For texts in {names}, use the encoder {model}. There, on topics with {SHOTS} shots per class, QuickFit's "
            f"accuracy averages {theirs:.0f} with it, and {ours:.0f} with {facts(QUICKFIT.default_model).name}."
        )
    return said
