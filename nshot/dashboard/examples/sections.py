"""The parts of the Examples page."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from nshot import languages
from nshot.dashboard import frame, links
from nshot.dashboard.charts import display as charts
from nshot.dashboard.charts.style import point_id
from nshot.dashboard.examples import confusion, prompts, sentences
from nshot.dashboard.examples.stored_run import StoredRun, disagreements, errors, stored_run
from nshot.dashboard.examples.texts import RunTexts, texts_of
from nshot.dashboard.tables import display as tables
from nshot.errors import NotDownloaded, NshotError
from nshot.example import WORD_KINDS, Example
from nshot.export.sheet import Sheet, without_empty_columns
from nshot.export.writers import escape_markdown
from nshot.metrics.outcomes import COPIED, RIGHT
from nshot.report import labels
from nshot.report.series import preference
from nshot.store.results import Result
from nshot.store.significance import LEVEL, p_value
from nshot.tasks import all_tasks

ROWS, SENTENCES_SHOWN, QUERIES_LISTED = 50, 8, 500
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


def by_label(result: Result, run: StoredRun) -> None:
    kind = result.kind
    if not (pairs := confusion.label_pairs(run.outcomes, kind)):
        return
    many = len(set(sum(pairs, ()))) > 10
    both = st.container(horizontal=not many)  # it wraps where the window is too narrow for both
    chart, table = both.container(width="stretch" if many or frame.narrow() else 470), both.container(width="content")
    figure = confusion.figure(pairs, "words" if kind in WORD_KINDS else "queries", _about(result))
    with chart:
        charts.show(figure, "confusion", wide=many, characters=120 if many else 62)
    with table:
        st.markdown("**Scores by label**", help=labels.TERMS["per label"])
        tables.show(confusion.per_label(run.outcomes, kind), "labels", f"{_about(result)}: scores by label")
    if kind in WORD_KINDS:
        kept = run.outcomes["prediction"].count()
        caption = f"From the {kept:,} sentences whose predictions were kept, of {len(run.outcomes):,}."
        if kind == "parsing":
            caption += " The scores by label need the right head too, and count punctuation."
        st.caption(caption)


def mistakes(result: Result, run: StoredRun, texts: RunTexts) -> None:
    wrong, kind = errors(run.outcomes), result.kind
    confident = wrong["confidence"].notna().any()
    st.subheader(
        "The most confident errors" if confident else "The worst sentences" if kind in WORD_KINDS else "Errors",
        anchor=False,
    )
    if wrong.empty:
        st.caption("There are none.")
    elif kind in WORD_KINDS and texts.queries:
        st.caption("Wrong arcs are dashed." if kind == "parsing" else "A wrong tag is struck out, above the true one.")
        _sentences(_page_of(wrong, SENTENCES_SHOWN, "errors", point_id(result)), texts, kind, {"prediction": ""})
    else:
        st.caption(f"There are {len(wrong):,}. Click one for more.")
        shown = _listed(_page_of(wrong, ROWS, "errors", point_id(result)), texts, {"prediction": "Predicted"})
        tables.show(shown, "errors", f"{_about(result)}: errors")


def against(result: Result, run: StoredRun, rivals: dict[str, Result], texts: RunTexts, kind: str) -> None:
    st.subheader("Where two systems disagree", anchor=False)
    names = {key: labels.full_name(rival) for key, rival in rivals.items()}
    closest = max(rivals, key=lambda key: (rivals[key].shots == result.shots, preference(rivals[key])))
    other = rivals[
        links.one("Other system", "against", list(rivals), names.__getitem__, closest, point_id(result), width=480)
    ]
    theirs = stored_run(other, run.seed)
    split = disagreements(run.outcomes, theirs.outcomes)
    sentence = (
        f"This system ({labels.full_name(result)}) makes fewer mistakes on {(split['lead'] > 0).sum():,} queries, and "
        f"the other ({labels.full_name(other)}) on {(split['lead'] < 0).sum():,}. "
        f"Over all support sets they score {result.value:.1f} and {other.value:.1f}"
    )
    if (p := p_value(result, other)) is not None:
        sentence += f", a difference that is {'significant' if p < LEVEL else 'not significant'} ({labels.p_value(p)})"
    st.markdown(escape_markdown(f"{sentence}."))
    split = split.dropna(subset=["prediction", "other"]).sort_values("lead", key=abs, ascending=False, kind="stable")
    if kind in WORD_KINDS and texts.queries:
        _sentences(split.head(3), texts, kind, {"prediction": "This system", "other": "The other system"})
    elif len(split):
        shown = _listed(split.head(ROWS), texts, {"prediction": "This system", "other": "The other"})
        tables.show(shown, "disagreements", f"{_about(result)}: against {labels.full_name(other)}")


def exact_prompt(result: Result, run: StoredRun, texts: RunTexts) -> None:
    in_order = dict.fromkeys([*errors(run.outcomes).index, *run.outcomes.index])
    if not texts.prompt or not (known := [name for name in in_order if name in texts.queries]):
        return
    st.subheader("The exact prompt", anchor=False)
    names = {name: f"{n}. {_text(texts.queries[name])[:120]}" for n, name in enumerate(known[:QUERIES_LISTED], start=1)}
    chosen = links.one("Query", "query", list(names), names.__getitem__, scope=point_id(result))
    prompts.show(result, run, texts, texts.queries[chosen])


@st.dialog("One query", width="large")
def _picked(result: Result, run: StoredRun, texts: RunTexts, name: str) -> None:
    row = _listed(run.outcomes.loc[[name]], texts, {"prediction": "Predicted"})
    for column, cell in zip(row.columns, row.lines[0].cells, strict=True):
        st.markdown(f"**{column.name}:** {escape_markdown(cell.text)}")
    if name in texts.queries:
        prompts.show(result, run, texts, texts.queries[name])
    else:
        st.caption("Its prompt can be shown once the texts are downloaded.")


def open_picked(result: Result, run: StoredRun, texts: RunTexts) -> None:
    if (name := frame.picked_row()) in run.outcomes.index:
        _picked(result, run, texts, str(name))


def _page_of(outcomes: pd.DataFrame, size: int, name: str, scope: str) -> pd.DataFrame:
    starts = [str(start) for start in range(0, len(outcomes), size)]

    def label(start: str) -> str:
        return f"{int(start) + 1:,} to {min(int(start) + size, len(outcomes)):,} of {len(outcomes):,}"

    start = int(links.one("Rows", name, starts, label, scope=scope, width=220))
    return outcomes.iloc[start : start + size]


def _sentences(outcomes: pd.DataFrame, texts: RunTexts, kind: str, captions: dict[str, str]) -> None:
    known = outcomes[outcomes.index.isin(list(texts.queries))]
    for name, outcome in known.iterrows():
        words = texts.queries[str(name)].words
        st.html("".join(sentences.drawn(words, kind, outcome[c], outcome["gold"], captions[c]) for c in captions))


def _listed(outcomes: pd.DataFrame, texts: RunTexts, answers: dict[str, str]) -> Sheet:
    rows = []
    for name, outcome in outcomes.iterrows():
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
    sheet = Sheet.of(without_empty_columns(pd.DataFrame(rows)))
    named = zip(sheet.lines, outcomes.index, strict=True)
    return replace(sheet, lines=[replace(line, pick=name) for line, name in named])


def _about(result: Result) -> str:
    return f"{labels.short_title(result.task)} in {languages.name(result.language)}, {labels.full_name(result)}"


def _text(query: Example) -> str:
    return " · ".join(filter(None, [query.text, query.pair]))
