"""One writer at a time among replicas, agreed through a single point on the Qdrant server.

The holder keeps changing the point's `beat`. A waiter that sees one beat for too long takes over,
so the replicas' clocks need not agree.
"""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from qdrant_client import AsyncQdrantClient, models

from bookside.errors import BooksideError, UnavailableError
from bookside_retriever.store.protocol import Payload, Where
from bookside_retriever.store.remote.client import IN_ORDER, explained
from bookside_retriever.store.remote.collection import create_without_vectors, having

BEAT_SECONDS = 1.0
ABANDONED_SECONDS = 20.0


class Lease:
    def __init__(
        self, client: AsyncQdrantClient, collection: str, copies: int | None = None
    ) -> None:
        self._copies = copies
        self._client, self._collection = client, collection
        self._me = uuid.uuid4().hex
        holder = models.FieldCondition(key="holder", match=models.MatchValue(value=self._me))
        self._if_mine = models.Filter(must=[holder])

    async def _prepare(self) -> None:
        await create_without_vectors(self._client, self._collection, self._copies)
        with explained():
            for field in ("holder", "beat"):
                await self._client.create_payload_index(
                    self._collection, field, models.PayloadSchemaType.KEYWORD
                )

    async def _claim(self, only_if: Where) -> Payload:
        """Take the point if it is absent or matches, in one step, and return what it then says."""
        mine = {"holder": self._me, "beat": uuid.uuid4().hex}
        with explained():
            await self._client.upsert(
                self._collection,
                [models.PointStruct(id=0, vector={}, payload=mine)],
                update_filter=having(only_if),
                ordering=IN_ORDER,
            )
        return await self._read()

    async def _read(self) -> Payload:
        with explained():
            records = await self._client.retrieve(self._collection, [0])
        return (records[0].payload if records else None) or {"holder": "", "beat": ""}

    async def _acquire(self) -> None:
        beat, since = None, time.monotonic()
        only_if = {"holder": self._me}
        while (seen := await self._claim(only_if))["holder"] != self._me:
            if seen["beat"] != beat:
                beat, since = seen["beat"], time.monotonic()
            elif time.monotonic() - since > ABANDONED_SECONDS:
                only_if = {"beat": seen["beat"]}
            await asyncio.sleep(BEAT_SECONDS)

    async def confirm(self) -> None:
        """Renew the lease, or raise if another replica has taken it."""
        # No upsert, which would bring the point back once that replica had released it.
        with explained():
            await self._client.set_payload(
                self._collection, {"beat": uuid.uuid4().hex}, self._if_mine, ordering=IN_ORDER
            )
        if (await self._read())["holder"] != self._me:
            raise UnavailableError("this ingest stalled and another took its turn; ingest again")

    async def _keep(self, over: asyncio.Event) -> None:
        while not over.is_set():
            with suppress(BooksideError):  # The writer confirms before any step that matters.
                await self.confirm()
            with suppress(TimeoutError):
                await asyncio.wait_for(over.wait(), BEAT_SECONDS)

    async def _release(self) -> None:
        with suppress(BooksideError), explained():  # Left behind, it only costs a wait.
            await self._client.delete(self._collection, self._if_mine, ordering=IN_ORDER)

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        await self._prepare()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._release)
            await self._acquire()
            # Not cancelled, so that no request is cut off halfway.
            over = asyncio.Event()
            stack.push_async_callback(asyncio.wait, [asyncio.create_task(self._keep(over))])
            stack.callback(over.set)
            yield
