import streamlit as st

from nshot.dashboard import filters, first_screen, frame, navigation, share
from nshot.dashboard.charts import display as charts
from nshot.dashboard.charts import heat_map
from nshot.export.writers import escape_markdown

navigation.enter()
everything = filters.visible()
if everything.contenders:
    first_screen.show(everything.contenders)

if everything.findings:
    st.subheader("Findings", anchor=False)
with st.container(horizontal=True, key="findings"):
    for finding in everything.findings:
        estimate, languages = finding.gain.estimate, len(finding.gain.pairs)
        with st.container(border=True, width=320 if frame.narrow() else "stretch", height="stretch", gap="xsmall"):
            st.markdown(f"#### {estimate.value:+.1f} points\n{escape_markdown(finding.sentence)}", anchors=False)
            st.caption(f"Mean of {languages} languages. 95% interval {estimate.low:+.1f} to {estimate.high:+.1f}.")
            link = finding.link | filters.in_a_link()
            st.page_link("pages/shots.py", label=":blue[See the results]", query_params=link)

st.subheader("Every language at a glance", anchor=False)
results = filters.filtered()
filters.require(results)
share.shows(results)
charts.show(heat_map.figure(heat_map.columns_of(results), filters.grouping()), "languages-by-tasks", wide=True)
st.caption(
    "The sidebar's filters apply to this map, which has the tasks with the most languages, and for each the system "
    "with the most. Blue scores are measured, and grey ones are published. ≠ marks a score that cannot be compared "
    "with the paper's; point at it to see why. Shots are labelled examples in the language itself, per class for "
    "classification. An empty cell has no result."
)
