"""The book as tools for assistants."""
