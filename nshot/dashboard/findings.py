"""A few comparisons that sum the shipped results up. Each is left out where its results are missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nshot.methods.in_context.method import IN_CONTEXT
from nshot.methods.quickfit.method import QUICKFIT
from nshot.methods.transfer.method import TRANSFER
from nshot.report import labels
from nshot.report.means import in_shared_languages
from nshot.report.series import series_id, system_id
from nshot.store.averages import Gain, gain_of
from nshot.store.results import Result

MINILM, MBERT, SMOL = QUICKFIT.default_model, TRANSFER.default_model, IN_CONTEXT.default_model


class Side(NamedTuple):
    method: str
    model: str
    shots: int


class Comparison(NamedTuple):
    task: str
    first: Side
    second: Side
    wording: str
    """Its two places take the two sides' scores."""


COMPARISONS = (
    Comparison(
        "sib200",
        Side("quickfit", MINILM, 4),
        Side("prototypes", MINILM, 4),
        "With 4 labelled texts per topic, QuickFit, which also reads the topics' names and unlabelled texts, gets "
        "{:.1f}% of topics right, and prototypes on the same encoder get {:.1f}%.",
    ),
    Comparison(
        "ud-pos",
        Side("transfer", MBERT, 50),
        Side("transfer", MBERT, 0),
        "After training on English, mBERT tags {:.1f}% of another language's words rightly if it also sees 50 tagged "
        "sentences of that language, and {:.1f}% if it sees none.",
    ),
    Comparison(
        "sib200",
        Side("transfer", "FacebookAI/xlm-roberta-base", 0),
        Side("transfer", MBERT, 0),
        "Trained on the same English texts alone, XLM-R gets {:.1f}% of topics right in other languages, and mBERT "
        "gets {:.1f}%.",
    ),
    Comparison(
        "word-translation",
        Side("in-context", SMOL, 16),
        Side("in-context", SMOL, 0),
        "A small language model, SmolLM2-135M, translates {:.1f}% of words into English rightly with 16 examples in "
        "its prompt, and {:.1f}% with none.",
    ),
)


@dataclass(frozen=True)
class Finding:
    gain: Gain
    sentence: str
    link: dict[str, list[str]]
    """The parameters of the view of the Shots page that shows it."""


def findings(results: Sequence[Result]) -> list[Finding]:
    shipped = [result for result in results if result.origin == "shipped" and result.is_headline]
    found = (_finding(own, [result for result in shipped if result.task == own.task]) for own in COMPARISONS)
    return [finding for finding in found if finding]


def _finding(comparison: Comparison, results: Sequence[Result]) -> Finding | None:
    """It is computed as the view computes it: over the languages that both systems have at all their shots."""
    sides, metric = (comparison.first, comparison.second), [*labels.metrics_of(comparison.task, results), ""][0]
    systems = {(side.method, side.model) for side in sides}
    if not (curves := [r for r in results if (r.system.method, r.model) in systems and r.metric == metric]):
        return None
    shared = in_shared_languages(curves)
    ours, theirs = ([r for r in shared if (r.system.method, r.model, r.shots) == side] for side in sides)
    if not (gain := gain_of(ours, theirs)) or len(gain.pairs) < 2:
        return None
    link = {
        "show": [comparison.task],
        "metric": [metric],
        "over": ["all"],
        "systems": list(dict.fromkeys(map(system_id, gain.pairs[0]))),
        "first": [series_id(ours[0])],
        "second": [series_id(theirs[0])],
    }
    return Finding(gain, comparison.wording.format(*gain.means), link)
