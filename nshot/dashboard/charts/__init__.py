"""A chart is a function from rows of results to a plotly figure, as plain dictionaries."""
