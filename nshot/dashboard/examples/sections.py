"""The parts of the Examples page."""

from typing import Any

import pandas as pd
import streamlit as st

from nshot.dashboard import links
from nshot.dashboard.charts import display as charts
from nshot.dashboard.examples import confusion, sentences
from nshot.dashboard.examples.stored_run import StoredRun, disagreements, errors, stored_run
from nshot.dashboard.examples.texts import Texts, as_draft, texts_of
from nshot.dashboard.tables import display as tables
from nshot.drafts.draft import MOST_DEMONSTRATIONS
from nshot.errors import NotAtHand, NshotError
from nshot.export import escape_markdown, without_empty_columns
from nshot.metrics.outcomes import COPIED, RIGHT
from nshot.report import labels
from nshot.store.significance import LEVEL, p_value
from nshot.tasks import Example, all_tasks
from nshot.tasks.declaration import WORD_KINDS

ROWS, SENTENCES_SHOWN = 50, 8
STORED_AS = {RIGHT: "(a reference)", COPIED: "(repeats the prompt)"}


def kind_of(row: Any) -> str:
    """A user's own task is not declared, but its run shows its kind."""
    if row.origin == "imported":
        return ""
    if row.task in all_tasks():
        return all_tasks()[row.task].kind
    tags = row.method == "transfer" and pd.isna(row.ways)
    return {"las": "parsing", "f1": "entities"}.get(row.metric, "tagging") if tags else ""


def load_texts(row: Any, run: StoredRun) -> Texts:
    """Without the dataset at hand, it offers the download, and gives no texts."""
    nothing = Texts({}, [], None)
    if row.origin == "imported" or not (task := all_tasks().get(row.task)):
        st.caption("Results hold no texts, so the examples of this one are named by their ids.")
        return nothing
    try:
        try:
            return texts_of(row, run, download=False)
        except NotAtHand:
            offer = st.empty()
            with offer.container(border=True):
                dataset = f"[{task.dataset}]({task.url})"
                st.markdown(f"The counts are stored, but the texts are in {dataset}. Licence: {task.licence}.")
                if not st.button("Download the texts", icon=":material/download:"):
                    return nothing
                with st.spinner("Downloading"):
                    texts = texts_of(row, run, download=True)
            offer.empty()
            return texts
    except NshotError:  # its message names folders, which a visitor must not see
        st.warning(f"The texts of {task.dataset} could not be read or downloaded, so only the counts are shown.")
        return nothing


def by_label(run: StoredRun, kind: str) -> None:
    if not (pairs := confusion.label_pairs(run.outcomes, kind)):
        return
    many = len(set(sum(pairs, ()))) > 10
    chart, table = (st.container(), st.container()) if many else st.columns([3, 2])
    with chart:
        charts.show(confusion.figure(pairs, "words" if kind in WORD_KINDS else "queries"), "confusion", wide=many)
    with table:
        st.markdown("**Scores by label**", help=labels.TERMS["per label"])
        tables.show(confusion.per_label(run.outcomes, kind), "labels")
    if kind in WORD_KINDS:
        kept = run.outcomes["prediction"].count()
        st.caption(
            f"From the {kept:,} sentences whose predictions were kept, of {len(run.outcomes):,}."
            + " The scores by label need the right head too, and count punctuation." * (kind == "parsing")
        )


def mistakes(run: StoredRun, texts: Texts, kind: str) -> None:
    wrong = errors(run.outcomes)
    confident = wrong["confidence"].notna().any()
    st.subheader(
        "The most confident errors" if confident else "The worst sentences" if kind in WORD_KINDS else "Errors",
        anchor=False,
    )
    if wrong.empty:
        st.caption("There are none.")
    elif kind in WORD_KINDS and texts.queries:
        st.caption("Wrong arcs are dashed." if kind == "parsing" else "A wrong tag is struck out, above the true one.")
        _sentences(wrong, texts, kind, {"prediction": ""})
    else:
        st.caption(f"{min(ROWS, len(wrong))} of {len(wrong):,}.")
        tables.show(_listed(wrong, texts, {"prediction": "Predicted"}), "errors")


