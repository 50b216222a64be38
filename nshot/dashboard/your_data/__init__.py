"""A visitor's own file, from upload to a classifier. A public server holds it in their session's memory alone."""
