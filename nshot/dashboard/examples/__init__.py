"""From a score to the examples behind it."""
