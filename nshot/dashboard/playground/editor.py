"""The widgets that edit a draft. The draft is the truth, and widgets start again from it when it is replaced."""

from typing import Any

import streamlit as st

from nshot.dashboard import links
from nshot.dashboard.playground import demonstrations, host, served
from nshot.dashboard.server import is_local
from nshot.dashboard.share import LONGEST_LINK
from nshot.drafts.draft import (
    LOCAL_CHARACTERS,
    MOST_ANSWER_TOKENS,
    PUBLIC_CHARACTERS,
    Draft,
    presets,
    read_labels,
    typed_labels,
)
from nshot.export.writers import escape_markdown
from nshot.labelling.learners import labelling_methods
from nshot.models.known import facts
from nshot.report import labels

_typed_models: list[str] = []
"""In local mode, the models that the owner has typed since the server started. A link may name those too."""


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
        changes["directive"] = _area("Directive", draft.directive, help="The instruction.")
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
            limits: dict[str, Any] = {"min_value": 1, "max_value": MOST_ANSWER_TOKENS, "on_change": links.changed}
            changes["max_tokens"] = st.number_input(
                "Longest answer, in tokens", value=draft.max_tokens, key=_key("max_tokens"), **limits
            )
        draft = draft.model_copy(update=changes)
        with query:
            changes["text"] = _area("Query", draft.text, help="The input to solve.")
            if draft.has_pairs:
                changes["pair"] = _area("Second text", draft.pair)
        others = labels.in_words([method.title for method in labelling_methods()])
        switches = {
            "calibrate": ("Calibrate", "Corrects the prompt's bias towards some labels, measured on empty inputs."),
            "prototypes": (f"Compare with {others}", "These learn from the same demonstrations, with no prompt."),
        }
        with st.container(horizontal=True):
            for name, (title, explained) in switches.items():
                changes[name] = st.toggle(
                    title,
                    getattr(draft, name),
                    _key(name),
                    explained,
                    links.changed,
                    disabled=not draft.labels,
                )
        if not draft.labels:
            st.caption("These two need labels to choose among. Without any, the model writes its answer.")
    with right:
        changes["demonstrations"] = demonstrations.edited(draft.has_pairs, most_characters())
    draft = draft.model_copy(update=changes)
    if is_local() and draft.model not in _offered():
        _typed_models.append(draft.model)

    st.session_state["draft"] = draft
    packed, untouched = draft.packed(), draft == _first()
    links.write("prompt", [] if untouched or len(packed) > LONGEST_LINK else [packed])
    links.pin("prompt", [packed])
    return draft


def _current() -> Draft:
    if (asked := links.asked("prompt")) is not None or "draft" not in st.session_state:
        draft = Draft.unpacked(asked[0]) if asked else _first()
        if draft is None:
            st.warning("The link's prompt is damaged or cut short, so this is the usual one. Ask for the link again.")
        elif draft.model and draft.model not in _offered():  # a link may not name a folder or a download
            advice = "To use it, type it into Model." if is_local() else "Its answers may differ."
            name, usual = escape_markdown(draft.model[:200]), facts(host.default()).name
            st.warning(
                f"The link asks for the model “{name}”, which is not listed here, so {usual} is chosen. {advice}"
            )
        draft = draft or _first()
        _start_from(draft if draft.model in _offered() else draft.model_copy(update={"model": host.default()}))
    return st.session_state["draft"]


def _offered() -> list[str]:
    return [*host.listed(), *served.listed(), *_typed_models]


def _first() -> Draft:
    return next(iter(presets().values())).model_copy(update={"model": host.default()})


def _load_preset() -> None:
    links.changed()
    if name := st.session_state["preset"]:
        _start_from(presets()[name].model_copy(update={"model": st.session_state["draft"].model}))


def _start_from(draft: Draft) -> None:
    demonstrations.start_from(draft.demonstrations)
    st.session_state.update(draft=draft, edition=st.session_state.get("edition", 0) + 1)


def _key(name: str) -> str:
    return f"draft-{st.session_state['edition']}-{name}"


def _field(title: str, value: str, **style: Any) -> str:
    return st.text_input(title, value, key=_key(title), on_change=links.changed, **style)[: most_characters() + 1]


def _area(title: str, value: str, **style: Any) -> str:
    """A field that grows with its lines."""
    typed = st.text_area(title, value, key=_key(title), on_change=links.changed, height="content", **style)
    return typed[: most_characters() + 1]
