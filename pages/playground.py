import streamlit as st

from nshot.dashboard import links, navigation
from nshot.dashboard.playground import answers, editor, host, meter, served, tagging
from nshot.dashboard.server import is_local
from nshot.errors import NshotError
from nshot.export.writers import escape_markdown

TOOLS = {"prompt": "Write a prompt", "tag": "Tag or parse a sentence"}

navigation.enter()
with st.sidebar:
    tool = links.one("What to try", "tool", list(TOOLS) if is_local() else ["prompt"], TOOLS.__getitem__)
links.write(
    "tool", [tool]
)  # an empty address would look like a click on the page's name, and Back would not restore it

if tool == "tag":
    tagging.section()
else:
    draft = editor.edited()
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button("Run", type="primary", icon=":material/play_arrow:", on_click=links.changed)
        gauge = st.container(width=320, key="meter")
    draft.check(editor.most_characters())
    if strays := [example for example in draft.support if draft.labels and not example.label]:
        st.caption(f"The answer “{escape_markdown(strays[0].answers[0])}” is not among the labels.")

    if clicked:
        try:
            st.session_state["answered"] = answers.answer(draft)
        except NshotError as error:
            st.error(escape_markdown(error.cause))
    answered = st.session_state.get("answered")
    answered = answered if answered and answered.draft == draft else None  # only beside the prompt that gave them
    answers.cards(draft, answered)
    if answered and draft.support:
        answers.growth(answered)
    st.caption(
        "The built-in models are small and English-centred, so expect mistakes. Label probabilities sum to 100%."
    )

    if draft.model not in served.listed() and (measured := meter.measure(draft.model, draft.rendered())):
        used, window = measured
        limit = window if is_local() else min(window, host.PUBLIC_LIMIT.prompt)
        allowed = f", of which this host allows {limit:,}" if limit < window else ""
        gauge.progress(min(used / limit, 1.0), f"{used:,} tokens in a window of {window:,}{allowed}")
