"""The embedder: every model that reads text, behind one gRPC service."""

import os

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
