"""The one tree that every format yields, and its blocks and sections."""
