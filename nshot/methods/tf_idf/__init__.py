"""Logistic regression on TF-IDF of character n-grams: the floor that any pretrained model should beat."""
