"""The steps of the Your data page in which a visitor labels rows, and corrects labels."""

from pathlib import Path

import streamlit as st

from nshot.dashboard.your_data import downloads, rows
from nshot.dashboard.your_data.notebook import SKIPPED, row_key
from nshot.dashboard.your_data.rows import Batch, Row
from nshot.dashboard.your_data.work import Work
from nshot.export.writers import escape_markdown
from nshot.formats.output import ExtendedTable

BATCH_ROWS = 10
SUGGESTING, CHECKING = "suggesting", "checking"


def suggestions(work: Work) -> None:
    st.subheader("3. Label the rows that teach it most", anchor=False)
    corpus, typed, skipped = work.corpus, work.typed_by_row(), work.skipped()
    left = len(corpus.unlabelled.keys() - skipped)
    counts = f"{len(corpus.labelled):,} rows have a label, {len(typed):,} of them typed here. {left:,} texts are left"
    st.markdown(f"{counts}, and {len(skipped):,} skipped." if skipped else f"{counts}.")
    batch: Batch | None = work.results.get(SUGGESTING)
    if batch and rows.is_done(batch, SUGGESTING):
        del work.results[SUGGESTING]
        if left:
            work.want(SUGGESTING)
    if left and SUGGESTING not in work.results and work.is_due(SUGGESTING):
        st.button("Suggest rows", type="primary", on_click=work.want, args=(SUGGESTING,), icon=":material/edit:")
    with st.container():
        batch = work.result(SUGGESTING, "Choosing rows", lambda: _next_batch(work))
    if batch and batch.rows:
        st.caption(f"Each row has nshot's guess. {rows.KEYS.format('skips')}")
        rows.draw(batch, SUGGESTING, work.notebook, corpus.labels, "Next batch", "Skip")
    if typed or skipped:
        _typed_labels(work, typed, skipped)


def _next_batch(work: Work) -> Batch:
    from nshot.labelling.suggestions import candidates, suggest  # scikit-learn takes memory that browsing can spare

    skipped = work.skipped()
    learner = work.learner(list(candidates(work.corpus, BATCH_ROWS, skipped).values()))
    suggested = suggest(learner, work.corpus, BATCH_ROWS, skipped)
    return work.batch_of(
        [Row(row_key(own.content, ""), own.example, own.guess, "A guess", SKIPPED) for own in suggested]
    )


def _typed_labels(work: Work, typed: dict[int, str], skipped: set[str]) -> None:
    reading, notebook = work.reading, work.notebook
    assert reading.table and reading.layout, "texts to label come from a table"

    def erase() -> None:
        notebook.erase()
        work.results.clear()
        work.looked_at.clear()

    labelled = ExtendedTable(reading.table, reading.layout, labels=typed)
    if reading.table.unread:
        st.caption(" ".join(labelled.remarks(".xlsx")))
    with st.container(horizontal=True):
        downloads.button("Download the file with your labels", labelled, "labelled", downloads.own_format(reading.name))
        if skipped:
            again = dict.fromkeys(row_key(content, "") for content in skipped)
            st.button("Offer the skipped rows again", on_click=notebook.write, args=(again,))
        with st.popover("Start again"):
            st.markdown(escape_markdown(f"This erases all that was typed for {Path(reading.name).name}, for good."))
            st.button("Erase my labels and categories", on_click=erase)


def doubts(work: Work) -> None:
    st.subheader("5. Which labels look wrong?", anchor=False)
    if not work.corpus.labelled:
        st.caption("This needs labelled rows.")
        return
    found = work.results.get(CHECKING)
    if found and rows.is_done(found[1], CHECKING):
        del work.results[CHECKING]
    if CHECKING not in work.results:
        work.offer(CHECKING, "Check the labels", "rule")
    if found := work.result(CHECKING, "Checking each label against the others", lambda: _doubtful(work)):
        said, batch = found
        st.markdown("  \n".join(map(escape_markdown, said)))
        if batch.rows:
            st.caption(f"The most doubtful, each with the likelier label. {rows.KEYS.format('keeps the old label')}")
            rows.draw(batch, CHECKING, work.notebook, work.corpus.labels, "Done", "Keep")
        elif work.is_outdated(CHECKING):
            work.offer(CHECKING, "Check the labels", "rule")


def _doubtful(work: Work) -> tuple[list[str], Batch]:
    from nshot.labelling.doubts import check

    corpus, kept = work.corpus, work.looked_at
    checked = check(work.learner(), corpus)
    doubtful: dict[str, Row] = {}
    for doubt in checked.doubts:
        example, key = corpus.examples[doubt.position], work.keys[doubt.position]
        if doubt.is_likely_wrong and key not in kept and len(doubtful) < 2 * BATCH_ROWS:
            doubtful[key] = Row(key, example, doubt.suggestion, f"Now: {example.label}", example.label)
    said = [checked.summary(), *checked.twins]
    if kept:
        said.append("Rows that were listed before are left out.")
    kept.update(doubtful)
    return said, work.batch_of(list(doubtful.values()))
