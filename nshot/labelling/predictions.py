"""A classifier's predictions for the rows of a user's table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nshot.errors import NshotError, require
from nshot.example import Example
from nshot.formats.reading import Reading
from nshot.formats.table import Layout
from nshot.labelling.corpus import Corpus
from nshot.labelling.fitted import NO_CLASS, UNSURE, Fitted, Verdict, fit_classifier
from nshot.methods.method import Method
from nshot.models.shared import Shared

FEW_TO_CALIBRATE = 30
_TEXT_ROLES = ("text", "pair")


def rows_to_predict(reading: Reading, every_row: bool) -> dict[int, Example]:
    """By the index of the row. Unless every row is asked for, they are those without a label."""
    if reading.kind != "classification":
        raise NshotError(f"{reading.name} is for {reading.kind}, and not a table of texts to classify.")
    pairs = zip(reading.rows, reading.examples, strict=True)
    return {row: example.unanswered() for row, example in pairs if every_row or not example.label}


def classifier_for(
    corpus: Corpus,
    layout: Layout | None,
    inputs: Sequence[Example],
    method: Method,
    model: str | None,
    shared: Shared,
    quick: bool = False,
) -> Fitted:
    """The inputs join the unlabelled texts. The classifier remembers the headers of the texts' columns."""
    fitted = fit_classifier(replace(corpus, examples=[*corpus.examples, *inputs]), method, model, shared, quick, inputs)
    if not layout or layout.header is None:
        return fitted
    headers = {role: layout.names[column] for role, column in layout.roles.items() if role in _TEXT_ROLES}
    return replace(fitted, about={"columns": headers})


def layout_expected(classifier: Fitted) -> Layout | None:
    """New texts are looked for under the headers that the labelled ones had."""
    headers: Mapping[str, str] = classifier.about.get("columns", {})
    if not headers:
        return None
    return Layout(0, 1, list(headers.values()), {role: column for column, role in enumerate(headers)})


def check_pairs(has_pairs: bool, queries: Reading) -> None:
    which = "have a second text, and those of {} lack one" if has_pairs else "lack the second text that {} has"
    require(
        has_pairs == queries.has_pairs, f"The labelled rows {which.format(queries.name)}. Give both the same columns."
    )


def remarks_on(classifier: Fitted, verdicts: Sequence[Verdict], accuracy: float) -> list[str]:
    remarks = [f"Predicted {len(verdicts):,} rows."]
    if not classifier.held_out:
        remarks.append(
            "Without two labelled rows of a class, the probabilities could not be calibrated. They and the marks for "
            "review are rough guesses."
        )
    else:
        remarks.append(f"The probabilities are calibrated on {classifier.held_out:,} cross-validated labels.")
        if classifier.held_out < FEW_TO_CALIBRATE:
            remarks.append("That is few, so they are rough.")
    marks = Counter(verdict.needs_review for verdict in verdicts)
    unmarked = [verdict.probability for verdict in verdicts if not verdict.needs_review]
    strays = f", and {marks[NO_CLASS]:,} that seem to fit no class" if classifier.means else ""
    remarks.append(f"Marked for review: {marks[UNSURE]:,} as unsure{strays}.")
    if not unmarked:
        remarks.append(f"No prediction is sure enough for an accuracy of {accuracy:g}%.")
    elif classifier.held_out:
        expected = round(100 * sum(unmarked) / len(unmarked))
        if expected >= accuracy:  # the highest probabilities are a little too high, so no more is promised
            promise = f"about {accuracy:g}% or more should be right"
        else:
            promise = f"about {expected}% should be right, where {accuracy:g}% was asked for"
        remarks.append(f"That leaves {len(unmarked) / len(verdicts):.0%} of the rows, of which {promise}.")
    return remarks
