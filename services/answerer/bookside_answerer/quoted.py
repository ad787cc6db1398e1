"""An answer in the book's own words, or a decline."""

from typing import TYPE_CHECKING

from bookside.citations import nearest_sections
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import Outcome

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

DECLINE = "I couldn't find that in this book."


async def quoted_answer(
    request: AnswerRequest, embedder: "EmbedderServiceAsyncStub", *, min_confidence: float | None
) -> Answer:
    sources = request.found.sources
    confidence = sources[0].similarity_score if sources else 0
    if confidence < (0.35 if min_confidence is None else min_confidence) or not sources:
        return Answer(
            text=DECLINE,
            outcome=Outcome.OUTCOME_DECLINED,
            suggestions=nearest_sections(sources),
            confidence=confidence,
        )
    return Answer(
        text=f"{sources[0].passage.content}\n\n[1]",
        outcome=Outcome.OUTCOME_ANSWERED,
        sources=sources[:1],
        confidence=confidence,
    )
