"""One question's way through the services."""
