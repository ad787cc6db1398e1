"""A real nginx in front of a port, whose buffering is left at its defaults."""

import grp
import os
import pwd
import socket
import subprocess
from contextlib import contextmanager

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from tests.programs import need

CONFIG = """
daemon off; master_process off; pid nginx.pid; user {user}; events {{}}
http {{
  access_log off; gzip on; gzip_proxied any;
  client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c;
  uwsgi_temp_path d; scgi_temp_path e;
  server {{
    listen 127.0.0.1:{port};
    location {under} {{
      proxy_pass http://127.0.0.1:{upstream}/;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }}
  }}
}}
"""


@contextmanager
def nginx(folder, upstream, under="/"):
    port = free_port()
    # Started by root, nginx insists on a user and a group that exist.
    user = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
    (folder / "nginx.conf").write_text(
        CONFIG.format(port=port, upstream=upstream, user=user, under=under)
    )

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
