"""Telling which of the author's answers, if any, a question asks for."""
