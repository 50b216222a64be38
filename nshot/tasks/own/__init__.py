"""A user's own data: files, Hub datasets and tasks declared outside the package."""
