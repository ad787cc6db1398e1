"""A gateway whose replies a test dictates, for what a healthy Bookside will not do on demand.

It serves the real widget and renders with the real renderer.
"""

import asyncio
import json
import re
import socket
import threading
import uuid
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import StreamingResponse

from bookside.v1.answerer_pb2 import Answer
from bookside.v1.common_pb2 import OUTCOME_ANSWERED
from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.reply import for_widget
from bookside_gateway.routes import static

RANGE = {"title": "Lidar › Range", "url": "/lidar.html#range"}
QUOTATION = {
    "heading": "Range",
    "text": "**It sees 12 metres.** Glass hides from it.",
    "context": "It spins.\n\n**It sees 12 metres.** Glass hides from it. Rain blurs it.",
    "marks": [1],
    "url": RANGE["url"],
    "key_text": "It sees 12 metres.",
}
AUTHORS = {"id": "1", "question": "Does it cost $& more?", "answer": "See [this](/lidar.html)."}
CONFLICT = {"sentence": "It sees `9` miles.", "book_text": "It sees 12 metres.", "section": RANGE}
MAKEFILE = "all:\n\tcc -o a a.c  # home = [1]"
RICH = f"""Call create_subscription with `angles[1]`. [1]

3. **First**
4. Second
   - nested

| Gain | Effect |
|---|---|
| `kp` | Oscillation |

$$\\begin{{aligned}} u &= k_p e \\\\ e &= r - y \\end{{aligned}}$$

```python
def gain(error):  # Proportional.
    return "kp", 2.5 * error
```

~~~make
{MAKEFILE}
~~~
"""


def event(name, data):
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def source(text="It sees 12 metres.", **fields):
    passage = {"title": "Chapter 1: Lidar", "section_title": "Range", "url": RANGE["url"]}
    return {"passage": passage | {"content": text} | fields, "supporting_text": text}


def done(*parts, sources=(source(),), **fields):  # noqa: B008
    """The last event. A part that is a string is a model's text."""
    typed = [{"model_text": part} if isinstance(part, str) else part for part in parts]
    typed = typed or [{"model_text": "It sees 12 metres. [1]"}]
    answer = Answer(parts=typed, sources=sources, **{"outcome": OUTCOME_ANSWERED} | fields)
    return event("done", for_widget(answer, str(uuid.uuid4()), language="en", site_url=""))


def near_miss():
    parts = {"notice": "Not sure."}, {"quotation": QUOTATION | {"marks": []}}
    return done(*parts, sources=[], suggestions=[RANGE], missing=["radar", "price"])


class Scripted:
    """Each of `replies` is a Response, or a list of steps: text to stream word by word, bytes
    to send as they are, or a threading.Event to wait for. With none left, it sends `done()`."""

    def __init__(self, url):
        self.url = url
        self.reset()

    def reset(self):
        self.replies, self.queries = [], []
        self.hung_up = threading.Event()

    async def stream(self, request: Request):
        self.queries.append(json.loads(await request.body()))
        reply = self.replies.pop(0) if self.replies else [done()]
        if isinstance(reply, Response):
            return reply
        return StreamingResponse(self._play(reply, self.hung_up), media_type="text/event-stream")

    async def _play(self, steps, hung_up):
        draft = blocks.StreamedBlocks()
        try:
            for step in steps:
                if isinstance(step, str):
                    for word in re.findall(r"\s*\S+|\s+", step):
                        if delta := draft.add(word):
                            yield event("delta", delta)
                elif isinstance(step, bytes):
                    yield step
                else:
                    while not step.is_set():
                        await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            hung_up.set()
            raise


@contextmanager
def running():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        gateway = Scripted(f"http://127.0.0.1:{listener.getsockname()[1]}")
        app = FastAPI()
        app.add_route("/widget.js", static.widget)
        app.post("/api/query/stream")(gateway.stream)
        app.add_middleware(CORSMiddleware, allow_origins=["*"], expose_headers=["Retry-After"])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield gateway
        finally:
            server.should_exit = True
            thread.join()
