"""The parts of the Examples page."""

import pandas as pd
import streamlit as st

from nshot.dashboard import links
from nshot.dashboard.charts import display as charts
from nshot.dashboard.charts.style import point_id
from nshot.dashboard.examples import confusion, sentences
from nshot.dashboard.examples.stored_run import StoredRun, disagreements, errors, stored_run
from nshot.dashboard.examples.texts import RunTexts, as_draft, demonstrations_of, texts_of
from nshot.dashboard.tables import display as tables
from nshot.drafts.draft import MOST_DEMONSTRATIONS
from nshot.errors import NotDownloaded, NshotError
from nshot.example import WORD_KINDS, Example
from nshot.export.sheet import without_empty_columns
from nshot.export.writers import escape_markdown
from nshot.metrics.outcomes import COPIED, RIGHT
from nshot.report import labels
from nshot.store.results import Result
from nshot.store.significance import LEVEL, p_value
from nshot.tasks import all_tasks

ROWS, SENTENCES_SHOWN = 50, 8
STORED_AS = {RIGHT: "(a reference)", COPIED: "(repeats the prompt)"}


def load_texts(result: Result, run: StoredRun) -> RunTexts:
    """Without the dataset at hand, it offers the download, and gives no texts."""
    nothing = RunTexts({}, [], None)
    if result.origin == "imported" or not (task := all_tasks().get(result.task)):
        st.caption("Results hold no texts, so the examples of this one are named by their ids.")
        return nothing
    try:
        try:
            return texts_of(result, run, download=False)
        except NotDownloaded:
            offer = st.empty()
            with offer.container(border=True):
                dataset = f"[{task.dataset}]({task.url})"
                st.markdown(f"The counts are stored, but the texts are in {dataset}. Licence: {task.licence}.")
                if not st.button("Download the texts", icon=":material/download:"):
                    return nothing
                with st.spinner("Downloading"):
                    texts = texts_of(result, run, download=True)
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
        caption = f"From the {kept:,} sentences whose predictions were kept, of {len(run.outcomes):,}."
        if kind == "parsing":
            caption += " The scores by label need the right head too, and count punctuation."
        st.caption(caption)


def mistakes(run: StoredRun, texts: RunTexts, kind: str) -> None:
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


def against(result: Result, run: StoredRun, rivals: dict[str, Result], texts: RunTexts, kind: str) -> None:
    st.subheader("Where two systems disagree", anchor=False)
    names = {key: labels.full_name(rival) for key, rival in rivals.items()}
    closest = max(rivals, key=lambda key: (rivals[key].shots == result.shots, rivals[key].value))
    other = rivals[
        links.one("Other system", "against", list(rivals), names.__getitem__, closest, point_id(result), width=480)
    ]
    theirs = stored_run(other, run.seed)
    split = disagreements(run.outcomes, theirs.outcomes)
    sentence = (
        f"This system does better on {(split['lead'] > 0).sum():,} of the queries, and "
        f"{labels.system_and_method(other)} on {(split['lead'] < 0).sum():,}. "
        f"Over all seeds they score {result.value:.1f} and {other.value:.1f}"
    )
    if (p := p_value(result, other)) is not None:
        sentence += f", a difference that is {'significant' if p < LEVEL else 'not significant'} ({labels.p_value(p)})"
    st.markdown(escape_markdown(f"{sentence}."))
    split = split.dropna(subset=["prediction", "other"]).sort_values("lead", key=abs, ascending=False, kind="stable")
    if kind in WORD_KINDS and texts.queries:
        _sentences(split.head(3), texts, kind, {"prediction": "This system", "other": "The other system"})
    elif len(split):
        tables.show(_listed(split, texts, {"prediction": "This system", "other": "The other"}), "disagreements")


def exact_prompt(result: Result, run: StoredRun, texts: RunTexts) -> None:
    known = [
        name for name in dict.fromkeys([*errors(run.outcomes).index, *run.outcomes.index]) if name in texts.queries
    ]
    if not (texts.prompt and known):
        return
    st.subheader("The exact prompt", anchor=False)
    query = texts.queries[
        links.one("Query", "query", known[:500], lambda name: _text(texts.queries[name])[:120], scope=point_id(result))
    ]
    count = run.outcomes["demonstrations"][query.id]
    prompt, support = texts.prompt, demonstrations_of(result, texts, query)[: None if pd.isna(count) else int(count)]
    if prompt.chat:
        st.caption("These turns of the user and the assistant went into the model's chat template.")
        st.json(prompt.turns(support, query, run.labels))
        return
    shown = prompt.render([prompt.demonstration(example, run.labels) for example in support], query)
    st.code(shown, language=None, wrap_lines=True, height=320 if len(shown) > 900 else "content")
    if len(support) > MOST_DEMONSTRATIONS:
        st.caption(f"This prompt cannot open in the playground, which takes {MOST_DEMONSTRATIONS} demonstrations.")
        return
    draft = as_draft(prompt, support, query, run.labels, result.model)
    link = {"prompt": draft.packed()}
    st.page_link("pages/playground.py", label="Open in playground", icon=":material/chat:", query_params=link)


def _sentences(outcomes: pd.DataFrame, texts: RunTexts, kind: str, captions: dict[str, str]) -> None:
    known = outcomes[outcomes.index.isin(list(texts.queries))].head(SENTENCES_SHOWN)
    for name, outcome in known.iterrows():
        words = texts.queries[str(name)].words
        st.html("".join(sentences.drawn(words, kind, outcome[c], outcome["gold"], captions[c]) for c in captions))


def _listed(outcomes: pd.DataFrame, texts: RunTexts, answers: dict[str, str]) -> pd.DataFrame:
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
