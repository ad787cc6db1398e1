"""HTML from any generator as a document tree. What tags mean comes before what themes call them."""

from bookside_book.formats.html.page import parse_fragment

__all__ = ["parse_fragment"]
