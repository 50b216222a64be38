"""The exact prompt of one query, and the way from it to the playground."""

from pathlib import Path

import pandas as pd
import streamlit as st

from nshot.dashboard.examples.stored_run import StoredRun
from nshot.dashboard.examples.texts import RunTexts, demonstrations_of
from nshot.dashboard.playground import host
from nshot.dashboard.playground.editor import most_characters
from nshot.dashboard.server import is_local
from nshot.drafts.draft import MOST_ANSWER_TOKENS, Demonstration, Draft
from nshot.errors import NshotError
from nshot.example import Example
from nshot.export.writers import escape_markdown
from nshot.models.known import facts
from nshot.store.results import Result
from nshot.tasks.prompts import Prompt


def show(result: Result, run: StoredRun, texts: RunTexts, query: Example) -> None:
    if not (prompt := texts.prompt):
        reason = "its support set has changed" if result.method.prompts else f"{result.method.title} uses no prompt"
        st.caption(escape_markdown(f"This cannot open in the playground, since {reason}."))
        return
    count = run.outcomes["demonstrations"][query.id]
    support = demonstrations_of(result, texts, query, None if pd.isna(count) else int(count))
    if prompt.chat:
        st.caption("These turns went into the model's chat template. The playground takes plain prompts only.")
        st.json(prompt.turns(support, query, run.labels))
        return
    shown = prompt.render([prompt.demonstration(example, run.labels) for example in support], query)
    st.code(shown, language=None, wrap_lines=True, height=280 if len(shown) > 700 else "content")
    draft = as_draft(result, prompt, support, query, run.labels)
    try:
        draft.check(most_characters())
    except NshotError as refusal:
        st.caption(escape_markdown(f"This cannot open in the playground. {refusal.cause}"))
        return
    link = {"prompt": draft.packed()}
    st.page_link("pages/playground.py", label=":blue[Open in playground]", icon=":material/chat:", query_params=link)
    st.caption(escape_markdown(" ".join(differences(result, draft)) or "It gives the same answer there."))


def as_draft(result: Result, prompt: Prompt, support: list[Example], query: Example, labels: list[str]) -> Draft:
    def without_delimiter(answer: str) -> str:
        return answer.removeprefix(prompt.delimiter)

    # A run's answers get room for its longest reference. No tokenizer needs more than a token for each byte.
    room = max([prompt.max_tokens or 1, *(len(answer.encode()) * 5 // 4 for answer in query.answers)])
    return Draft(
        **prompt.model_dump(include={"directive", "template", "delimiter", "separator"}),
        labels=tuple(map(without_delimiter, prompt.candidates(query, labels))),
        demonstrations=tuple(
            Demonstration(text=e.text, pair=e.pair, answer=without_delimiter(prompt.answer(e, labels))) for e in support
        ),
        text=query.text,
        pair=query.pair,
        model=_offered_as(result) or host.default(),
        calibrate=result.system.calibration == "contextual",
        max_tokens=min(room, MOST_ANSWER_TOKENS),
    )


def _offered_as(result: Result) -> str | None:
    """A result names a model's folder without its path."""
    return next((name for name in host.listed() if result.model in (name, Path(name).name)), None)


def differences(result: Result, draft: Draft) -> list[str]:
    """Why the playground may answer otherwise than the stored run did."""
    found = []
    if not _offered_as(result):
        theirs, ours = facts(result.model).name, facts(draft.model).name
        found.append(f"The playground here does not offer {theirs}, so {ours} answers, and may answer otherwise.")
    if result.system.calibration == "batch":
        found.append("Batch calibration needs all the queries, so the playground gives the uncalibrated answer.")
    if dtype := result.system.chose("dtype"):
        found.append(f"The run was in {dtype}, and the playground is in float32, which can change a close answer.")
    if not is_local() and len(draft.rendered().encode()) > host.PUBLIC_LIMIT.prompt:  # a token has a byte or more
        found.append(f"This host answers it only if it has at most {host.PUBLIC_LIMIT.prompt:,} tokens.")
    if not draft.labels:
        found.append("An answer that reached the run's limit on length may stop at another word there.")
    return found
