import streamlit as st

from nshot.dashboard import navigation
from nshot.dashboard.server import is_local
from nshot.dashboard.your_data import categories, keeper, labelling, predicting, scoring, tagging, upload
from nshot.dashboard.your_data.work import Work
from nshot.export.shell import command_line
from nshot.labelling.tagging import KINDS

navigation.enter()
keeper.take_typed()
st.markdown(
    "Bring texts in any language, and the names of your categories. Label a few rows, see how far they get you, and "
    "take away labels for the rest and a classifier."
)

st.subheader("1. Your file", anchor=False)
limits = upload.bounds()
kept = "Typed labels are also saved on this computer." if is_local() else "The server never stores them."
st.caption(
    f"A column of texts, and perhaps one of labels. Up to {limits.rows:,} rows and {limits.classes} classes. Your "
    f"browser keeps the labels that you type. It keeps the file too, until you press its Close button. {kept} "
    "A shared link has neither your file nor your labels."
)
with st.container():
    reading, options = upload.reading_of("Your texts", upload.SUPPORT)
keeper.draw()

if not (reading and (file := upload.held(upload.SUPPORT))):
    st.session_state.pop("work", None)
elif reading.kind == "classification":
    work = Work.on(reading, file.notebook)
    with st.container():
        categories.section(work)
    if len(work.corpus.labels) < 2:
        st.info("Name two categories or more, and click outside the box. Or choose the file's label column above.")
    else:
        with st.container():
            labelling.suggestions(work)
        for step in (scoring.outlook, labelling.doubts, scoring.comparison):
            with st.container():
                step(work)
        predicting.section(work)
elif reading.kind in KINDS and is_local():
    tagging.section(Work.on(reading, file.notebook))
else:
    st.info(
        f"This file is for {reading.kind}, which takes too long for this page. Use a terminal on your own computer:"
    )
    commands = [["nshot", "run", "--data", reading.name]]
    if reading.kind in KINDS:
        commands.append(
            ["nshot", "predict", "--support", reading.name, "--queries", "new.txt", "--output", "out.jsonl"]
        )
    st.code("\n".join(command_line([*command, *options.flags()]) for command in commands), language=None)
