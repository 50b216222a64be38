import shlex

import streamlit as st

from nshot.dashboard import navigation
from nshot.dashboard.server import is_local
from nshot.dashboard.your_data import sections, upload
from nshot.dashboard.your_data.work import Work

navigation.enter()
st.markdown(
    "Bring a spreadsheet with a few labelled texts, in any language. See how far they get you, and label the rest."
)

st.subheader("1. Your file", anchor=False)
limits = upload.bounds()
st.caption(
    f"A column of texts and a column of labels, some of which may be empty. Up to {limits.rows:,} rows and "
    f"{limits.classes} classes. The file stays in {'this computer' if is_local() else 'the server'}'s memory while "
    "this page is open. It is never stored, and a link does not carry it."
)
reading, options = upload.reading_of("Labelled texts", "support")

if not reading:
    st.session_state.pop("work", None)
elif reading.kind != "classification":
    st.info(f"This file is for {reading.kind}, which takes too long for a page. Run it from a terminal:")
    st.code(shlex.join(["nshot", "run", "--data", reading.name, *options.flags()]), language=None)
elif not reading.labelled:
    st.info("No row has a label. Choose the label column, or label some rows.")
else:
    work = Work.on(reading, sections.choose_encoder())
    sections.comparison(work)
    sections.predictions(work)
