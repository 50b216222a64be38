"""From the bytes of a file to tables or sentences, and back."""
