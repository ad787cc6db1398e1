"""Rate limits and the token budget, alone and shared through a real Valkey."""

import asyncio
import signal
import socket
import subprocess

import pytest
import valkey

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until, wait_for
from bookside_gateway.limits import counters
from bookside_gateway.limits.rates import GUESS_RATE, RateLimits
from bookside_gateway.settings import GatewaySettings
from tests.programs import need
from tests.services.gateway.rig import assert_error, client, metric, session


async def statuses(http, times, **fields):
    return [(await http.ask(**fields)).status_code for _ in range(times)]


async def test_the_eleventh_question_is_told_how_long_to_wait(start_gateway):
    http, mine = await start_gateway(rate_limit="10/minute"), session()
    assert await statuses(http, 10, session_id=mine) == [200] * 10
    for route in ("/api/chat", "/api/query", "/api/query/stream"):
        reply = await http.ask(route=route, session_id=mine.upper())
        wait = int(reply.headers["Retry-After"])
        assert 1 <= wait <= 60
        assert_error(reply, 429, f"in {wait} second")
    assert (await http.ask(session_id=session())).status_code == 200
    assert (await http.get(f"/api/sessions/{mine}")).status_code == 200


async def test_waiting_as_long_as_told_is_enough(start_gateway):
    http, mine = await start_gateway(rate_limit="1/second"), session()
    replies = await asyncio.gather(*(http.ask(session_id=mine) for _ in range(4)))
    refused = next(reply for reply in replies if reply.status_code == 429)
    await asyncio.sleep(int(refused.headers["Retry-After"]))
    assert (await http.ask(session_id=mine)).status_code == 200


async def test_a_bad_request_costs_no_question(start_gateway):
    http, mine = await start_gateway(rate_limit="1/hour"), session()
    assert (await http.ask("", session_id=mine)).status_code == 422
    assert await statuses(http, 2, session_id=mine) == [200, 429]


async def test_the_defaults_carry_a_lecture_hall_on_one_address_beside_a_flood():
    rates = RateLimits(counters.Counters(), GatewaySettings(_env_file=None))

    async def admitted(session_ids):
        asked = [rates.admit_question("203.0.113.1", each) for each in session_ids]
        return (await asyncio.gather(*asked, return_exceptions=True)).count(None)

    assert await admitted([session()] * 2000) == 10
    assert await admitted([session() for _ in range(290)] * 4) == 1160
    assert await admitted([session() for _ in range(100)]) == 30


async def test_new_ids_and_forwarded_addresses_do_not_escape_the_address_limit(
    start_gateway, caplog
):
    http = await start_gateway(rate_limit="1/hour", address_rate_limit="3/hour")
    replies = [
        await http.ask(session_id=session(), headers={"X-Forwarded-For": f"203.0.113.{n}"})
        for n in range(5)
    ]
    assert [reply.status_code for reply in replies] == [200] * 3 + [429] * 2
    (line,) = [line for line in caplog.messages if "BOOKSIDE_ADDRESS_RATE_LIMIT" in line]
    assert "3 per 1 hour" in line
    assert "BOOKSIDE_TRUSTED_PROXIES" in line
    async with client(http.base_url, source="127.0.0.2") as neighbour:
        assert (await neighbour.ask()).status_code == 200


async def test_conversations_go_on_when_a_classmate_has_used_up_the_address(start_gateway):
    http, mine = await start_gateway(rate_limit="10/hour", address_rate_limit="3/hour"), session()
    assert await statuses(http, 1, session_id=mine) == [200]
    flood = [await http.ask(session_id=session()) for _ in range(4)]
    assert [reply.status_code for reply in flood] == [200, 200, 429, 429]
    assert await statuses(http, 4, session_id=mine) == [200, 200, 200, 429]


async def test_the_teacher_goes_on_when_a_student_has_used_up_the_address(start_gateway):
    http = await start_gateway(
        rate_limit="1/hour", address_rate_limit="1/hour", admin_token="admin"
    )
    assert await statuses(http, 2, route="/api/search", query="lidar") == [200, 429]
    assert (await http.get("/admin", headers={"Accept": "text/html"})).status_code == 401
    assert (await http.get("/admin", headers={"Authorization": "Bearer admin"})).is_success


