"""Sessions and feedback over HTTP."""

from datetime import datetime, timedelta

import pytest

from tests.services.gateway.rig import LIDAR, assert_error, logged, session


async def test_a_conversation_is_read_back_and_deleted(api, served):
    mine = session()
    route = f"/api/sessions/{mine}"
    assert_error(await api.get(route), 404)
    first = (await api.ask(route="/api/chat", session_id=mine)).json()
    await api.ask("I am ana@example.org", session_id=mine)

    reply = await api.get(f"/api/sessions/{mine.upper()}")
    assert reply.json()["session_id"] == mine
    assert reply.headers["Cache-Control"] == "no-store"
    messages = reply.json()["messages"]
    assert [(m["role"], m["content"], m["citations"]) for m in messages[:3]] == [
        ("user", LIDAR, None),
        ("assistant", first["answer"], first["citations"]),
        ("user", "I am [email]", None),
    ]
    times = [datetime.fromisoformat(message["timestamp"]) for message in messages]
    assert times == sorted(times) and times[0].utcoffset() == timedelta(0)

    assert (await api.delete(route)).status_code == 204
    assert_error(await api.get(route), 404)
    assert_error(await api.delete(route), 404)
    assert_error(await api.get("/api/sessions/7"), 422, "session_id")
    assert mine not in served.output


async def test_a_vote_can_be_changed(start_gateway, backends):
    api = await start_gateway()
    reply = (await api.ask()).json()
    for helpful, comment in [(False, "no\0pe"), (True, None)]:
        vote = {"query_id": reply["query_id"], "helpful": helpful}
        assert (await api.post("/api/feedback", json=vote | {"comment": comment})).json() == vote
        (log,) = logged(backends.data_dir, reply["session_id"])
        assert (log["helpful"], log["feedback_comment"]) == (helpful, comment and "no pe")


@pytest.mark.parametrize(
    "fault", [{"query_id": "7"}, {"helpful": None}, {"helpful": "maybe"}, {"comment": "x" * 2001}]
)
async def test_a_bad_vote_names_its_field(api, fault):
    reply = await api.post("/api/feedback", json={"query_id": session(), "helpful": True} | fault)
    assert_error(reply, 422, *fault)
