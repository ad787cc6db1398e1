"""A book that its teacher uploads: keeping the files, reading them, and publishing them."""
