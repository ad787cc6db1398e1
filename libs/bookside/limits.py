"""Limits that more than one service must agree on."""

MAX_ANSWER_CHARACTERS = 10_000
"""The API promises it, and the database refuses a longer message."""
