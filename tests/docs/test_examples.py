"""The manual's commands. Those that call a gateway are run; the rest must at least parse."""

import re
import shlex
import subprocess
import sys

import click
import pytest

from benchmarks.harness import stack
from bookside_cli import main
from tests.docs.manual import PAGES, ROOT, commands, listings
from tests.programs import need

DEFAULT_URL = re.compile(r"http://(127\.0\.0\.1|localhost):8000")
CLIENTS = ("ask", "eval", "report")


def uses_of(program):
    """The arguments of each example, up to a comment, pipe or redirection."""
    found = {}
    for page in PAGES:
        for line in commands(page):
            if used := re.match(rf"(?:\w+=\S+ +)*(?:\S*/)?{program} (.*)", line):
                words = shlex.split(used[1], comments=True)
                end = next((i for i, w in enumerate(words) if w in ("|", "&", "&&", ">")), None)
                found[shlex.join(words[:end])] = words[:end]
    return found


def each(examples):
    assert examples
    return pytest.mark.parametrize("args", examples.values(), ids=examples)


@each(uses_of("bookside"))
def test_a_command_has_the_flags_shown(args):
    context = click.Context(main)
    command = main.get_command(context, args[0])
    assert command, f"there is no command {args[0]}"
    command.make_context(args[0], args[1:], context).close()


@each({line: args for line, args in uses_of("bookside").items() if args[0] in CLIENTS})
def test_a_client_command_works(args, gateway):
    env = {"BOOKSIDE_ADMIN_TOKEN": "admin"}
    done = stack.bookside(*args, "--url", gateway, env=env, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert done.stdout


@each({line: args for line, args in uses_of("curl").items() if DEFAULT_URL.search(line)})
def test_a_curl_example_works(args, gateway):
    args = [DEFAULT_URL.sub(gateway, arg) for arg in args]
    curl = [need("curl"), "--fail-with-body", "--noproxy", "*", *args]
    done = subprocess.run(curl, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"answered":false' not in done.stdout.replace(" ", "")


def test_the_mcp_example_works(gateway):
    [program] = listings(ROOT / "docs" / "mcp.md", "python")
    python = [sys.executable, "-c", DEFAULT_URL.sub(gateway, program)]
    env = stack.environment({"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"})
    done = subprocess.run(python, env=env, capture_output=True, text=True)
    assert "chapter-1-lidar" in done.stdout, done.stderr


def test_a_second_ingest_prints_what_is_shown(indexed_data_dir, embedder_addr):
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    done = stack.bookside("ingest", stack.SAMPLE_BOOK, "--data-dir", indexed_data_dir, env=env)
    [summary] = re.findall(r"^Indexed .*", done.stdout + done.stderr, re.M)
    assert summary in (ROOT / "docs" / "indexing.md").read_text("utf-8").splitlines()
