"""A site that points its own name at the gateway's machine."""

import pytest
from starlette.responses import PlainTextResponse

from tests.nginx import nginx
from tests.services.gateway.rig import assert_error, client

SETTING = "BOOKSIDE_ALLOWED_HOSTS"
FORWARDED = {"X-Forwarded-For": "203.0.113.9"}


async def test_on_loopback_no_route_answers_to_another_sites_name(start_gateway, paced, caplog):
    http = await start_gateway(site=PlainTextResponse("A page."), admin_token="admin")
    paths = [*(await http.get("/openapi.json")).json()["paths"], "/", "/a.html", "/admin", "/mcp"]
    http.headers.update({"Host": "rebound.example", "Authorization": "Bearer admin", **FORWARDED})
    for path in paths:
        assert_error(await http.get(path), 403, SETTING)
        assert_error(await http.ask(route=path), 403, SETTING)
    assert not paced.requests
    (line,) = [line for line in caplog.messages if "rebound.example" in line]
    assert SETTING in line


@pytest.mark.parametrize(
    ("allowed", "answered", "refused"),
    [
        (
            "",
            ["localhost", "LocalHost.:8000", "book.localhost", "[::1]:8000", "192.0.2.7:9000"],
            ["localhost.example", "127.0.0.1.example", "mylocalhost", "a..example", "[", "a:b"],
        ),
        (
            "https://Tutor.example/, *.tunnel.example, bücher.example:8443",
            ["localhost", "tutor.example:8000", "a.tunnel.example", "xn--bcher-kva.example"],
            ["a.tutor.example", "tutor.example.com", "mytunnel.example"],
        ),
        ("*", ["any.example"], []),
    ],
)
async def test_which_names_are_answered(start_gateway, allowed, answered, refused):
    http = await start_gateway(allowed_hosts=allowed)
    hosts = answered + refused
    assert [h for h in hosts if (await http.get("/", headers={"Host": h})).is_success] == answered


@pytest.mark.parametrize(("allowed", "status"), [("", 200), ("tutor.example", 403)])
async def test_on_every_address_names_count_only_if_some_are_given(start_gateway, allowed, status):
    http = await start_gateway(host="0.0.0.0", allowed_hosts=allowed)
    assert (await http.ask(headers={"Host": "gateway:8000"})).status_code == status


@pytest.mark.parametrize(("proxies", "status"), [("127.0.0.1", 200), ("127.0.0.9", 403), ("", 403)])
async def test_a_trusted_proxy_may_send_any_name(start_gateway, tmp_path, proxies, status):
    gateway = await start_gateway(trusted_proxies=proxies)
    with nginx(tmp_path, gateway.base_url.port) as url:
        async with client(url, source="127.0.0.9") as reader:
            own_page = {"Host": "tutor.example", "Origin": "https://tutor.example"}
            assert (await reader.ask(headers=own_page)).status_code == status


async def test_a_page_on_the_proxys_machine_cannot_pass_for_the_proxy(start_gateway):
    http = await start_gateway(trusted_proxies="127.0.0.1")
    direct = {"Host": f"other.example:{http.base_url.port}", "X-Forwarded-Host": "localhost"}
    assert_error(await http.ask(headers=direct | FORWARDED), 403, SETTING)
    assert_error(await http.ask(headers={"Host": "other.example"}), 403, SETTING)
