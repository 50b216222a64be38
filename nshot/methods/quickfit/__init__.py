"""QuickFit: a classifier from the names of the labels, a few labelled texts and unlabelled ones."""
