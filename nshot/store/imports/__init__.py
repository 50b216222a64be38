"""Results from other tools, as runs."""
