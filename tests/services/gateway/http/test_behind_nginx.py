"""The gateway behind a real nginx whose buffering is left at its defaults."""

import grp
import os
import pwd
import socket
import subprocess
from contextlib import contextmanager

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from tests.programs import need
from tests.services.gateway.rig import client

CONFIG = """
daemon off; master_process off; pid nginx.pid; user {user}; events {{}}
http {{
  access_log off; gzip on; gzip_proxied any;
  client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c;
  uwsgi_temp_path d; scgi_temp_path e;
  server {{
    listen 127.0.0.1:{port};
    location / {{
      proxy_pass http://127.0.0.1:{upstream};
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }}
  }}
}}
"""


@contextmanager
def nginx(folder, upstream):
    port = free_port()
    # Started by root, nginx insists on a user and a group that exist.
    user = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, upstream=upstream, user=user))

    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [need("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:
        try:
            wait_for(listens)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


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
