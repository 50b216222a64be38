import streamlit as st

from nshot.dashboard import filters, frame, links, share
from nshot.dashboard.charts import analyses
from nshot.dashboard.charts import display as charts
from nshot.report import labels
from nshot.store.catalogue import open_catalogue

NOTHING = "Too few results pass the filters for this chart. Remove one in the sidebar."

st.markdown(
    "Why does an encoder trained on English work in other languages? Wu and Dredze's questions, measured again."
)

scores = filters.filtered()
catalogue = open_catalogue()
palette, phone = filters.results().palette, frame.narrow()

st.subheader("Does freezing the lower layers help?", anchor=False)
frozen = analyses.by_frozen_layers(scores, catalogue)
share.shows(frozen)
for number, (_, rows) in enumerate(frozen.groupby(["task", "model", "metric", "basis"]), start=1):
    charts.show(analyses.frozen_layers(rows, palette, 2 if phone else 3), f"frozen-layers-{number}")
if frozen.empty:
    st.info(NOTHING)
else:
    st.caption(
        "Freezing any layer also freezes the embeddings (emb.). Each setting is one training run, and the bars are 95% "
        "intervals over the queries alone. The paper found that freezing the lowest 3 to 6 layers helps."
    )

st.subheader("Does the encoder forget which language it is reading?", anchor=False)
probe = analyses.stored("language-id")
charts.show(analyses.language_id(probe), "language-id")
st.caption(
    f"A linear probe on a sentence's mean vector, with no fine-tuning, scored on {probe['examples'].iloc[0]:,} "
    "parallel SIB-200 sentences. Bars are 95% intervals. A perfect score has a wide one, since it shows no variance. "
    "The paper reports about 96 at every layer, on other data."
)

st.subheader("Do shared subwords explain transfer?", anchor=False)
overlap = analyses.with_overlap(scores)
if overlap.empty:
    st.info(NOTHING)
else:
    ways = {"by_type": "Each distinct subword once", "by_token": "Every occurrence"}
    column = links.one("Count", "count", list(ways), ways.__getitem__, width=260)
    panels = [(labels.short_title(str(task)), rows) for task, rows in overlap.groupby("task")]
    title = "Zero-shot mBERT against subword overlap with English"
    x_title = "Test subwords seen in English training (%)"
    charts.show(analyses.scatters(panels, column, x_title, title, palette, 1 if phone else 3), "overlap")
    st.caption(
        "r is Pearson's correlation. English is left out, and so is any language that is mostly unknown tokens. "
        "Related languages share both subwords and grammar, so it shows no cause."
    )

st.subheader("Is parsing harder further from English?", anchor=False)
distant = analyses.with_distance(scores, catalogue)
if distant.empty:
    st.info(NOTHING)
else:
    by_system = [(next(rows.itertuples()), rows) for _, rows in distant.groupby("series")]
    panels = [(f"{labels.system(first)}, {labels.origin(first)}", rows) for first, rows in by_system]
    title = "Zero-shot parsing against distance from English"
    chart = analyses.scatters(panels, "distance", "Distance from English", title, palette, 1 if phone else 3)
    charts.show(chart, "distance")
    share.shows(distant)
    st.caption("The distances are those in Wu and Dredze's parsing table. Both panels show the same languages.")
