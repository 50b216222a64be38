"""A visitor's own file, from upload to predictions. It stays in their session's memory."""
