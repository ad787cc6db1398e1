"""What every route shares: middleware, errors and streamed replies."""
