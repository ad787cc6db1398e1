"""The console as HTML. The server renders each view, and one script fetches it with the token."""
