"""Scores in words and tables, for the pages and the terminal alike."""
