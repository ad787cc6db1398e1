"""Practice: read the record, let the answerer choose or mark, store that, and only then reply."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

from starlette.exceptions import HTTPException

from bookside.errors import NotFoundError
from bookside.v1 import attempts_pb2 as stored
from bookside.v1 import practice_pb2 as pb
from bookside.v1.common_pb2 import TokenUsage
from bookside_gateway.http.errors import UNCONFIRMED, explained
from bookside_gateway.limits.budget import TokenBudget

if TYPE_CHECKING:
    from bookside.v1.attempts_pb2_grpc import AttemptsServiceAsyncStub
    from bookside.v1.practice_pb2_grpc import PracticeServiceAsyncStub

STORE_SECONDS = 10.0
# The first call after an ingest waits for the bank, and feedback for the model.
ANSWERER_SECONDS = 25.0
NOT_STORED = "The logger is down, so practice cannot be kept. Try again shortly."
NOT_SET = "Practice is unavailable: a service is down, or no book is indexed yet."


@dataclass(frozen=True)
class Practice:
    answerer: "PracticeServiceAsyncStub"
    store: "AttemptsServiceAsyncStub"
    budget: TokenBudget

    async def basis(self, learner_id: str) -> pb.ChooseItemsRequest:
        """What the record adds to a request for this learner's set."""
        request = stored.GetLearnerRequest(learner_id=learner_id)
        known = await explained(self.store.GetLearner(request, timeout=STORE_SECONDS), NOT_STORED)
        return pb.ChooseItemsRequest(authored=known.authored, history=known.history)

    async def choose(self, request: pb.ChooseItemsRequest) -> pb.ChooseItemsResponse:
        call = self.answerer.ChooseItems(request, timeout=ANSWERER_SECONDS)
        return await explained(call, NOT_SET)

    async def keep(self, items: Sequence[pb.Item], learner_id: str) -> str:
        """The new set's id."""
        request = stored.PutSetRequest(practice_id=str(uuid4()), learner_id=learner_id, items=items)
        await explained(self.store.PutSet(request, timeout=STORE_SECONDS), NOT_STORED)
        return request.practice_id

    async def read(self, practice_id: str) -> stored.GetSetResponse:
        request = stored.GetSetRequest(practice_id=practice_id)
        return await explained(self.store.GetSet(request, timeout=STORE_SECONDS), NOT_STORED)

    async def attempt(
        self, practice_id: str, attempt: pb.MarkRequest, learner_id: str
    ) -> pb.MarkResponse:
        """Safe to repeat: of an item's attempts in one set, the logger counts the first."""
        held, item_id = await self.read(practice_id), attempt.item_id
        if not (item := next((item for item in held.items if item.id == item_id), None)):
            raise NotFoundError("That item is not in this practice.")
        attempt.version = item.version
        attempt.authored.extend(own for own in held.authored if own.id == item_id)
        attempt.hints = sum(past.hints for past in held.attempts if past.item_id == item_id)
        attempt.with_feedback = attempt.with_feedback and not await self.budget.is_spent()
        marked = await explained(self.answerer.Mark(attempt, timeout=ANSWERER_SECONDS), NOT_SET)
        await self.spend(marked.usage)
        record = stored.RecordAttemptRequest(
            practice_id=practice_id,
            item_id=item_id,
            result=marked.result,
            hints=attempt.hints + (attempt.action == pb.ACTION_HINT),
            wrong_option=marked.wrong_option,
            learner_id=learner_id,
        )
        await explained(self.store.RecordAttempt(record, timeout=STORE_SECONDS), NOT_STORED)
        return marked

    async def spend(self, usage: TokenUsage) -> None:
        if tokens := usage.input + usage.output:
            await self.budget.spend(tokens)
            request = stored.RecordUsageRequest(id=str(uuid4()), usage=usage)
            # The counters have the tokens; the record only keeps them across a restart.
            with suppress(HTTPException):
                await explained(self.store.RecordUsage(request, timeout=STORE_SECONDS), NOT_STORED)

    async def forget(self, learner_id: str) -> None:
        request = stored.DeleteLearnerRequest(learner_id=learner_id)
        await explained(self.store.DeleteLearner(request, timeout=STORE_SECONDS), UNCONFIRMED)
