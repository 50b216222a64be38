"""Where a result came from: its citation, or its settings and the command that computes it again."""

import json
from typing import Any

import streamlit as st

from nshot.dashboard.tables.results import examples_link
from nshot.export import escape_markdown
from nshot.report import labels
from nshot.store.catalogue import open_catalogue
from nshot.store.commands import command_of


def show(row: Any) -> None:
    if row.origin == "published":
        source: Any = open_catalogue().sources[row.source]
        st.markdown(
            f"Published in {source.authors} ({source.year}), [{source.title}]({source.url}). "
            f"A model transcribed it from {source.read_from}."
        )
        return
    run = open_catalogue().query(
        "SELECT spec, settings, environment FROM runs WHERE result_id = ? LIMIT 1", row.result_id
    )
    if row.origin == "imported":
        file = json.loads(run["settings"][0])["file"]
        st.markdown(
            escape_markdown(f"Imported on {row.created:%Y-%m-%d} from {row.source}: {file}. nshot did not run it.")
        )
        return
    st.caption(f"{labels.origin(row).capitalize()} on {row.created:%Y-%m-%d}. This command gives the same result:")
    st.code(command_of(row.result_id), language=None, wrap_lines=True)
    spec = {name: value for name, value in json.loads(run["spec"][0]).items() if name != "seed"}
    st.json({"settings": spec, "environment": json.loads(run["environment"][0])}, expanded=1)


def card(row: Any) -> None:
    with st.container(border=True, key="picked"):
        first, *rest = map(escape_markdown, labels.details(row))
        st.markdown("  \n".join([f"**{first}**", *rest]))
        if link := examples_link(row):
            page = "app_pages/explore/examples.py"
            st.page_link(page, label="See its examples", icon=":material/search:", query_params=link)
        show(row)
