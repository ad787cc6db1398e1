"""Turns a folder of Markdown into passages with the built site's addresses. No network."""

from bookside_book.book import read_book
from bookside_book.model import Book, BookError, OutlineEntry, Passage, Role

__all__ = ["Book", "BookError", "OutlineEntry", "Passage", "Role", "read_book"]
