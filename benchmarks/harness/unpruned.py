"""The reranker as its makers published it. The peers run it, so that they stay one yardstick."""

from dataclasses import replace

from bookside_embedder.profiles import ENGLISH_RERANKING

UNPRUNED_RERANKING = replace(
    ENGLISH_RERANKING, checkpoint=replace(ENGLISH_RERANKING.checkpoint, pruning=()), calibration=()
)
