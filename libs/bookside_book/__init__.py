"""Turns a book's site, source or files into passages with the addresses that readers see."""

from bookside_book.book import read_book
from bookside_book.model import Book, BookError, OutlineEntry, Passage, Role, ShownPage, Summary

__all__ = [
    "Book",
    "BookError",
    "OutlineEntry",
    "Passage",
    "Role",
    "ShownPage",
    "Summary",
    "read_book",
]
