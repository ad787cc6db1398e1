"""Where the index is kept: in the data folder, or on a Qdrant server."""
