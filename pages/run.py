import streamlit as st

from nshot.dashboard import navigation
from nshot.dashboard.running import form, job, sections
from nshot.dashboard.server import is_local

navigation.enter()
if is_local():
    st.markdown("Measure methods on a task. The results join the others on every page.")
else:
    st.markdown("This host runs no experiments. Describe one here, and run it on a computer that has nshot installed.")
status = st.container()
order = form.order()

if is_local() and job.latest:
    with status:
        sections.state_of(job.latest)
if not order.grids():
    st.info("Choose a method, and a number of shots that it can use. Prototypes and TF-IDF need at least one.")
elif is_local():
    sections.buttons(order)
    with st.expander("From a terminal"):
        sections.for_a_terminal(order)
else:
    sections.for_a_terminal(order)
