"""The one way to serve and call gRPC."""
