"""Runs a draft for a visitor, and shows the answers."""

from contextlib import nullcontext
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from nshot.dashboard.charts import display as charts
from nshot.dashboard.charts import style
from nshot.dashboard.playground import host, served
from nshot.dashboard.server import is_local
from nshot.dashboard.tables import display as tables
from nshot.dashboard.turns import in_turn
from nshot.drafts import live
from nshot.drafts.draft import Draft
from nshot.drafts.live import Answer
from nshot.errors import NshotError
from nshot.export.writers import escape_markdown
from nshot.labelling.learners import labelling_methods
from nshot.methods.method import Method
from nshot.models.known import facts
from nshot.models.server.endpoint import Refused


@dataclass(frozen=True)
class Answered:
    draft: Draft
    by_shots: dict[int, Answer]
    by_method: dict[str, Answer]


def answer(draft: Draft) -> Answered:
    visitor = st.session_state.setdefault("visitor", object())
    running = "Running. A model's first use downloads it."
    methods = labelling_methods() if draft.prototypes and not live.why_not_learnable(draft) else []
    if not draft.model.startswith(served.PREFIX):
        with in_turn(running):
            limit = None if is_local() else host.PUBLIC_LIMIT
            prompted = live.by_shots(draft, host.language_model(draft.model, visitor), host.in_memory(), limit)
            return Answered(draft, prompted, _by_methods(draft, methods))
    with st.spinner("Asking the server", show_time=True):  # a slow server must not hold up the other visitors
        prompted = _from_server(draft)
    with in_turn(running) if methods else nullcontext():
        return Answered(draft, prompted, _by_methods(draft, methods))


def _by_methods(draft: Draft, methods: list[Method]) -> dict[str, Answer]:
    answers = {}
    for method in methods:
        name = host.model_name(method, host.MBERT)
        model = host.found(name) if method.model_role else method.find_model(name, method.settings_type())
        answers[method.name] = live.by_method(draft, method, model, host.in_memory())
    return answers


def _from_server(draft: Draft) -> dict[int, Answer]:
    try:
        server = served.model(draft.model, draft.labels)
        if draft.calibrate and server.mode != "likelihood":
            st.caption("This server cannot score whole labels, so the answers are not calibrated.")
        return live.by_server(draft, server)
    except Refused:
        if is_local():
            raise
        # The server's own words are not for visitors.
        raise NshotError("The model's server refused the request. Try a shorter prompt.") from None


def cards(draft: Draft, answered: Answered | None) -> None:
    most = len(draft.support)
    titles = {0: "Zero-shot", 1: "One-shot", max(2, most): f"Few-shot ({most})"}
    shown = {count: title for count, title in titles.items() if count <= most}
    columns = st.columns(3)
    for number, (count, title) in enumerate(shown.items()):
        with columns[number], st.container(border=True, key=f"shots-{number}", height="stretch"):
            st.subheader(title, anchor=False)
            if answered:
                _answer(answered.by_shots[count], f"answer-{number}")
            st.caption("The exact prompt")
            text = draft.rendered(count)
            st.code(text, language=None, wrap_lines=True, height=280 if len(text) > 350 else "content")
    if draft.prototypes and draft.labels:
        methods = labelling_methods()
        for column, method in zip(st.columns(max(3, len(methods))), methods, strict=False):
            with column, st.container(border=True, height="stretch"):
                _method_card(draft, method, answered.by_method.get(method.name) if answered else None)


def _method_card(draft: Draft, method: Method, found: Answer | None) -> None:
    st.subheader(method.heading, anchor=False)
    if found:
        _answer(found, f"answer-{method.name}")
    how = [method.explanation]
    if method.model_role:
        how.append(f"The model is {facts(host.model_name(method, host.MBERT)).name.rpartition('/')[2]}.")
    how.append("It learns from the same demonstrations, without the directive. Its probabilities are not calibrated.")
    st.caption(escape_markdown(live.why_not_learnable(draft) or " ".join(how)))


def _answer(answer: Answer, key: str) -> None:
    with st.container(key=key):
        if answer.text:
            st.code(answer.text, language=None, wrap_lines=True)
        else:
            st.caption("The model gave no answer.")
    if answer.is_cut:
        st.caption("It was cut here. Layout has the limit on its length.")
    for label, probability in answer.probabilities.items():
        st.progress(min(probability, 1.0), f"{escape_markdown(label)}: {probability:.0%}")


def growth(answered: Answered) -> None:
    counts, answers = list(answered.by_shots), list(answered.by_shots.values())
    if not any(answer.probabilities for answer in answers):
        st.subheader("The answer as the shots grow", anchor=False)
        tables.show(
            pd.DataFrame({"Shots": counts, "Answer": [answer.text for answer in answers]}),
            "answers",
            "Answers by shots",
        )
        return
    traces = [
        {
            "type": "scatter",
            "x": list(map(str, counts)),
            "y": [100 * answer.probabilities.get(label, float("nan")) for answer in answers],
            "name": style.text(label),
            "marker": {
                "color": style.COLOURS[n % len(style.COLOURS)],
                "symbol": style.SYMBOLS[n % len(style.SYMBOLS)],
                "size": 8,
            },
            "showlegend": True,
        }
        for n, label in enumerate(answered.draft.labels)
    ]
    axes = {
        "xaxis": style.axis("Demonstrations", type="category"),
        "yaxis": style.axis("Probability (%)", range=[0, 103]),
    }
    charts.show(style.chart(traces, "Each label's probability as the shots grow", 200, **axes), "growth")
