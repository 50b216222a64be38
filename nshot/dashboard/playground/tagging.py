"""Tags or parses a typed sentence with a checkpoint from an earlier run."""

import streamlit as st

from nshot import languages
from nshot.dashboard.examples import sentences
from nshot.dashboard.playground import host
from nshot.dashboard.turns import in_turn
from nshot.methods.transfer.trained import TrainedTagger, trained_taggers, typed_sentence
from nshot.metrics.outcomes import arcs
from nshot.metrics.predictions import Tags, Trees
from nshot.models.known import facts
from nshot.report import labels


def section() -> None:
    if not (taggers := trained_taggers()):
        st.info("No tagger or parser has been trained on this computer yet. This trains one, and scores it on German:")
        st.code("nshot run --method transfer --task ud-pos --languages de --set training_seed=1", language=None)
        return
    with st.form("tagging", border=False):
        tagger = st.selectbox("Checkpoint", taggers, format_func=_name, width=560)
        text = st.text_input("Sentence", "Die Lehrerin fährt morgen nach Berlin.", max_chars=4000)
        if not st.form_submit_button("Analyse", type="primary"):
            return
    sentence = typed_sentence(text)
    with in_turn("Running"):
        predictions = host.shelf.get("encoder", tagger.model, tagger, tagger.predictor).predict([sentence])
    if isinstance(predictions, Trees):
        st.html(sentences.drawn(sentence.words, tagger.kind, " ".join(arcs(predictions.trees[0]))))
    elif isinstance(predictions, Tags):
        st.html(sentences.drawn(sentence.words, tagger.kind, " ".join(predictions.tags[0])))


def _name(tagger: TrainedTagger) -> str:
    model = facts(tagger.model.name).name.rpartition("/")[2]
    source = f"trained on {languages.name(tagger.language)}"
    return f"{labels.task_title(tagger.task)}: {model}, {source} ({tagger.weights.parent.name[:6]})"
