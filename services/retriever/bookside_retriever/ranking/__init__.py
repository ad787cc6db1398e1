"""Finding the passages for a request, best first."""
