"""The index in the data folder, on Qdrant Edge."""
