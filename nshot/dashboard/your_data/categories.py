"""The step of the Your data page in which a visitor names the categories, and chooses the encoder."""

import uuid
from collections.abc import Sequence

import streamlit as st

from nshot.dashboard.playground import host
from nshot.dashboard.server import is_local
from nshot.dashboard.your_data.notebook import CATEGORIES, MOST_CHARACTERS
from nshot.dashboard.your_data.work import Work
from nshot.export.writers import escape_markdown
from nshot.formats.labels import labels_of
from nshot.formats.table import listed
from nshot.methods.quickfit.method import QUICKFIT
from nshot.models.known import facts
from nshot.report import encoders
from nshot.store.catalogue import open_catalogue
from nshot.tasks.own.data import UNSTATED


def section(work: Work) -> None:
    st.subheader("2. Categories", anchor=False)
    notebook, in_file = work.notebook, work.as_uploaded.labels
    typed = notebook.value(CATEGORIES) or ""
    key = _box_holding(typed)

    def keep() -> None:
        if st.session_state[key] != typed:  # Streamlit also calls this for a box that has just been replaced
            notebook.write({CATEGORIES: st.session_state[key]})

    if in_file:
        advice = "You may add others, or describe these. If they are not your categories, set the label column to None."
        st.markdown(escape_markdown(f"The file has {listed(map(repr, in_file), 12)}. {advice}"))
    else:
        st.markdown("Names that say what they mean are enough for first predictions.")
    names, encoder = st.columns([3, 2], gap="medium")
    names.text_area(
        "Categories, one on each line. A description may follow a colon and a space",
        value=typed,
        key=key,
        on_change=keep,
        placeholder="billing: invoices, fees and payments\ndelivery\nreturns",
        max_chars=MOST_CHARACTERS,
        height=170,
    )
    with encoder:
        work.encoder = _choose_encoder(work.encoder)
    labels, named = work.corpus.labels, {*in_file, *work.corpus.categories}
    if others := [repr(label) for label in labels if label not in named]:
        st.markdown(escape_markdown(f"Rows that you labelled also have {listed(others)}."))
    _warn_of_unreadable_names(labels)
    if work.corpus.labelled:
        _offer_renaming(work)


def _box_holding(categories: str) -> str:
    """Categories that came from elsewhere get a new box. A message on its way from the browser still carries the old
    box's text, and that would count as typed over them."""
    key = st.session_state.get("categories-box")
    if key is None or st.session_state.get(key) != categories:
        key = st.session_state["categories-box"] = uuid.uuid4().hex
    return str(key)


def _offer_renaming(work: Work) -> None:
    def rename() -> None:
        old, new = st.session_state["old-name"], " ".join(st.session_state["new-name"].split())
        if new:
            work.rename(old, new)

    with st.popover("Rename or merge a category"), st.form("renaming", clear_on_submit=True, border=False):
        st.selectbox("Category", work.corpus.labels, key="old-name")
        st.text_input("Its new name, or the category that it joins", key="new-name", max_chars=100)
        st.form_submit_button("Rename it in every row", on_click=rename)


def _warn_of_unreadable_names(names: Sequence[str]) -> None:
    read_back, _ = labels_of(names)
    if lost := [repr(name) for name, label in zip(names, read_back, strict=True) if not label]:
        warning = (
            f"Rename {listed(lost)}. In a file, such a name reads as several labels or as a "
            "missing one, so those rows of your download would open unlabelled."
        )
        st.warning(escape_markdown(warning))


def _choose_encoder(before: str) -> str:
    """A public host has the memory for its own encoder alone."""
    usual, better = host.model_name(QUICKFIT), encoders.better_encoders(open_catalogue().measured)
    others = [own.other.model for own in better.values()]
    offered = list(dict.fromkeys([usual, *filter(None, [before]), *others])) if is_local() else [usual]
    chosen = st.selectbox(
        "Encoder, the model that reads the texts",
        offered,
        offered.index(before) if before in offered else 0,
        lambda model: facts(model).name.rpartition("/")[2],
        key="encoder",
        accept_new_options=is_local(),
        disabled=not is_local(),
    )
    said = encoders.advice(better, {UNSTATED}) if usual == QUICKFIT.default_model else []
    said.append(
        "Any Hugging Face id can be typed in." if is_local() else "On your own computer, you can choose another."
    )
    st.caption(escape_markdown(" ".join(said)))
    return chosen if chosen and is_local() else usual
