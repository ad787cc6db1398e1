"""Pasted code travels, is masked, is stored and is deleted as its question is."""

import pytest

from tests.services.gateway.rig import assert_error, logged, session

CODE = "    if near:\n\t\tstop()  # <b>\n    mail('{}', '{}')"


async def test_an_attachment_is_passed_on_masked_shown_and_deleted(start_gateway, paced, backends):
    http, mine = await start_gateway(admin_token="t"), session()
    pasted = "\r\n \r\n" + CODE.format("ana@uni.example", mine).replace("\n", "\r\n") + "\n"
    masked = CODE.format("[email]", "[key]")
    query_id = (await http.ask(attachment=pasted, session_id=mine)).json()["query_id"]
    async with http.events("And now?", attachment="  again", session_id=mine) as events:
        assert [name async for name, _ in events][-1] == "done"
    first, second = (request.question for request in paced.requests)
    assert first.attachment == second.history[0].attachment == masked
    assert second.attachment == "  again"
    assert [row["attachment"] for row in logged(backends.data_dir, mine)] == [masked, "  again"]

    http.headers["Authorization"] = "Bearer t"
    page = await http.get("/admin", params={"view": "turns", "turn": query_id})
    assert "<code>    if near:\n\t\tstop()  # &lt;b&gt;\n" in page.text
    found = (await http.get("/api/admin/turns", params={"q": "stop() mail("})).json()["turns"]
    assert [turn["attachment"] for turn in found] == [masked]

    await http.delete(f"/api/sessions/{mine}")
    stored = b"".join(file.read_bytes() for file in backends.data_dir.glob("bookside.db*"))
    assert b"stop()  # <b>" not in stored


@pytest.mark.parametrize(
    ("pasted", "sent"), [pytest.param(*["x" * 10_000] * 2, id="longest"), (" \n ", ""), (None, "")]
)
async def test_an_attachment_may_be_long_or_absent(start_gateway, paced, pasted, sent):
    assert (await (await start_gateway()).ask(attachment=pasted)).status_code == 200
    assert paced.requests[0].question.attachment == sent


async def test_one_that_is_too_long_or_no_text_is_refused(start_gateway):
    http = await start_gateway()
    for pasted in ("x" * 10_001, " " * 10_000 + "x", ["x"]):
        assert_error(await http.ask(attachment=pasted), 422, "attachment")
