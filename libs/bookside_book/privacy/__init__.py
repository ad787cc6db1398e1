"""Telling which of a teacher's files are not meant for readers."""
