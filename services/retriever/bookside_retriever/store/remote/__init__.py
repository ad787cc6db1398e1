"""The index on a Qdrant server or Qdrant Cloud, which replicas of the retriever share."""
