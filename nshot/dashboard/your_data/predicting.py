"""The last step of the Your data page: predictions for the other texts, and the classifier to take away."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from nshot.dashboard.your_data import downloads, upload
from nshot.dashboard.your_data.scoring import COMPARING
from nshot.dashboard.your_data.work import Work
from nshot.export.writers import escape_markdown
from nshot.formats.output import ExtendedTable
from nshot.formats.reading import Reading
from nshot.formats.table import shortened
from nshot.labelling.learners import can_learn, labelling_methods
from nshot.methods.method import Method
from nshot.report import advice

if TYPE_CHECKING:
    from nshot.labelling.fitted import Judged

PREDICTING, ROWS_SHOWN = "predicting", 8


@dataclass(frozen=True)
class Predicted:
    method: Method
    queries: Reading | None
    rows: list[int]
    judged: "Judged"


def section(work: Work) -> None:
    st.subheader("7. Label the rest, and take the classifier away", anchor=False)
    unlabelled = len(work.corpus.examples) - len(work.corpus.labelled)
    instead = f", in place of the {unlabelled:,} unlabelled rows" if unlabelled else ""
    queries, _ = upload.reading_of(f"Optional: a file of new texts{instead}", upload.QUERIES, work.reading.layout)
    if upload.held(upload.QUERIES) and not queries:
        return
    before: Predicted | None = work.results.get(PREDICTING)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = _choose_method(work, before)
        if before and (before.method is not method or before.queries is not queries):
            del work.results[PREDICTING]
        if work.is_due(PREDICTING):
            title = "Predict" if queries or unlabelled else "Fit the classifier"
            st.button(title, type="primary", on_click=work.want, args=(PREDICTING,), icon=":material/label:")
    predicted = work.result(PREDICTING, "Predicting", lambda: _predicted(work, queries, method))
    if not predicted:
        return
    if work.is_outdated(PREDICTING):
        st.caption("The labels or the encoder have changed since these predictions.")
    if predicted.rows:
        _show(work, predicted)
    classifier, name = predicted.judged.classifier, f"{Path(work.reading.name).stem}-classifier.zip"
    with st.container(horizontal=True, vertical_alignment="center"):
        content = lambda: classifier.saved().zipped()  # noqa: E731
        st.download_button("Download the classifier", content, name, on_click="ignore", icon=":material/download:")
        st.caption("`nshot predict --classifier FILE` uses it, and so does `nshot.Classifier.load(FILE)` in Python.")


def _choose_method(work: Work, before: Predicted | None) -> Method:
    """It starts on the method that did best in a comparison."""
    methods = {own.name: own for own in labelling_methods() if can_learn(own, work.corpus)}
    first = next(iter(methods))
    if before:
        first = before.method.name
    elif compared := work.results.get(COMPARING):
        first = advice.ranked_curves(compared)[0][0].system.method
    start = list(methods).index(first) if first in methods else 0
    return methods[st.selectbox("Method", list(methods), start, lambda name: methods[name].heading, width=200)]


def _predicted(work: Work, queries: Reading | None, method: Method) -> Predicted:
    from nshot.labelling import predictions  # scipy's optimisers take memory that browsing can spare

    if queries:
        predictions.check_pairs(work.reading.has_pairs, queries)
    own = work.reading_with_typed_labels()
    asked = predictions.rows_to_predict(queries or own, every_row=bool(queries))
    inputs, model = list(asked.values()), work.model_for(method)
    classifier = predictions.classifier_for(work.corpus, own.layout, inputs, method, model, work.shared, quick=True)
    return Predicted(method, queries, list(asked), classifier.judged(inputs))


def _show(work: Work, predicted: Predicted) -> None:
    from nshot.labelling.fitted import Verdict
    from nshot.labelling.predictions import remarks_on

    title = "How accurate must the rows be that nobody reviews?"
    work.accuracy = accuracy = st.slider(title, 50, 99, work.accuracy, format="%d%%", key="accuracy", width=420)
    reading, verdicts = predicted.queries or work.reading, predicted.judged.verdicts(accuracy)
    assert reading.table and reading.layout, "texts to classify come from a table"
    by_row, typed = dict(zip(predicted.rows, verdicts, strict=True)), {} if predicted.queries else work.typed_by_row()
    output = ExtendedTable(reading.table, reading.layout, Verdict._fields, by_row, typed)
    own_format = downloads.own_format(reading.name)
    remarks = [*remarks_on(predicted.judged.classifier, verdicts, accuracy), *output.remarks(own_format)]
    st.markdown(escape_markdown(" ".join(remarks)))
    texts = dict(zip(reading.rows, reading.examples, strict=True))
    first = [
        (shortened(texts[row].text, upload.CHARACTERS_SHOWN), label, round(chance, 2), second or "", mark or "")
        for row, (label, chance, second, mark) in list(by_row.items())[:ROWS_SHOWN]
    ]
    upload.show_rows(pd.DataFrame(first, columns=["text", *(name.replace("_", " ") for name in Verdict._fields)]))
    with st.container(horizontal=True):
        for suffix in dict.fromkeys([own_format, ".xlsx", ".csv"]):
            downloads.button(f"Download {suffix}", output, "predictions", suffix)
