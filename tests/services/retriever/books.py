"""Small made-up books, an embedder that can be counted and held, and a client of a retriever."""

import re
import uuid
import zlib
from contextlib import asynccontextmanager
from copy import deepcopy
from functools import partial

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.harness.waiting import until
from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1 import embedder_pb2, embedder_pb2_grpc
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import Passage, Vector
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside.v1.search_pb2 import SearchRequest
from bookside_retriever.server import running
from bookside_retriever.settings import RetrieverSettings


def page(path, sections, version=""):
    """One passage for each anchor and its text."""
    stem = path.removesuffix(".md")
    return [
        Passage(
            id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"{version}/{path}#{anchor}")),
            chunk_id=f"{stem}_{position:03}",
            content=text,
            title=stem,
            section_title=anchor,
            url="/docs/" + (f"{version}/" if version else "") + f"{stem}#{anchor}",
            chapter_id=stem,
            module_id=path.rpartition("/")[0],
            file_path=path,
            trail=[stem, anchor],
            search_text=text,
            position=position,
            version=version,
        )
        for position, (anchor, text) in enumerate(sections.items())
    ]


LIDAR = page(
    "sensing/lidar.md", {"range": "lidar reaches twelve metres", "glass": "glass fools it"}
)
SONAR = page("sensing/sonar.md", {"range": "sonar reaches four metres"})
PID = page("control/pid.md", {"gain": "raise the gain slowly", "windup": "clamp the integral"})
BOOK = LIDAR + SONAR + PID


def long_book(size, word="fact"):
    return page("long.md", {f"s{n}": f"{word}{n} topic{n % 7}" for n in range(size)})


def with_role(role, passages):
    copies = deepcopy(passages)
    for passage in copies:
        passage.role = role
    return copies


class WordEmbedder(embedder_pb2_grpc.EmbedderServiceServicer):
    """Sums a random vector for each word. It holds indexing once `allowance` texts are embedded."""

    def __init__(self):
        self.model, self.dimensions = "bag-of-words", 64
        self.embedded = []
        self.allowance = float("inf")
        self.held = 0
        self.questions = []

    async def before_question(self):
        """Replace it to delay or fail all calls but those of indexing."""

    def _is_next(self, request):
        """While it holds, a long book's batches pass in order, whichever arrives first."""
        if self.allowance == float("inf"):
            return True
        word, number = re.match(r"(\D*)(\d*)", request.texts[0]).groups()
        before = f"{word}{int(number or 0) - 1} "
        in_order = not int(number or 0) or any(text.startswith(before) for text in self.embedded)
        return in_order and len(self.embedded) < self.allowance

    def vector(self, text):
        words = [word.rstrip("?") for word in text.split()]
        seeds = [zlib.crc32(f"{self.model} {word}".encode()) for word in words]
        total = sum(np.random.default_rng(seed).normal(size=self.dimensions) for seed in seeds)
        return (total / np.linalg.norm(total)).tolist()

    async def Embed(self, request, context):
        if request.background:
            self.held += 1
            try:
                await until(lambda: self._is_next(request))
            finally:
                self.held -= 1
            self.embedded += request.texts
        else:
            self.questions += request.texts
            await self.before_question()
        vectors = [Vector(values=self.vector(text)) for text in request.texts]
        return embedder_pb2.EmbedResponse(vectors=vectors, model=self.model)

    async def Describe(self, request, context):
        return embedder_pb2.EmbedderServiceDescribeResponse(
            model=self.model, dimensions=self.dimensions
        )

    @asynccontextmanager
    async def serving(self):
        add = partial(embedder_pb2_grpc.add_EmbedderServiceServicer_to_server, self)
        async with serve("embedder", add, "127.0.0.1:0", RetrieverSettings()) as self.addr:
            try:
                yield self
            finally:
                self.allowance = float("inf")


class Client:
    def __init__(self, channel):
        self.stub = RetrieverServiceStub(channel)
        self._health = health_pb2_grpc.HealthStub(channel)

    async def is_serving(self):
        asked = health_pb2.HealthCheckRequest(service="bookside.v1.RetrieverService")
        return (await self._health.Check(asked)).status == health_pb2.HealthCheckResponse.SERVING

    def start_sync(self, passages, **book):
        parts = [pb.SyncRequest(passages=passages[n : n + 99]) for n in range(0, len(passages), 99)]
        end = pb.SyncRequest(end=pb.BookEnd(passages=len(passages), **book))
        return self.stub.Sync(iter([*parts, end]))

    async def sync(self, passages, **book):
        return await finish(self.start_sync(passages, **book))

    async def search(self, query, **fields):
        found = await self.stub.Search(SearchRequest(query=query, **fields))
        return [source.passage for source in found.sources]

    async def page(self, name):
        return list((await self.stub.GetPage(pb.GetPageRequest(page=name))).passages)

    async def describe(self, **fields):
        return await self.stub.Describe(pb.RetrieverServiceDescribeRequest(**fields))

    async def size(self):
        return (await self.describe()).passages


async def finish(call):
    while (step := await call.read()) is not grpc.aio.EOF:
        last = step
    assert last.stage == pb.SYNC_STAGE_DONE
    return last


async def reach(call, embedded):
    """Read a sync's progress until that many texts are stored."""
    while (await call.read()).embedded < embedded:
        pass


@asynccontextmanager
async def client_of(addr):
    async with connect("retriever", RetrieverSettings(retriever_addr=addr)) as channel:
        yield Client(channel)


@asynccontextmanager
async def retriever_with(settings):
    async with running(settings, "127.0.0.1:0") as addr, client_of(addr) as client:
        yield client
