"""The dashboard's entry point: navigation and the shared sidebar."""

import streamlit as st

from nshot.dashboard import filters, frame, links

st.set_page_config(page_icon="🌐", layout="wide")  # a Material icon here would be fetched from Google

# Beside a folder named `pages`, Streamlit greets the first link after a cold start with "Page not found".
explore = [
    st.Page("app_pages/explore/overview.py", title="Overview", icon=":material/grid_on:", default=True),
    st.Page("app_pages/explore/shots.py", title="Shots", icon=":material/show_chart:"),
    st.Page("app_pages/explore/baselines.py", title="Baselines", icon=":material/table_chart:"),
    st.Page("app_pages/explore/examples.py", title="Examples", icon=":material/search:"),
    st.Page("app_pages/explore/analysis.py", title="Analysis", icon=":material/layers:"),
]
experiment = [
    st.Page("app_pages/experiment/playground.py", title="Playground", icon=":material/chat:"),
    st.Page(
        "app_pages/experiment/your_data.py", title="Your data", icon=":material/upload_file:", url_path="your-data"
    ),
]

page = st.navigation({"Explore": explore, "Experiment": experiment})
st.set_page_config(page_title=f"{page.title} · nshot")
links.begin(page.url_path)
with frame.around(page.title if page.url_path else "nshot", charts=page in explore):
    if page in explore:
        filters.sidebar()
    else:
        filters.keep()
    page.run()
