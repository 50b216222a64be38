"""The Your data page for tagged sentences: it trains a tagger on them, and tags raw text."""

import json
from collections.abc import Sequence
from html import escape
from typing import Any

import streamlit as st

from nshot import paths
from nshot.dashboard.playground import host
from nshot.dashboard.your_data import downloads, upload
from nshot.dashboard.your_data.work import Work
from nshot.errors import require
from nshot.formats.files import read
from nshot.formats.options import FileOptions
from nshot.formats.reading import Reading
from nshot.labelling import tagging
from nshot.methods import default_methods
from nshot.models.shared import Shared

TAGGING, TEXTS_SHOWN, CHARACTERS_SHOWN = "tagging", 30, 3000


def section(work: Work) -> None:
    st.subheader("2. Tag new texts", anchor=False)
    st.caption(
        "The first time, an encoder is fine-tuned on your sentences, which takes a few minutes. The result is kept on "
        "this computer, and the Playground offers it too."
    )
    typed = st.text_area("Texts, one on each line", work.texts_to_tag, key="texts-to-tag")
    queries, _ = upload.reading_of("Or a file of texts", upload.QUERIES, tagging.RAW_TEXTS)
    if typed != work.texts_to_tag or queries is not work.file_to_tag:
        work.results.pop(TAGGING, None)
        work.texts_to_tag, work.file_to_tag = typed, queries
    if work.is_due(TAGGING):
        st.button("Tag", type="primary", on_click=work.want, args=(TAGGING,), icon=":material/label:")
    if not (tagged := work.result(TAGGING, "Training and tagging", lambda: _tagged(work, queries or _lines(typed)))):
        return
    st.markdown(tagged.summary() + (f" These are the first {TEXTS_SHOWN}." if len(tagged.texts) > TEXTS_SHOWN else ""))
    st.html("".join(highlighted(own.text, own.spans) for own in tagged.texts[:TEXTS_SHOWN]))
    with st.container(horizontal=True):
        downloads.button("Download spans with offsets", tagged, "tagged", ".jsonl")
        downloads.button("Download CoNLL", tagged, "tagged", tagging.CONLL)


def _lines(typed: str) -> Reading | None:
    lines = [line for line in typed.splitlines() if line.strip()]
    if not lines:
        return None
    return read("texts.json", json.dumps(lines).encode(), FileOptions(), upload.bounds(), tagging.RAW_TEXTS)


def _tagged(work: Work, texts: Reading | None) -> tagging.TaggedTable:
    [method] = default_methods(work.reading.kind)
    has_untagged = len(work.reading.labelled) < len(work.reading.examples)
    require(texts or has_untagged, "Type some texts, or give a file of them.")
    tagger = tagging.fit_tagger(work.reading, host.model_name(method), Shared(paths.checkpoints(), host.shelf))
    return tagging.tag(tagger, texts or work.reading, every_row=bool(texts))


def highlighted(text: str, spans: Sequence[dict[str, Any]]) -> str:
    parts, done = [], 0
    for span in (span for span in spans if span["end"] <= CHARACTERS_SHOWN):
        marked = f"<mark>{escape(span['text'])} <small>{escape(span['label'])}</small></mark>"
        parts += [escape(text[done : span["start"]]), marked]
        done = span["end"]
    return f'<p class="highlighted" dir="auto">{"".join(parts)}{escape(text[done:CHARACTERS_SHOWN])}</p>'
