"""A book as the messages of the retriever's `Sync`."""

from collections.abc import Iterable, Iterator

from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import BookEnd, SyncRequest

MESSAGE_BYTES = 256 * 1024
MAX_UPLOAD_BYTES = 128_000_000
"""The most that `ingest --url` sends, before it is compressed."""


def sync_requests(passages: Iterable[Passage], end: BookEnd) -> Iterator[SyncRequest]:
    request, size = SyncRequest(), 0
    for passage in passages:
        request.passages.append(passage)
        if (size := size + passage.ByteSize()) > MESSAGE_BYTES:
            yield request
            request, size = SyncRequest(), 0
    request.end.CopyFrom(end)
    yield request
