import grpc
import pytest

from benchmarks.harness.loggers import new_id, started
from bookside.v1 import logger_pb2 as pb
from bookside_logger import author_answers


def put(logger, must_exist=False, **fields):
    answer = {"id": new_id(), "question": "When is it due?", "answer": "Friday"} | fields
    request = pb.PutAuthorAnswerRequest(answer=answer, must_exist=must_exist)
    return logger.stub.PutAuthorAnswer(request)


def listed(logger, known=""):
    return logger.stub.ListAuthorAnswers(pb.ListAuthorAnswersRequest(known_version=known))


async def test_answers_are_kept_edited_and_deleted_through_any_replica(settings, monkeypatch):
    monkeypatch.setattr(author_answers, "MAX_ANSWERS", 2)
    async with started(settings) as one:
        empty = await listed(one)
        due = (await put(one, other_wordings=["Deadline '); --"], url="/docs/a")).answer
    async with started(settings) as two:
        first = await listed(two, empty.version)
        assert list(first.answers) == [due]
        unchanged = await listed(two, first.version)
        assert (unchanged.version, list(unchanged.answers)) == (first.version, [])

        for fields, says in [
            ({"question": "when is it DUE"}, "already has an answer"),
            ({"question": "Other", "other_wordings": ["deadline '); --"]}, "already has"),
            ({"question": "Other", "must_exist": True}, "No such answer"),
            ({"question": "Other", "answer": " "}, "needs a question and a text"),
        ]:
            with pytest.raises(grpc.aio.AioRpcError, match=says):
                await put(two, **fields)
        await put(two, question="Where?")
        with pytest.raises(grpc.aio.AioRpcError, match="room for 2 answers"):
            await put(two, question="Who?")

        full = await listed(two)
        await put(two, must_exist=True, id=due.id, answer="Monday")
        edited = await listed(two, full.version)
        assert [(a.answer, a.url) for a in edited.answers] == [("Friday", ""), ("Monday", "")]
        await two.stub.DeleteAuthorAnswer(pb.DeleteAuthorAnswerRequest(id=due.id))
        assert [a.question for a in (await listed(two, edited.version)).answers] == ["Where?"]
