"""Builds a shard's HNSW graph. Run as a process of its own, because Edge holds the GIL."""

import sys

from qdrant_edge import EdgeShard

if __name__ == "__main__":
    shard = EdgeShard.load(sys.argv[1])
    shard.optimize()
    shard.flush()
    shard.close()
