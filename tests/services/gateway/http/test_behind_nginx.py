"""The gateway behind a real nginx."""

from tests.nginx import nginx
from tests.services.gateway.rig import client


async def test_the_first_word_arrives_before_the_last_is_written(start_gateway, paced, tmp_path):
    gateway = await start_gateway()
    paced.go_on.clear()
    with nginx(tmp_path, gateway.base_url.port) as url:
        async with client(url) as reader, reader.events() as stream:
            assert await anext(stream) == ("delta", {"text": "First "})
            paced.go_on.set()
            assert [name async for name, _ in stream] == ["delta", "done"]


async def test_one_readers_limit_does_not_refuse_another(start_gateway, tmp_path):
    gateway = await start_gateway(
        rate_limit="1/hour", address_rate_limit="1/hour", trusted_proxies="127.0.0.1"
    )
    with nginx(tmp_path, gateway.base_url.port) as url:
        async with client(url, source="127.0.0.2") as one, client(url, source="127.0.0.3") as other:
            assert (await one.ask()).status_code == 200
            assert (await one.ask(headers={"X-Forwarded-For": "203.0.113.9"})).status_code == 429
            assert (await other.ask()).status_code == 200
