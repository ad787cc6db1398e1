"""MatcherService: for each question, the best of its candidates that is good enough."""

from typing import TYPE_CHECKING, Any

from bookside.errors import InvalidInputError, UnavailableError
from bookside.v1.matcher_pb2 import MatchRequest, MatchResponse
from bookside.v1.matcher_pb2_grpc import MatcherServiceServicer
from bookside_retriever.matching.candidates import Candidate, Candidates
from bookside_retriever.matching.comparison import MIN_LOGIT
from bookside_retriever.matching.vectors import MAX_CACHED, Cache, CachedModels
from bookside_retriever.servicer import MAX_QUERY_CHARACTERS, NO_BOOK
from bookside_retriever.store.protocol import Store
from bookside_retriever.understanding.training import Classifiers

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

MAX_QUESTIONS = 100


class Matcher(MatcherServiceServicer):
    def __init__(
        self, store: Store, embedder: "EmbedderServiceAsyncStub", classifiers: Classifiers
    ) -> None:
        self._store, self._embedder, self._classifiers = store, embedder, classifiers
        self._cache = Cache(MAX_CACHED)

    async def Match(self, request: MatchRequest, context: Any) -> MatchResponse:
        return MatchResponse(answer_ids=map(_best, await self.candidates(request)))

    async def candidates(self, request: MatchRequest) -> list[list[Candidate]]:
        if len(request.questions) > MAX_QUESTIONS:
            raise InvalidInputError(f"at most {MAX_QUESTIONS} questions can be matched at once")
        wordings = (text for a in request.answers for text in (a.question, *a.other_wordings))
        lengths = (len(text.strip()) for text in (*request.questions, *wordings))
        if not all(0 < length <= MAX_QUERY_CHARACTERS for length in lengths):
            raise InvalidInputError(
                f"a question must have 1 to {MAX_QUERY_CHARACTERS:,} characters"
            )
        async with self._store.pinned() as edition:
            if edition is None:
                raise UnavailableError(NO_BOOK)
            models = CachedModels(self._embedder, self._cache)
            candidates = Candidates(models, self._classifiers, edition.catalog)
            return await candidates.find(request.questions, request.answers)


def _best(candidates: list[Candidate]) -> str:
    scored = [(each.score, each.answer_id) for each in candidates]
    score, answer_id = max(scored, default=(MIN_LOGIT, ""))
    return answer_id if score >= MIN_LOGIT else ""
