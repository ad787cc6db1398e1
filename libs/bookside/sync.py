"""What an ingest asks of the retriever: the book that it has, then a `Sync` of the new one."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import grpc

from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import (
    BookEnd,
    RetrieverServiceDescribeRequest,
    RetrieverServiceDescribeResponse,
    SyncRequest,
)

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

DESCRIBE_SECONDS = 10
MESSAGE_BYTES = 256 * 1024
MAX_UPLOAD_BYTES = 128_000_000
"""The most that `ingest --url` sends, before it is compressed."""


async def describe_index(
    retriever: "RetrieverServiceAsyncStub",
) -> RetrieverServiceDescribeResponse:
    """For its author: with its settings, and its pages unless they are too many for one reply."""
    request = RetrieverServiceDescribeRequest(with_pages=True, for_author=True)
    try:
        return await retriever.Describe(request, timeout=DESCRIBE_SECONDS)
    except grpc.aio.AioRpcError as error:
        if error.code() is not grpc.StatusCode.RESOURCE_EXHAUSTED:
            raise
    request.with_pages = False
    return await retriever.Describe(request, timeout=DESCRIBE_SECONDS)


def sync_requests(passages: Iterable[Passage], end: BookEnd) -> Iterator[SyncRequest]:
    request, size = SyncRequest(), 0
    for passage in passages:
        request.passages.append(passage)
        if (size := size + passage.ByteSize()) > MESSAGE_BYTES:
            yield request
            request, size = SyncRequest(), 0
    request.end.CopyFrom(end)
    yield request
