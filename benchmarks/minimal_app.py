"""The least that a Streamlit app with a filter and a plotly chart can do."""

import plotly.graph_objects as go
import streamlit as st

chosen = st.sidebar.multiselect("Language", ["French", "German", "Spanish", "Swahili"], ["German"])
notes = [{"text": name, "x": number, "y": 1} for number, name in enumerate(chosen)]
st.plotly_chart(go.Figure(go.Scatter(x=[0, 1, 2], y=[1, 3, len(chosen)]), {"annotations": notes}))
