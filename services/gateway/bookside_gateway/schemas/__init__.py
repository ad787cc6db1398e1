"""The shapes of the API's requests and replies."""
