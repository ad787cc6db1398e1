"""The stages that `--without` can switch off, each as a patch to the code that is measured."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import AsyncMock, patch

from bookside_retriever.ranking.fusion import fuse
from bookside_retriever.understanding.topic import Topic

RETRIEVER, QUOTED = "bookside_retriever", "bookside_answerer.quoted"
STAGES = {
    "rerank": nullcontext,  # A setting of the embedder.
    "dense": partial(patch, f"{RETRIEVER}.store.index.Index.nearest", AsyncMock(return_value=[])),
    "bm25": partial(
        patch, f"{RETRIEVER}.ranking.rerank.fuse", lambda dense, _, depth: fuse(dense, [], depth)
    ),
    "spelling": partial(
        patch, f"{RETRIEVER}.understanding.message.correct_spelling", lambda text, _: text
    ),
    "history": partial(patch, f"{RETRIEVER}.search.topic_of", AsyncMock(return_value=Topic())),
    "rewrites": partial(patch, f"{RETRIEVER}.ranking.rerank.SURE_LOGIT", -99),
    "neighbours": partial(
        patch, f"{RETRIEVER}.finding.search_state.Search.add_neighbours", AsyncMock()
    ),
    "cues": partial(patch, "bookside.languages.cues._patterns", lambda code: {}),
    "declining": partial(patch, f"{QUOTED}.answer.search_confidence", lambda *_: 1.0),
}
