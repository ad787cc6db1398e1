"""Several books in one server for half an hour, with uploads and restarts."""
