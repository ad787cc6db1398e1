"""Several books: finding a request's, keeping state for each, and the routes that manage them."""
