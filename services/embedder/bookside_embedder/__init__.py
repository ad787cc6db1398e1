"""The embedder: every model that reads text, behind one gRPC service."""
