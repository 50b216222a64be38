import streamlit as st

from nshot.dashboard import filters, navigation, pictures
from nshot.drafts.draft import presets


def section(title: str, picture: str, words: str, page: str, label: str, **parameters: str | list[str]) -> None:
    st.subheader(title, anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.image(picture, width=320)
        with st.container(width=520):
            st.markdown(words)
            st.page_link(f"pages/{page}.py", label=f":blue[{label}]", query_params=parameters)


navigation.enter()
section(
    "Shots, support sets and queries",
    pictures.SETS,
    "A method learns from a few labelled examples, the **support set**, and is scored on other texts, the **queries**. "
    "**Shots** are the examples in the support set, counted per class in classification. nshot draws several support "
    "sets, and gives every method the same ones.",
    "shots",
    "See scores by number of shots",
)
section(
    "QuickFit",
    pictures.QUICKFIT,
    "nshot's own classifier starts from the **names** of the classes, so it can work without examples. Labelled "
    "examples correct that start, unlabelled texts show where each class lies, and the model that reads the texts is "
    "briefly tuned where that may help.",
    "your-data",
    "Try it on your own texts",
)

st.subheader("Prompting", anchor=False)
st.markdown(
    "A language model reads an instruction, any solved examples and then the query, and goes on writing. No weights "
    "change. This is also called in-context learning."
)
draft = presets()["Translation, German"]
for column, (count, name) in zip(st.columns(3), enumerate(["Zero-shot", "One-shot", "Few-shot"]), strict=True):
    column.markdown(f"**{name}**")
    column.code(draft.rendered(count), language=None, wrap_lines=True)
st.page_link("pages/playground.py", label=":blue[Try these prompts]", query_params={"prompt": draft.packed()})

section(
    "Prototypes",
    pictures.PROTOTYPES,
    "An **encoder** turns each text into a vector. A class's prototype is the mean of its examples' vectors, and a "
    "query gets the class of the nearest one. **TF-IDF** is a simple baseline that counts character sequences.",
    "playground",
    "Try prototypes beside a prompt",
    prompt=presets()["Topic, German"].model_copy(update={"prototypes": True}).packed(),
)
section(
    "Transfer",
    pictures.TRANSFER,
    "An encoder that knows many languages, such as multilingual BERT (**mBERT**) or **XLM-R**, is trained on a task in "
    "English, and then used in another language. That is zero-shot transfer. A few examples of the other language can "
    "adapt it further. Some encoders were pre-trained on **bitext**, which is translated text, and are marked ♠.",
    "baselines",
    "Compare mBERT with XLM and the bitext systems",
    **(filters.in_a_link() | {"show": ["xnli"], "task": []}),
)
