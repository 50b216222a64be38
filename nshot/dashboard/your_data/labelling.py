"""The steps of the Your data page in which a visitor types: the categories, the labels, and corrections."""

import uuid
from pathlib import Path

import streamlit as st

from nshot.dashboard.playground import host
from nshot.dashboard.server import is_local
from nshot.dashboard.your_data import downloads, rows
from nshot.dashboard.your_data.notebook import CATEGORIES, MOST_CHARACTERS, SKIPPED, row_key
from nshot.dashboard.your_data.rows import Batch, Row
from nshot.dashboard.your_data.work import Work
from nshot.export.writers import escape_markdown
from nshot.formats.labels import labels_of
from nshot.formats.output import ExtendedTable
from nshot.formats.table import listed
from nshot.methods.quickfit.method import QUICKFIT
from nshot.models.known import facts
from nshot.report import encoders
from nshot.store.catalogue import open_catalogue
from nshot.tasks.own.data import UNSTATED

BATCH_ROWS = 10
SUGGESTING, CHECKING = "suggesting", "checking"


def _box_holding(categories: str) -> str:
    """Categories that came from elsewhere get a new box. A message on its way from the browser still carries the old
    box's text, and that would count as typed over them."""
    key = st.session_state.get("categories-box")
    if key is None or st.session_state.get(key) != categories:
        key = st.session_state["categories-box"] = uuid.uuid4().hex
    return str(key)


def categories(work: Work) -> None:
    st.subheader("2. Categories", anchor=False)
    notebook, in_file = work.notebook, work.as_uploaded.labels
    typed = notebook.value(CATEGORIES) or ""
    key = _box_holding(typed)

    def keep() -> None:
        if st.session_state[key] != typed:  # Streamlit also calls this for a box that has just been replaced
            notebook.write({CATEGORIES: st.session_state[key]})

    if in_file:
        st.markdown(escape_markdown(f"The file has {listed(in_file, 12)}. You may add others, or describe these."))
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
    _warn_of_unreadable_names([*in_file, *notebook.categories()])


def _warn_of_unreadable_names(names: list[str]) -> None:
    read_back, _ = labels_of(names)
    if lost := [name for name, label in zip(names, read_back, strict=True) if not label]:
        warning = (
            f"Rename {listed(lost)} before you label rows. In a file, such a name reads as several labels or as a "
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
