"""What the services share: the gRPC contract, the way to serve it, settings and telemetry."""
