"""Postgres for tests, which skip without it, and a real pgbouncer to put in front of it."""

import shutil
from contextlib import contextmanager

from benchmarks.harness import postgres
from benchmarks.harness.postgres import PASSWORD, USER, own_folder, spawn
from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import wait_for
from tests.programs import need


class Postgres(postgres.Postgres):
    def program(self, name):
        return postgres.find(name) or need(name)


@contextmanager
def pgbouncer(server):
    """A pooler in transaction mode. Yields a function from a database's URL to its pooled one."""
    binary, folder, port = server.program("pgbouncer"), own_folder(), free_port()
    (folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
        # Few backends, taken in turn and wiped, so that any reliance on session state shows.
        "default_pool_size = 3\nserver_round_robin = 1\nserver_reset_query_always = 1\n"
    )
    for name in ("users", "pgbouncer.ini"):
        (folder / name).chmod(0o644)
    process = spawn([binary, "pgbouncer.ini"], folder)
    try:
        wait_for(lambda: process.poll() is not None or server.is_ready(port), "pgbouncer")
        assert process.poll() is None, (folder / "log").read_text()
        yield lambda url: url.replace(f":{server.port}/", f":{port}/")
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)
