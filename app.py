"""The dashboard's entry point: navigation and the shared sidebar."""

import streamlit as st

from nshot.garbage import collect_less_often

collect_less_often()  # before the slow imports

from nshot.dashboard import filters, frame, links, navigation, reloading  # noqa: E402

reloading.drop_changed_modules()

page, shows_results = navigation.current_page()
st.set_page_config(page_title=f"{page.title} · nshot")
links.begin(page.url_path)
with frame.around(page.title if page.url_path else "nshot: how far do your labels get you?", charts=shows_results):
    if shows_results:
        filters.sidebar()
    navigation.run(page)
