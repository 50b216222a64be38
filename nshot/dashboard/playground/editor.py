"""The widgets that edit a draft. The draft is the truth, and widgets start again from it when it is replaced."""

import random
from functools import partial
from typing import Any, NoReturn

import streamlit as st

from nshot.dashboard import links
from nshot.dashboard.playground import host, served
from nshot.dashboard.server import is_local
from nshot.dashboard.share import LONGEST_LINK
from nshot.drafts.draft import (
    LOCAL_CHARACTERS,
    MOST_DEMONSTRATIONS,
    PUBLIC_CHARACTERS,
    Demonstration,
    Draft,
    presets,
    read_demonstrations,
    read_labels,
    typed_labels,
)
from nshot.errors import NshotError
from nshot.export.writers import escape_markdown
from nshot.labelling.learners import labelling_methods
from nshot.report import labels

ROWS_IN_VIEW = 6
_button = partial(st.button, on_click=links.changed)


def most_characters() -> int:
    return LOCAL_CHARACTERS if is_local() else PUBLIC_CHARACTERS


def edited() -> Draft:
    """Draws the widgets, and puts their draft in the link."""
    draft = _current()
    with st.container(horizontal=True):
        st.selectbox("Start from", list(presets()), None, key="preset", on_change=_load_preset, width=220)
        models = list(dict.fromkeys([*_offered(), draft.model]))
        any_model = "Type any causal model's Hugging Face id, or a folder." if is_local() else None
        style: dict[str, Any] = {
            "key": _key("model"),
            "accept_new_options": is_local(),
            "help": any_model,
            "width": 380,
            "on_change": links.changed,
        }
        changes: dict[str, Any] = {
            "model": st.selectbox("Model", models, models.index(draft.model), **style) or draft.model
        }

    left, right = st.columns([2, 3], gap="medium")
    with left:
        changes["directive"] = _field("Directive", draft.directive, help="The instruction.")
        query = st.container()
        explained = "For classification: the possible answers, separated by commas."
        typed = _field(
            "Labels", typed_labels(draft.labels), placeholder="None: the model writes its answer", help=explained
        )
        changes["labels"] = read_labels(typed)
        with st.expander("Layout"):
            st.caption("{text} stands for an input, {pair} for its second text, and \\\\n for a line break.")
            for name, title in (
                ("template", "Template"),
                ("delimiter", "Before an answer"),
                ("separator", "Separator"),
            ):
                changes[name] = _field(title, getattr(draft, name).replace("\n", r"\n")).replace(r"\n", "\n")
        draft = draft.model_copy(update=changes)
        with query:
            changes["text"] = _field("Query", draft.text, help="The input to solve.")
            if draft.has_pairs:
                changes["pair"] = _field("Second text", draft.pair)
        others = labels.listed([method.title for method in labelling_methods()])
        switches = {
            "calibrate": ("Calibrate", "Corrects the prompt's bias towards some labels, measured on empty inputs."),
            "prototypes": (f"Compare with {others}", "These learn from the same demonstrations, with no prompt."),
        }
        with st.container(horizontal=True):
            for name, (title, explained) in switches.items():
                changes[name] = st.toggle(
                    title, getattr(draft, name), _key(name), explained, links.changed, disabled=not draft.labels
                )
    with right:
        draft = _demonstrations(draft.model_copy(update=changes))

    st.session_state["draft"] = draft
    packed, untouched = draft.packed(), draft == _first()
    links.write("prompt", [] if untouched or len(packed) > LONGEST_LINK else [packed])
    links.pin("prompt", [packed])
    return draft


def _demonstrations(draft: Draft) -> Draft:
    st.markdown(":small[Demonstrations]", help="Solved examples, in the order in which the model reads them.")
    rows, moved, removed = [], None, None
    tall = len(draft.demonstrations) > ROWS_IN_VIEW
    with st.container(height=320 if tall else "content", border=tall, gap="xsmall"):
        for n, row in enumerate(draft.demonstrations):
            with st.container(horizontal=True, wrap=False, gap="xsmall", vertical_alignment="center"):
                hidden = {"label_visibility": "collapsed"}
                text = _field(f"Input {n + 1}", row.text, placeholder="Input", **hidden)
                pair = _field(f"Second text {n + 1}", row.pair, **hidden) if draft.has_pairs else row.pair
                answer = _field(f"Answer {n + 1}", row.answer, placeholder="Answer", width=110, **hidden)
                if _button("↑", _key(f"up {n}"), "Move up", type="tertiary", disabled=not n):
                    moved = n
                if _button("✕", _key(f"remove {n}"), "Remove", type="tertiary"):
                    removed = n
            rows.append(Demonstration(text=text, pair=pair, answer=answer))

    def replace(new: list[Demonstration]) -> NoReturn:
        _start_from(draft.model_copy(update={"demonstrations": tuple(new)}))
        st.rerun()

    if moved:
        replace([*rows[: moved - 1], rows[moved], rows[moved - 1], *rows[moved + 1 :]])
    if removed is not None:
        replace(rows[:removed] + rows[removed + 1 :])
    with st.container(horizontal=True):
        if _button("Add", icon=":material/add:", disabled=len(rows) >= MOST_DEMONSTRATIONS):
            replace([*rows, Demonstration()])
        if _button("Shuffle", icon=":material/shuffle:", disabled=len(rows) < 2):
            replace(random.sample(rows, len(rows)))
        if _button("Clear", icon=":material/delete:", disabled=not rows):
            replace([])
        with st.popover("Paste", icon=":material/content_paste:"), st.form(_key("paste"), border=False):
            hint = "input => answer on each line, or columns from a spreadsheet"
            pasted = st.text_area("Demonstrations to add", placeholder=hint, max_chars=most_characters(), width=420)
            if st.form_submit_button("Add these", on_click=links.changed):
                try:
                    if len(both := [*rows, *read_demonstrations(pasted)]) > MOST_DEMONSTRATIONS:
                        raise NshotError(f"Give at most {MOST_DEMONSTRATIONS} demonstrations.")
                    replace(both)
                except NshotError as error:
                    st.error(escape_markdown(error.cause))
    return draft.model_copy(update={"demonstrations": tuple(rows)})


def _current() -> Draft:
    if (asked := links.asked("prompt")) is not None or "draft" not in st.session_state:
        draft = Draft.unpacked(asked[0]) if asked else _first()
        if draft is None:
            st.warning("The link's prompt is damaged or cut short, so this is the usual one. Ask for the link again.")
        elif draft.model and draft.model not in _offered():  # a link may not name a folder or a download
            links.left_out("model", draft.model)
        draft = draft or _first()
        _start_from(draft if draft.model in _offered() else draft.model_copy(update={"model": host.default()}))
    return st.session_state["draft"]


def _offered() -> list[str]:
    return [*host.listed(), *served.listed()]


def _first() -> Draft:
    return next(iter(presets().values())).model_copy(update={"model": host.default()})


def _load_preset() -> None:
    links.changed()
    if name := st.session_state["preset"]:
        _start_from(presets()[name].model_copy(update={"model": st.session_state["draft"].model}))


def _start_from(draft: Draft) -> None:
    st.session_state.update(draft=draft, edition=st.session_state.get("edition", 0) + 1)


def _key(name: str) -> str:
    return f"draft-{st.session_state['edition']}-{name}"


def _field(title: str, value: str, **style: Any) -> str:
    return st.text_input(title, value, key=_key(title), on_change=links.changed, **style)[: most_characters() + 1]
