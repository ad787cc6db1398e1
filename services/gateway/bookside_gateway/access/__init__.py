"""A private class: the access code, the middleware that demands it, and signing in."""
