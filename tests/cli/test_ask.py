import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from bookside.errors import BooksideError
from bookside_cli import COMMANDS, main
from bookside_cli.client import Gateway


def bookside(*args):
    # With colour on, as in a terminal, click strips no escapes itself.
    return CliRunner().invoke(main, args, color=True, catch_exceptions=False)


def test_an_answer_is_printed_with_its_links(gateway):
    result = bookside("ask", "How", "far", "can", "lidar", "see?", "--url", f"{gateway}/")
    assert "12 metres" in result.stdout
    assert "[1] Chapter 1: Lidar › Range and accuracy\n    /docs/module-2-sensing/" in result.stdout


def test_a_decline_lists_the_nearest_sections(gateway):
    result = bookside("ask", "How do I bake sourdough?", "--url", gateway.removeprefix("http://"))
    assert result.exit_code == 0
    assert "The nearest sections:" in result.stdout


def shown_for(monkeypatch, **fields):
    reply = {"answer": "True [1]. Untrue.", "answered": True, "token_usage": {"total": 9}}
    reply |= {"author_answer": None, "session_id": "s1"}
    reply |= {name: [] for name in ("unsupported", "conflicts", "missing", "follow_ups")}
    reply |= {"sources": [{"title": "Page", "section_title": "", "url": "/p"}], "suggestions": []}
    monkeypatch.setattr(Gateway, "fetch", lambda *_: json.dumps(reply | fields).encode())
    return bookside("ask", "q").stdout


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"unsupported": ["Untrue."]}, "Sentences with no mark are the tutor's own"),
        ({"sources": []}, "cites nothing from the book"),
        ({"conflicts": ["Untrue."]}, "the book contradicts this: Untrue."),
        ({"missing": ["fog", "rain"]}, "do not mention: fog, rain."),
        ({"author_answer": {"question": "Why?", "answer": "So."}}, "answer to “Why?”:\nSo."),
        (
            {"suggestions": [{"title": "Near", "url": "/near", "excerpt": "Almost this."}]},
            "/near\n    > Almost this.",
        ),
        ({"follow_ups": ["Tell me more"]}, "with --session s1:\n  - Tell me more\n"),
    ],
)
def test_what_a_reply_says_of_its_answer_is_shown_beside_it(monkeypatch, fields, note):
    shown = shown_for(monkeypatch, **fields)
    assert note in shown and "True [1]. Untrue." in shown
    assert note not in shown_for(monkeypatch)


def test_a_session_goes_on(gateway):
    first = json.loads(bookside("ask", "What is sonar?", "--json", "--url", gateway).stdout)
    then = bookside(
        "ask", "Where does it fail?", "--session", first["session_id"], "--url", gateway
    )
    assert "curtains" in then.stdout


def test_json_is_the_query_reply(gateway):
    reply = json.loads(bookside("ask", "What is lidar?", "--json", "--url", gateway).stdout)
    assert reply["answered"]
    assert reply["sources"][0]["source_rank"] == 1


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_control_character_reaches_the_terminal(monkeypatch, flags):
    hostile = "a\x1b]0;title\x07\x9b2J\r\u202eb"
    source = {"title": hostile, "section_title": "", "url": hostile, "excerpt": hostile}
    reply = {"answer": f"{hostile}\n\tcode", "sources": [source], "suggestions": [source]}
    reply |= {"unsupported": [hostile], "follow_ups": [hostile], "session_id": hostile}
    reply |= {"conflicts": [hostile], "missing": [hostile]}
    reply |= {"author_answer": {"question": hostile, "answer": f"{hostile}!"}}
    monkeypatch.setattr(Gateway, "fetch", lambda *_: json.dumps(reply).encode())
    shown = bookside("ask", "q", *flags).stdout_bytes.decode()
    assert all(character.isprintable() or character in "\n\t" for character in shown)
    assert json.loads(shown) == reply if flags else "\n\tcode" in shown


@pytest.mark.parametrize("command", [["ask", "q"], ["report", "--token", "t"]])
def test_a_reply_of_another_shape_is_one_line(monkeypatch, command):
    monkeypatch.setattr(Gateway, "fetch", lambda *_: b'{"answer": "Yes."}')
    result = bookside(*command)
    assert result.exit_code == 1
    assert result.output.endswith("is not a gateway of this Bookside's release; check --url\n")


def test_each_failure_is_one_line(gateway):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for question, url, says in [
            ("q", f"127.0.0.1:{closed.getsockname()[1]}", "bookside serve"),
            ("q", "http://[", "--url"),
            ("q", f"{gateway}/elsewhere", "--url"),
            (" ", gateway, "question is required"),
        ]:
            result = bookside("ask", question, "--url", url)
            (line,) = result.output.splitlines()
            assert result.exit_code == 1
            assert says in line


@pytest.mark.parametrize("method", ["get", "post"])
def test_a_redirect_is_named_and_gets_neither_question_nor_token(method):
    asked = []

    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(301)
            self.send_header("Location", "/moved")
            self.end_headers()

        def do_POST(self):
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        gateway = Gateway(f"127.0.0.1:{server.server_port}", token="secret")
        try:
            with pytest.raises(BooksideError, match=r"redirects to /moved.*--url"):
                getattr(gateway, method)("/api/query")
        finally:
            server.shutdown()
    assert asked == ["/api/query"]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_an_example(name):
    assert f"bookside {name}" in bookside(name, "--help").stdout.partition("Example")[2]


def test_version():
    assert bookside("--version").stdout.startswith("bookside, version ")