def against(row: Any, run: StoredRun, rivals: dict[str, Any], texts: Texts, kind: str) -> None:
    st.subheader("Where two systems disagree", anchor=False)
    names = {key: labels.result(rival) for key, rival in rivals.items()}
    closest = max(rivals, key=lambda key: (str(rivals[key].shots) == str(row.shots), rivals[key].value))
    other = rivals[links.one("Other system", "against", list(rivals), names.__getitem__, closest, row.key, width=480)]
    theirs = stored_run(other, run.seed)
    split = disagreements(run.outcomes, theirs.outcomes)
    sentence = (
        f"This system does better on {(split['lead'] > 0).sum():,} of the queries, and "
        f"{labels.system_and_method(other)} on {(split['lead'] < 0).sum():,}. "
        f"Over all seeds they score {row.value:.1f} and {other.value:.1f}"
    )
    p = p_value(row, other)
    verdict = "." if p is None else f", a difference that is {'not ' * (p >= LEVEL)}significant ({labels.p_value(p)})."
    st.markdown(escape_markdown(sentence + verdict))
    split = split.dropna(subset=["prediction", "other"]).sort_values("lead", key=abs, ascending=False, kind="stable")
    if kind in WORD_KINDS and texts.queries:
        _sentences(split.head(3), texts, kind, {"prediction": "This system", "other": "The other system"})
    elif len(split):
        tables.show(_listed(split, texts, {"prediction": "This system", "other": "The other"}), "disagreements")


def exact_prompt(row: Any, run: StoredRun, texts: Texts) -> None:
    known = [
        name for name in dict.fromkeys([*errors(run.outcomes).index, *run.outcomes.index]) if name in texts.queries
    ]
    if not (texts.prompt and known):
        return
    st.subheader("The exact prompt", anchor=False)
    query = texts.queries[
        links.one("Query", "query", known[:500], lambda name: _text(texts.queries[name])[:120], scope=row.key)
    ]
    count = run.outcomes["demonstrations"][query.id]
    prompt, support = texts.prompt, texts.support[: None if pd.isna(count) else int(count)]
    if prompt.chat:
        st.caption("These turns of the user and the assistant went into the model's chat template.")
        st.json(prompt.turns(support, query, run.labels))
        return
    shown = prompt.render([prompt.demonstration(example, run.labels) for example in support], query)
    st.code(shown, language=None, wrap_lines=True, height=320 if len(shown) > 900 else "content")
    if len(support) > MOST_DEMONSTRATIONS:
        st.caption(f"This prompt cannot open in the playground, which takes {MOST_DEMONSTRATIONS} demonstrations.")
        return
    draft = as_draft(prompt, support, query, run.labels, row.model)
    page = "app_pages/experiment/playground.py"
    st.page_link(page, label="Open in playground", icon=":material/chat:", query_params={"prompt": draft.packed()})


def _sentences(outcomes: pd.DataFrame, texts: Texts, kind: str, captions: dict[str, str]) -> None:
    known = outcomes[outcomes.index.isin(list(texts.queries))].head(SENTENCES_SHOWN)
    for name, outcome in known.iterrows():
        words = texts.queries[str(name)].words
        st.html("".join(sentences.drawn(words, kind, outcome[c], outcome["gold"], captions[c]) for c in captions))


def _listed(outcomes: pd.DataFrame, texts: Texts, answers: dict[str, str]) -> pd.DataFrame:
    rows = []
    for name, outcome in outcomes.head(ROWS).iterrows():
        query = texts.queries.get(str(name))
        choices = dict(zip(("first", "second"), query.choices, strict=False)) if query else {}
        wording = STORED_AS | choices
        rows.append(
            {
                "Query": _text(query) if query else name,
                "True": " | ".join(query.answers)
                if query and query.answers
                else wording.get(outcome["gold"], outcome["gold"]),
                **{title: wording.get(outcome[column], outcome[column]) for column, title in answers.items()},
                "Confidence (%)": round(100 * outcome["confidence"], 1) if len(answers) == 1 else None,
            }
        )
    return without_empty_columns(pd.DataFrame(rows))


def _text(query: Example) -> str:
    return " · ".join(filter(None, [query.text, query.pair]))
