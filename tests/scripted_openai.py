"""A server on loopback that speaks OpenAI's API from a script, for the real SDK to call.

A reply is a `Refusal`, or a list of steps. A step is a chunk, raw bytes, `CUT`, `HANG`, seconds
to pause, or an `Event` to wait for. It is as strict as OpenAI is known to be about what it gets.

A request to review an answer is kept apart, in `reviews`, and gets `review` for its reply.
"""

import json
import math
import re
import select
import socket
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bookside_answerer.grounding.review import PROMPT as REVIEW_PROMPT

KEY = "sk-test-0123456789abcdef"
CUT = object()
"""Drop the connection."""
HANG = object()
"""Send nothing more, and set `abandoned` when the client gives up."""


@dataclass
class Refusal:
    status: int
    message: str = "Something went wrong."
    type: str = "error"
    code: str | None = None
    param: str | None = None
    headers: dict = field(default_factory=dict)


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def usage(prompt, completion, thinking=0):
    counts = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {"choices": [], "usage": counts | {"total_tokens": prompt + completion + thinking}}


def words(text):
    return [chunk(content=word) for word in re.findall(r"\s*\S+|\s+", text)]


def says(text, *, finish="stop", tokens=(100, 20)):
    return [*words(text), chunk(finish), *([usage(*tokens)] if tokens else [])]


def calls(*arguments, name="search_textbook", tokens=(100, 20)):
    """Tool calls whose arguments, given as dicts or raw text, arrive in interleaved halves."""
    texts = [text if isinstance(text, str) else json.dumps(text) for text in arguments]
    steps = [
        {"index": n, "id": f"call_{n}", "function": {"name": name, "arguments": text[:5]}}
        for n, text in enumerate(texts)
    ] + [{"index": n, "function": {"arguments": text[5:]}} for n, text in enumerate(texts)]
    return [*(chunk(tool_calls=[step]) for step in steps), chunk("tool_calls"), usage(*tokens)]


def vector(text, dimensions=1536):
    """A bag of words, not of length 1."""
    values = [0.01 / math.sqrt(dimensions)] * dimensions
    for word in set(re.findall(r"\w{4,}", text.lower())):
        values[zlib.crc32(word.rstrip("s").encode()) % dimensions] += 1
    return values


def _fault_in_chat(body):
    model = body["model"]
    if model.startswith("gpt-"):
        for name in ("n", "stop", "temperature", "max_tokens"):
            if name in body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                return Refusal(400, message, code="unsupported_parameter", param=name)
    effort = body.get("reasoning_effort")
    if "astra" in model and effort == "none":
        message = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
        return Refusal(400, message, code="unsupported_value", param="reasoning_effort")
    if re.search(r"luna|astra|gpt-5\.6", model) and "tools" in body and effort != "none":
        message = "Function tools with reasoning_effort are not supported for this model."
        return Refusal(400, message, param="reasoning_effort")
    asked = [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]
    if asked != [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"]:
        message = "Each call's id must be followed by a message that responds to it."
        return Refusal(400, message, param="messages")
    return None


def _fault_in_embeddings(body):
    sizes = [len(text.split()) for text in body["input"]]
    if not all(body["input"]) or len(sizes) > 2048 or max(sizes) > 8192 or sum(sizes) > 300_000:
        return Refusal(400, "The input is empty or too long.")
    return None


def _is_review(body):
    return "messages" in body and body["messages"][0]["content"] == REVIEW_PROMPT


class ScriptedOpenAI(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.reviews = []
        self.review = None
        self.headers = []
        self.abandoned = threading.Event()
        self.otherwise = None
        """The reply, or a function of the request that gives one, when the script has run out."""
        self._script = deque()

    def script(self, *replies):
        self._script = deque(replies)
        self.otherwise = None
        self.requests.clear()
        self.reviews.clear()
        self.abandoned.clear()

    def reply_to(self, body):
        if _is_review(body):
            reply = self.review
        else:
            reply = self._script.popleft() if self._script else self.otherwise
        return reply(body) if callable(reply) else reply

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        (self.server.reviews if _is_review(body) else self.server.requests).append(body)
        self.server.headers.append({"path": self.path, "key": self.headers["Authorization"]})
        embedding = self.path.endswith("/embeddings")
        fault = _fault_in_embeddings(body) if embedding else _fault_in_chat(body)
        reply = fault or self.server.reply_to(body)
        if reply is None:
            reply = self._vectors(body) if embedding else Refusal(500, "The script has run out.")
        self.close_connection = True
        try:
            if isinstance(reply, Refusal):
                error = {
                    name: getattr(reply, name) for name in ("message", "type", "code", "param")
                }
                self._send(reply.status, {"error": error}, reply.headers)
            elif isinstance(reply, dict):
                self._send(200, reply, {})
            elif reply is HANG:
                self._hang()
            else:
                self._stream(reply)
        except OSError:
            self.server.abandoned.set()

    def _vectors(self, body):
        data = [{"index": n, "embedding": vector(text)} for n, text in enumerate(body["input"])]
        return {
            "data": data[::-1],
            "usage": {"prompt_tokens": len(data), "total_tokens": len(data)},
        }

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self._begin(
            status, headers | {"Content-Type": "application/json", "Content-Length": len(data)}
        )
        self.wfile.write(data)

    def _stream(self, steps):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for step in steps:
            if step is CUT:
                return self.connection.shutdown(socket.SHUT_RDWR)
            if step is HANG:
                return self._hang()
            if isinstance(step, threading.Event):
                step.wait(60)
            elif isinstance(step, float):
                time.sleep(step)
            else:
                self._write(
                    step if isinstance(step, bytes) else f"data: {json.dumps(step)}\n\n".encode()
                )
        self._write(b"data: [DONE]\n\n")
        self._write(b"")

    def _write(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _hang(self):
        if select.select([self.connection], [], [], 60)[0]:
            self.server.abandoned.set()
