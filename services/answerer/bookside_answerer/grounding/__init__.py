"""Checking a written answer against the passages that it cites."""
