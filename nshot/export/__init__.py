"""Tables for the terminal, the pages and users' files. Each format has one writer, and text stays text in all."""
