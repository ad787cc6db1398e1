"""The author's pages and routes."""