@pytest.mark.parametrize("path", ["/api/admin/books", "/api/ingest", "/metrics"])
@pytest.mark.parametrize(("token", "status"), [("short", 429), ("long-enough-" * 2, 200)])
async def test_wrong_tokens_are_limited_and_shut_out_only_a_short_one(
    start_gateway, path, token, status
):
    http = await start_gateway(admin_token=token, ingest_token=token, access_code="otter-kiln-47")

    async def status_for(given):
        return (await http.get(path, headers={"Authorization": f"Bearer {given}"})).status_code

    assert await status_for(token) == 200
    wrong = await asyncio.gather(*(status_for(f"guess-{n}") for n in range(100)))
    assert wrong.count(401) <= GUESS_RATE.amount
    assert set(wrong) == {401, 429}
    assert await status_for(token) == status


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("2001:db8::1", "2001:db8::2", 429),
        ("2001:db8::1", "2001:db8:0:1::1", 200),
        ("::ffff:203.0.113.1", "::ffff:203.0.113.2", 200),
        ("198.51.100.1, 203.0.113.1", "198.51.100.2, 203.0.113.1", 429),
    ],
)
async def test_what_counts_as_one_address(start_gateway, first, second, status):
    http = await start_gateway(
        rate_limit="1/hour", address_rate_limit="1/hour", trusted_proxies="127.0.0.0/8"
    )
    await http.ask(headers={"X-Forwarded-For": first})
    assert (await http.ask(headers={"X-Forwarded-For": second})).status_code == status


async def test_other_requests_have_an_allowance_of_their_own(start_gateway):
    http = await start_gateway(rate_limit="1/hour", address_rate_limit="2/hour")
    assert await statuses(http, 3, route="/api/search", query="lidar") == [200, 200, 429]
    assert_error(await http.get(f"/api/sessions/{session()}"), 429)
    assert (await http.ask()).status_code == 200
    for page in ("/", "/widget.js"):
        assert (await http.get(page)).status_code == 200


class Valkey:
    def __init__(self, folder):
        self.port, self.folder = free_port(), folder
        self.url = f"redis://:hunter2@127.0.0.1:{self.port}"

    def start(self):
        flags = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", "hunter2"]
        self.process = subprocess.Popen(
            [need("valkey-server"), *flags, "--save", ""],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
        )
        wait_for(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def shared(tmp_path, monkeypatch):
    monkeypatch.setattr(counters, "PROBE_SECONDS", 0.05)
    server = Valkey(tmp_path)
    server.start()
    yield server
    server.kill()


async def test_replicas_share_limits_and_budget(
    start_gateway, own_logger, shared, paced, monkeypatch
):
    monkeypatch.setattr(counters, "VALKEY_SECONDS", 30)
    settings = {"valkey_url": shared.url, "rate_limit": "3/hour", "daily_token_budget": 150}
    one, other = [await start_gateway(logger_addr=own_logger, **settings) for _ in range(2)]
    mine = session()
    replies = [await http.ask(session_id=mine) for http in (one, other, one, other)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert 3000 < int(replies[-1].headers["Retry-After"]) <= 3600
    assert [request.quote_only for request in paced.requests] == [False, False, True]
    with valkey.Valkey(port=shared.port, password="hunter2") as store:
        keys = store.keys()
        assert all(store.ttl(key) != -1 for key in keys)
    assert keys
    assert not [key for key in keys if mine.encode() in key or b"127.0.0.1" in key]


async def test_without_valkey_limits_are_local_until_it_returns(
    start_gateway, own_logger, shared, paced, caplog
):
    settings = {"valkey_url": shared.url, "rate_limit": "2/hour", "daily_token_budget": 100}
    one, other = [await start_gateway(logger_addr=own_logger, **settings) for _ in range(2)]
    mine = session()
    await one.ask(session_id=mine)
    await other.ask()
    shared.kill()
    assert await statuses(one, 2, session_id=mine) == [200, 429]
    assert metric("bookside_valkey_down") == 1
    assert "BOOKSIDE_VALKEY_URL" in caplog.text
    assert "hunter2" not in caplog.text
    shared.start()

    async def shared_again():
        fresh = session()
        await statuses(one, 2, session_id=fresh)
        return await statuses(other, 1, session_id=fresh) == [429]

    await until(lambda: metric("bookside_valkey_down") == 0)
    await until(shared_again)
    assert [request.quote_only for request in paced.requests].count(False) == 1


async def test_a_hung_valkey_is_waited_for_only_once(shared, monkeypatch):
    async with counters.open_counters(shared.url) as counts:
        shared.process.send_signal(signal.SIGSTOP)
        assert await counts.add("key", 1, 60) == 1
        monkeypatch.setattr(counters, "VALKEY_SECONDS", 3600)
        async with asyncio.timeout(30):
            assert await counts.add("key", 1, 60) == 2
