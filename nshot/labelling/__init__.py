"""A user's own classifier: it is fitted on their labelled texts, and labels the rest."""

USUAL_ACCURACY = 90
"""In percent: what unmarked predictions should reach, and what a forecast aims at, if the user names no figure."""
