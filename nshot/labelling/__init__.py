"""A user's own classifier: it is fitted on their labelled texts, and labels the rest."""
