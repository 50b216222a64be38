import streamlit as st

from nshot.dashboard import filters, frame, links, navigation, share
from nshot.dashboard.charts import ablation, analyses, bitext
from nshot.dashboard.charts import display as charts
from nshot.dashboard.tables import display as tables
from nshot.report import labels, training_spread


def nothing(method: str, task: str) -> None:
    st.info("Too few results pass the filters for this chart. Remove one in the sidebar, or run more.")
    frame.offer_run({"task": [task]} | filters.in_a_link() | {"method": [method]})


navigation.enter()
st.markdown("What makes QuickFit work, and why does an encoder that was trained on English work in other languages?")

results = filters.filtered()
palette, phone = filters.visible().palette, frame.narrow()

st.subheader("What do label names, unlabelled texts and tuning add to QuickFit?", anchor=False)
if ablations := ablation.ablations(results):
    share.shows([one.whole for one in ablations])
    st.markdown(ablation.sentence(ablations))
    charts.show(ablation.figure(ablations), "quickfit-parts")
    st.caption(
        "Each bar is the whole recipe's accuracy minus that of the recipe without one part, on the same queries and "
        "support sets, with its paired 95% interval. QuickFit does not tune with more than 20 classes, or where the "
        "encoder already suits the task."
    )
else:
    nothing("quickfit", "emotion")

st.subheader("What does bitext buy?", anchor=False)
offered = {name: found for name, own in bitext.BREAKDOWNS.items() if (found := bitext.gains(results, own))}
if not offered:
    nothing("transfer", "sib200")
else:
    by = links.one("By", "by", list(offered), lambda name: bitext.BREAKDOWNS[name].title, width=280)
    gains = offered[by]
    if by == "family":  # a family's mean would otherwise mix tasks and their metrics
        task = links.one("Task", "families-of", bitext.tasks_of(gains), labels.task_title, "sib200", width=280)
        gains = bitext.gains([result for result in results if result.task == task], bitext.BREAKDOWNS[by])
    st.markdown(bitext.summary(gains))
    charts.show(bitext.figure(gains, palette), "bitext")
    st.caption(
        "Bitext is parallel text, and ♠ marks an encoder that was trained with it. Each point is a mean over the "
        "languages other than English, with the same training data, support sets and queries as mBERT. Bars are paired "
        "95% intervals over the queries and support sets, from one training run each. The encoders also differ in "
        "their pre-training data and vocabulary, so a gain is not bitext's alone."
    )

if spreads := training_spread.spreads(analyses.zero_shot(results)):
    st.subheader("How much does a training run vary?", anchor=False)
    tables.show(training_spread.listed(spreads), "training-seeds", "Transfer from English, by the training's seed")
    st.caption(
        "Each encoder was trained several times on the same English data, and scored with no shots on the same "
        "queries. A gap is how far the best training lies above the worst in one language. The intervals elsewhere "
        "leave this variation out, so a difference between encoders that is no larger may be chance."
    )

st.subheader("Does freezing the lower layers help?", anchor=False)
frozen = analyses.by_frozen_layers(results)
for number, points in enumerate(frozen, start=1):
    share.shows(points)
    charts.show(analyses.frozen_layers(points, palette, 2 if phone else 3), f"frozen-layers-{number}")
if not frozen:
    nothing("transfer", "sib200")
else:
    st.caption(
        "Freezing any layer also freezes the embeddings (emb.). Each setting is one training run, and the bars are 95% "
        "intervals over the queries alone. Wu and Dredze found that freezing the lowest 3 to 6 layers helps."
    )

st.subheader("Does the encoder forget which language it is reading?", anchor=False)
probe = analyses.stored("language-id")
charts.show(analyses.language_id(probe), "language-id")
st.caption(
    f"A linear probe on a sentence's mean vector, with no fine-tuning, scored on {probe['examples'].iloc[0]:,} "
    "parallel SIB-200 sentences. Bars are 95% intervals. A perfect score has a wide one, since it shows no variance. "
    "Wu and Dredze report about 96 at every layer, on other data."
)

st.subheader("Do shared subwords explain transfer?", anchor=False)
if not analyses.by_overlap(results, "by_type"):
    nothing("transfer", "ud-pos")
else:
    ways = {"by_type": "Each distinct subword once", "by_token": "Every occurrence"}
    column = links.one("Count", "count", list(ways), ways.__getitem__, width=260)
    panels = [(labels.short_title(next(iter(own)).task), own) for own in analyses.by_overlap(results, column)]
    title = "Zero-shot mBERT against subword overlap with English"
    x_title = "Test subwords seen in English training (%)"
    charts.show(analyses.scatters(panels, x_title, title, palette, 1 if phone else 3), "overlap")
    st.caption(
        "r is Pearson's correlation. English is left out, and so is any language that is mostly unknown tokens. "
        "Related languages share both subwords and grammar, so it shows no cause."
    )

st.subheader("Is parsing harder further from English?", anchor=False)
if not (by_system := analyses.by_distance(results)):
    nothing("transfer", "ud-parsing")
else:
    panels = []
    for points in by_system:
        first = next(iter(points))
        panels.append((f"{labels.system(first)}, {labels.origin(first)}", points))
        share.shows(points)
    title = "Zero-shot parsing against distance from English"
    chart = analyses.scatters(panels, "Distance from English", title, palette, 1 if phone else 3)
    charts.show(chart, "distance")
    st.caption("The distances are those in Wu and Dredze's parsing table. Both panels show the same languages.")
