"""A file's bytes as a document tree."""
