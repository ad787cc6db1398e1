"""Turning a reader's message into a request."""
