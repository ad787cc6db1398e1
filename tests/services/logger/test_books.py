"""Each book's records are its own, on every database."""

import sqlalchemy as sa

from benchmarks.harness.loggers import ago, declined, new_id, on_connection, turn
from bookside.rpc.context import for_book
from bookside.v1 import attempts_pb2 as practice
from bookside.v1 import logger_pb2 as pb
from bookside.v1.attempts_pb2_grpc import AttemptsServiceStub
from bookside.v1.common_pb2 import TokenUsage
from bookside.v1.practice_pb2 import RESULT_WRONG, Item
from bookside_logger import tables

SESSION, ITEM, AT = new_id(), new_id(), ago(minutes=1)


async def fill(logger, word):
    """The books share a session id, an item id and an instant."""
    usage = TokenUsage(input=len(word))
    asked = await logger.record(turn(word, session_id=SESSION, asked_at=AT, usage=usage))
    await logger.record(declined(f"no {word}", asked_at=AT))
    await logger.vote(asked.query_id, False, word)
    await logger.vote(new_id(), True, word)
    answer = pb.AuthorAnswer(id=new_id(), question="The same question", answer=word)
    await logger.stub.PutAuthorAnswer(pb.PutAuthorAnswerRequest(answer=answer))
    stub, items = AttemptsServiceStub(logger.channel), [Item(id=ITEM, prompt=word)]
    ids = {"practice_id": new_id(), "learner_id": SESSION}
    await stub.PutAuthorItems(practice.PutAuthorItemsRequest(items=items))
    await stub.PutSet(practice.PutSetRequest(items=items, **ids))
    wrong = {"item_id": ITEM, "result": RESULT_WRONG, "wrong_option": word}
    await stub.RecordAttempt(practice.RecordAttemptRequest(**wrong, **ids))
    await stub.RecordUsage(practice.RecordUsageRequest(id=new_id(), usage=usage))
    return asked


async def seen(logger):
    stub = AttemptsServiceStub(logger.channel)
    return [
        list(await logger.messages(SESSION)),
        await logger.report(),
        await logger.page(),
        await logger.stub.ListWordings(pb.ListWordingsRequest()),
        await logger.stub.ListAuthorAnswers(pb.ListAuthorAnswersRequest()),
        await logger.stub.TokensUsed(pb.TokensUsedRequest(since=ago(hours=1))),
        await stub.GetLearner(practice.GetLearnerRequest(learner_id=SESSION)),
        await stub.CountAttempts(practice.CountAttemptsRequest()),
    ]


def row_counts(connection):
    counted = {
        name: table for name, table in tables.metadata.tables.items() if "deleted" not in name
    }
    return {
        n: connection.scalar(sa.select(sa.func.count()).select_from(t)) for n, t in counted.items()
    }


async def test_another_book_changes_nothing_and_leaves_nothing_when_deleted(logger):
    ours = await fill(logger, "otter")
    before, rows = await seen(logger), await on_connection(logger.settings, row_counts)
    assert all(rows.values())
    with for_book("other"):
        theirs = await fill(logger, "herons")
        await logger.vote(ours.query_id, True, "herons")
        assert "herons" in str(await seen(logger)) and "otter" not in str(await seen(logger))
    assert await seen(logger) == before
    everyone = pb.TokensUsedRequest(since=ago(hours=1), all_books=True)
    assert (await logger.stub.TokensUsed(everyone)).tokens == 2 * len("otterherons")

    with for_book("other"):
        await logger.stub.DeleteBook(pb.LoggerServiceDeleteBookRequest())
        await logger.record(theirs)  # As from an outbox.
        await logger.vote(theirs.query_id, False, "herons", at=AT)
        assert await on_connection(logger.settings, row_counts) == rows
        await logger.record(turn("The name is used again", session_id=SESSION))
        assert await logger.delete(SESSION)
    assert await seen(logger) == before


async def test_a_vote_that_comes_before_its_turn_counts_only_in_its_book(logger):
    late = turn()
    with for_book("physics"):
        await logger.vote(late.query_id, True, "Ours")
    await logger.vote(late.query_id, False, "Another book's")
    with for_book("physics"):
        await logger.record(late)
        assert (await logger.open(late.query_id)).turn.comment == "Ours"
