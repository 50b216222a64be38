import streamlit as st

from nshot.dashboard import live, model_host
from nshot.dashboard.server import is_local
from nshot.errors import NshotError
from nshot.export import escape_markdown

st.title("Playground")
st.markdown("Write a prompt, and see how the answer changes with no demonstrations, one, and all of them.")

presets = live.presets()
with st.container(horizontal=True):
    name = st.selectbox("Start from", list(presets), width=200)
    model = st.selectbox(
        "Model",
        model_host.listed(),
        model_host.listed().index(model_host.default()),
        accept_new_options=is_local(),
        help="Type any causal model's Hugging Face id, or a folder." if is_local() else None,
        width=380,
    )

preset = presets[name]
left, right = st.columns(2)
directive = left.text_input("Directive", preset["directive"], key=f"directive-{name}", help="The instruction.")
query = left.text_input("Query", preset["query"], key=f"query-{name}", help="The input to solve.")
labels = left.text_input(
    "Labels",
    preset["labels"],
    key=f"labels-{name}",
    placeholder="None: the model writes its own answer",
    help="For classification: the possible answers, separated by commas.",
)
demonstrations = right.text_area(
    "Demonstrations",
    preset["demonstrations"],
    key=f"demonstrations-{name}",
    height=236,
    help="Solved examples, one to a line: input => answer. Two columns pasted from a spreadsheet work too.",
)

clicked = st.button("Run", type="primary", icon=":material/play_arrow:")
try:
    limit = live.LOCAL_CHARACTERS if is_local() else live.PUBLIC_CHARACTERS
    prompt = live.parse(directive, demonstrations, query, labels, limit)
except NshotError as error:
    st.error(escape_markdown(str(error)))
    st.stop()

if clicked:
    try:
        with (
            st.spinner("Running. A model's first use downloads it.", show_time=True),
            model_host.borrowed(str(model)) as loaded,
        ):
            st.session_state["answered"] = (model, prompt, prompt.answers(loaded))
    except NshotError as error:
        st.error(escape_markdown(str(error)))

# Answers are shown only beside the prompt and model that gave them.
answered_by, answered, answers = st.session_state.get("answered", (None, None, []))
prompts = prompt.by_shots()
for number, (column, (title, (_, text))) in enumerate(zip(st.columns(3), prompts.items(), strict=False)):
    with column, st.container(border=True, key=f"shots-{number}", height="stretch"):
        st.subheader(title, anchor=False)
        if (answered_by, answered) == (model, prompt):
            with st.container(key=f"answer-{number}"):
                st.info(escape_markdown(answers[number].text) or "*The model ended the line without an answer.*")
            for label, probability in answers[number].probabilities.items():
                st.progress(min(probability, 1.0), f"{escape_markdown(label)}: {probability:.0%}")
        st.caption("The exact prompt")
        st.code(text, language=None, wrap_lines=True)
st.caption(
    "These models are small and English-centred, so expect mistakes. Label probabilities are scaled to sum to 100%."
)
