"""What a sync must not do unasked: undo an exclusion, or lose most of the book."""

from collections import Counter
from collections.abc import Sequence

from bookside.errors import InvalidInputError
from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import BookEnd, BookSettings
from bookside_retriever.store.protocol import Edition

NAMED_PAGES = 3


def check_exclusions(stored: BookSettings, end: BookEnd) -> None:
    seen = {rule.glob for rule in end.settings.reading.rules}
    if any(not rule.include and rule.glob not in seen for rule in stored.reading.rules):
        raise InvalidInputError(
            "the book was read without one of its stored exclusions, so the index is unchanged; "
            "ingest again, with a `bookside` command as new as the server"
        )


async def check_loss(old: Edition, passages: Sequence[Passage], end: BookEnd) -> None:
    """A page is kept if its file, its address or most of its text is in the new book."""
    files = {passage.file_path for passage in passages} | set(end.withheld)
    urls = {passage.url.partition("#")[0] for passage in passages}
    before = {page.file_path for page in old.catalog.pages}
    lost = before - files - {page.file_path for page in old.catalog.pages if page.url in urls}
    if 2 * len(lost) > len(before):
        lost -= await _with_surviving_text(old, passages)
    if 2 * len(lost) > len(before):
        names = ", ".join([*sorted(lost)[:NAMED_PAGES], *["…"] * (len(lost) > NAMED_PAGES)])
        share = f"{len(lost):,} of the book's {len(before):,} pages"
        part = share if len(before) > 1 else "the book's only page"
        raise InvalidInputError(
            f"this would lose {part} ({names}), so the "
            "index is unchanged; finish copying the book, give another book its own --book NAME or "
            "--data-dir, or add --replace to go on with this one's settings, conversations and "
            "author's answers"
        )


async def _with_surviving_text(old: Edition, passages: Sequence[Passage]) -> set[str]:
    texts = {_body(passage.search_text) for passage in passages}
    balance: Counter[str] = Counter()
    async for _, payload in old.collection.scan({}, ["file_path", "search_text"]):
        body = _body(payload["search_text"])
        balance[payload["file_path"]] += len(body) if body in texts else -len(body)
    return set(+balance)


def _body(search_text: str) -> str:
    """Without the line of headings, since a file's name may be its title."""
    return search_text.partition("\n")[2] or search_text
