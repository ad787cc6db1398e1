"""An embedder that keeps on disk all that the real one has worked out."""

import hashlib
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path

from bookside.languages import primary
from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1 import embedder_pb2 as pb
from bookside.v1 import embedder_pb2_grpc as rpc
from bookside_embedder import server
from bookside_embedder.settings import EmbedderSettings

ANY_PORT = "127.0.0.1:0"


class Cache(rpc.EmbedderServiceServicer):
    def __init__(self, embedder, database: sqlite3.Connection, models: str) -> None:
        self._embedder, self._database, self._models = embedder, database, models
        self.reranked_characters = 0
        """What the reranker would have read with no cache, which is most of a turn's work."""
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, reply BLOB)")

    async def _each(self, method: str, request, field: str):
        """The reply, with `field` holding a stored or new result for each text."""
        texts = list(request.texts)
        del request.texts[:]
        language, request.language = request.language, ""
        models = self._models if primary(language or "en") == "en" else f"{self._models} {language}"
        prefix = f"{models}\n{method}\n{request}\n"
        request.language = language
        keys = {text: hashlib.sha256((prefix + text).encode()).digest()[:16] for text in texts}
        select = partial(self._database.execute, "SELECT reply FROM results WHERE key = ?")
        request.texts.extend(text for text in keys if not select([keys[text]]).fetchone())
        reply = await getattr(self._embedder, method)(request)
        with self._database:
            for text, result in zip(request.texts, getattr(reply, field), strict=False):
                row = keys[text], type(reply)(**{field: [result]}).SerializeToString()
                self._database.execute("REPLACE INTO results VALUES (?, ?)", row)
        reply.ClearField(field)
        for text in texts:
            for (stored,) in select([keys[text]]):
                reply.MergeFromString(stored)
        return reply

    async def Embed(self, request, context):
        request.background = False
        return await self._each("Embed", request, "vectors")

    async def Rerank(self, request, context):
        self.reranked_characters += sum(len(request.query) + len(text) for text in request.texts)
        return await self._each("Rerank", request, "scores")

    async def Describe(self, request, context):
        return await self._embedder.Describe(request)


@asynccontextmanager
async def cached_embedder(file: Path, **given):
    """Yields its address and itself. Delete the file after changing how a model is run."""
    settings = EmbedderSettings.load(**given)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        address = await enter(server.running(settings, ANY_PORT))
        channel = await enter(connect("embedder", EmbedderSettings.load(embedder_addr=address)))
        embedder = rpc.EmbedderServiceStub(channel)
        model = (await embedder.Describe(pb.EmbedderServiceDescribeRequest())).model
        cache = Cache(embedder, stack.enter_context(closing(sqlite3.connect(file, 60))), model)
        add = partial(rpc.add_EmbedderServiceServicer_to_server, cache)
        yield await enter(serve("embedder", add, ANY_PORT, settings)), cache
