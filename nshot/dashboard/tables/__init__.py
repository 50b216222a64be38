"""Tables for pages, and their exports."""
