"""Where a result came from: its citation, or its settings and the command that computes it again."""

import streamlit as st

from nshot.dashboard import filters
from nshot.dashboard.tables.results import examples_link
from nshot.export.writers import escape_markdown
from nshot.report import labels
from nshot.store.catalogue import open_catalogue
from nshot.store.commands import command_of
from nshot.store.published import papers
from nshot.store.results import Result


def show(result: Result) -> None:
    if result.result_id is None:
        paper = papers()[str(result.system.source)]
        st.markdown(
            f"Published in {paper.authors} ({paper.year}), [{paper.title}]({paper.url}). "
            f"A model transcribed it from {paper.read_from}."
        )
        return
    _, spec, settings, environment = open_catalogue().provenance(result.result_id)
    if spec is None:
        source = f"{result.system.source}: {settings['file']}"
        st.markdown(escape_markdown(f"Imported on {result.created:%Y-%m-%d} from {source}. nshot did not run it."))
        return
    st.caption(escape_markdown(f"{result.method.heading}: {result.method.explanation}"))
    st.caption(
        f"{labels.origin(result).capitalize()} on {result.created:%Y-%m-%d}. This command computes it again, and says "
        "how far the two agree:"
    )
    st.code(command_of(result), language=None, wrap_lines=True)
    shown = spec.model_dump(mode="json", exclude_none=True, exclude={"seed"})
    st.json({"settings": shown, "environment": environment}, expanded=1)


def card(result: Result) -> None:
    with st.container(key="picked"):
        first, *rest = map(escape_markdown, labels.details(result))
        st.markdown("  \n".join([f"**{first}**", *rest]))
        if link := examples_link(result):
            parameters = {name: [value] for name, value in link.items()} | filters.in_a_link(leading_to=result)
            st.page_link(
                "pages/examples.py", label="See its examples", icon=":material/search:", query_params=parameters
            )
        show(result)
