"""Tags or parses a typed sentence with a checkpoint from an earlier run."""

import streamlit as st

from nshot import languages
from nshot.dashboard.examples import sentences
from nshot.dashboard.playground import host
from nshot.dashboard.playground.answers import waiting
from nshot.methods.transfer.trained import Trained, annotate, trained, words_of
from nshot.models.known import facts


def section() -> None:
    if not (checkpoints := trained()):
        st.info("No tagger or parser has been trained on this computer yet. This trains one, and scores it on German:")
        st.code("nshot run --method transfer --task ud-pos --languages de --set training_seed=1", language=None)
        return
    with st.form("tagging", border=False):
        checkpoint = st.selectbox("Checkpoint", checkpoints, format_func=_name, width=560)
        sentence = st.text_input("Sentence", "Die Lehrerin fährt morgen nach Berlin.", max_chars=4000)
        if not st.form_submit_button("Analyse", type="primary"):
            return
    words = words_of(sentence)
    with waiting("Running"):
        encoder, head = host.held("encoder", checkpoint, checkpoint.model, checkpoint.load)
        prediction = annotate(encoder, head, words, checkpoint.language)
    st.html(sentences.drawn(words, checkpoint.task.kind, prediction))


def _name(checkpoint: Trained) -> str:
    model = facts(checkpoint.model).name.rpartition("/")[2]
    source = f"trained on {languages.name(checkpoint.language)}"
    return f"{checkpoint.task.title}: {model}, {source} ({checkpoint.weights.parent.name[:6]})"
