"""The steps of the Your data page that follow the upload."""

from pathlib import Path

import pandas as pd
import streamlit as st

from nshot.dashboard.charts import curves, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.playground import host
from nshot.dashboard.server import is_local
from nshot.dashboard.tables import display as tables
from nshot.dashboard.your_data import upload
from nshot.dashboard.your_data.work import Work
from nshot.export.writers import escape_markdown
from nshot.formats.output import FORMATS
from nshot.formats.table import shortened
from nshot.labelling.learners import labelling_methods
from nshot.methods.quickfit.method import QUICKFIT
from nshot.metrics.scores import get_metric
from nshot.models.known import facts
from nshot.report import advice, encoders, labels
from nshot.store.catalogue import open_catalogue
from nshot.store.tables import scores_frame
from nshot.tasks.own.data import FOLDS, UNSTATED


def choose_encoder() -> str:
    """A public host has the memory for its own encoder alone."""
    usual, measured = host.model_name(QUICKFIT), open_catalogue().measured
    offered = list(dict.fromkeys([usual, *(own.other.model for own in encoders.better_encoders(measured).values())]))
    said = encoders.advice(measured, {UNSTATED}) if usual == QUICKFIT.default_model else []
    if is_local() and len(offered) > 1:
        usual = st.selectbox("Encoder", offered, format_func=lambda model: facts(model).name, width=260)
    elif said:
        said.append("Another encoder can be chosen when nshot runs on your own computer.")
    st.caption(escape_markdown(" ".join(said)))
    return usual


def comparison(work: Work) -> None:
    st.subheader("2. Which method works, and with how many labels?", anchor=False)
    st.caption("  \n".join(f"**{method.heading}.** {method.explanation}" for method in labelling_methods()))
    if work.results is None:
        if not st.button("Compare methods", type="primary", icon=":material/show_chart:"):
            return
        work.compare()
        st.rerun()
    results = work.results
    st.markdown(escape_markdown(" ".join(advice.sentences(results))))
    explained = get_metric("macro_f1").explanation
    metric = st.radio("Metric", ["accuracy", "macro_f1"], format_func=labels.metric, horizontal=True, help=explained)
    palette = style.Palette(results)
    title = "Your data: score by number of labelled examples"
    chart = curves.figure([result for result in results if result.metric == metric], [UNSTATED], palette, title)
    chart["layout"]["annotations"] = []
    charts.show(chart, "your-data", clickable=False)
    st.caption(
        f"Cross-validated in {FOLDS} folds, with repeated texts in one fold. Bars are 95% intervals over your texts "
        "and the support draws. A class with fewer examples than the shots gives all that it has."
    )
    with st.expander("The numbers"):
        columns = ["method", "shots", "support_size", "metric", "value", "low", "high"]
        tables.show(
            scores_frame(results)[columns].round(1).rename(columns={"support_size": "labels in all"}),
            "your-scores",
            title,
        )


def predictions(work: Work) -> None:
    st.subheader("3. Label the rest", anchor=False)
    unlabelled = len(work.reading.examples) - len(work.reading.labelled)
    own = f"Optional: a file of new texts, in place of the {unlabelled:,} unlabelled rows"
    queries, _ = upload.reading_of(own if unlabelled else "A file of new texts", "queries", work.reading.layout)
    if not queries and (not unlabelled or st.session_state["queries"]):
        return
    methods = {method.name: method for method in labelling_methods()}
    best = list(methods).index(advice.ranked_curves(work.results)[0][0].system.method) if work.results else 0
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = methods[st.selectbox("Method", list(methods), best, lambda name: methods[name].heading, width=200)]
        clicked = st.button("Predict", type="primary", icon=":material/label:")
    if clicked:
        work.predict(queries, method)
    if not work.predicted or work.predicted.method is not method or work.predicted.queries is not queries:
        return

    output, remarks = work.predicted.output, work.predicted.remarks
    asked, name = queries or work.reading, Path(output.table.name)
    own_format = name.suffix.lower() if name.suffix.lower() in FORMATS else ".csv"
    st.markdown(escape_markdown(" ".join([*remarks, *output.remarks(own_format)])))
    with st.container(horizontal=True):
        for suffix in dict.fromkeys([own_format, ".xlsx", ".csv"]):
            content = lambda suffix=suffix: output.encoded(suffix)  # noqa: E731
            file = f"{name.stem}-predictions{suffix}"
            st.download_button(f"Download {suffix}", content, file, on_click="ignore", icon=":material/download:")
    texts = dict(zip(asked.rows, asked.examples, strict=True))
    doubtful = sorted(output.predictions.items(), key=lambda item: item[1][1])[:10]
    st.caption("The least certain predictions, which are the best ones to check and label next:")
    rows = [
        (shortened(texts[row].text, upload.CHARACTERS_SHOWN), label, round(chance, 2))
        for row, (label, chance) in doubtful
    ]
    upload.show_rows(pd.DataFrame(rows, columns=["text", "prediction", "probability"]))
