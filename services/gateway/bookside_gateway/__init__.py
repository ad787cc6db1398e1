"""The gateway owns the HTTP contract, the limits and the widget's files."""
