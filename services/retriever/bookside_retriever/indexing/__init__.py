"""Keeping the index equal to the book."""
