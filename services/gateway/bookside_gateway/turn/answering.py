"""Getting one answer out of the answerer's replicas, or doing without them."""

import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import grpc

from bookside.citations import nearest_sections
from bookside.v1.answerer_pb2 import Answer, AnswerRequest, Part
from bookside.v1.common_pb2 import OUTCOME_FAILED, TokenUsage
from bookside_gateway.http import errors

if TYPE_CHECKING:
    from bookside.v1.answerer_pb2_grpc import AnswererServiceAsyncStub

log = logging.getLogger(__name__)

ATTEMPTS = 3
# What a call gets when its replica is killed, or is stopped before it can finish.
REPLICA_LOST = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED}
# What a call gets before the model is asked.
TURNED_AWAY = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED}
# A call that is cut short reports no usage. It is charged the longest prompt that the answerer
# sends by default, so that leaving early is no way round the budget.
CUT_PROMPT_TOKENS = 8000
CHARACTERS_A_TOKEN = 4
NO_ANSWERER = (
    "I can't answer just now. These sections of the book are the closest to your question."
)


async def ignore(_: str = "") -> None:
    pass


async def fetch_answer(
    answerer: "AnswererServiceAsyncStub",
    request: AnswerRequest,
    say: Callable[[str], Awaitable[None]] = ignore,
    *,
    withdraw: Callable[[], Awaitable[None]] = ignore,
    cut: TokenUsage | None = None,
) -> Answer:
    """The final answer, with provisional text passed to `say` on the way.

    `withdraw` is called if that text proves to be a model's reasoning.

    A replica that is lost midway is replaced in silence: the final answer supersedes whatever
    it had said, while a second telling would be appended to it.

    `cut` gains an estimate for each call that ends with no answer, even if this one raises.
    """
    said = False
    for _ in range(ATTEMPTS):
        silent = said
        answer, written, was_taken = None, 0, True
        call = answerer.Answer(request)
        try:
            # Read to the end, or the answerer would count the call as cancelled.
            async for event in call:
                written += len(event.delta)
                if event.HasField("done"):
                    answer = event.done
                elif event.withdrawn:
                    await withdraw()
                    said = silent = False
                elif event.delta and not silent:
                    said = True
                    await say(event.delta)
            if answer is not None:
                return answer
            cause = "the stream ended without an answer"
        except grpc.aio.AioRpcError as error:
            if answer is not None:
                return answer
            was_taken = written > 0 or error.code() not in TURNED_AWAY
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise errors.overloaded() from None
            cause = f"{error.code().name}: {error.details()}"
            if error.code() not in REPLICA_LOST:
                break
        finally:
            call.cancel()
            if cut is not None and answer is None and was_taken and not request.quote_only:
                cut.input += CUT_PROMPT_TOKENS
                cut.output += written // CHARACTERS_A_TOKEN
    log.warning("the answerer failed, so the reader gets the nearest sections (%s)", cause)
    suggestions = nearest_sections(request.found.sources)
    parts = [Part(notice=NO_ANSWERER)]
    return Answer(text=NO_ANSWERER, parts=parts, outcome=OUTCOME_FAILED, suggestions=suggestions)
