"""What a sync must not do unasked: undo an exclusion, or lose most of the book."""

from collections import Counter
from collections.abc import Sequence

from bookside.errors import InvalidInputError
from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import BookEnd, BookSettings, PageSample
from bookside_retriever.store.points import digest
from bookside_retriever.store.protocol import Edition

NAMED_PAGES = 3
SAMPLED_PAGES = 64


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
    _check_share(lost, before, "the book's")


def sample_of(passages: Sequence[Passage]) -> PageSample:
    by_length = sorted(passages, key=lambda passage: len(passage.search_text))
    longest = {passage.file_path: passage for passage in by_length}
    chosen = sorted(longest, key=lambda path: digest(path.encode()))[:SAMPLED_PAGES]
    return PageSample(pages=(_sampled(longest[path]) for path in chosen))


def check_loss_without_index(old: PageSample, passages: Sequence[Passage], end: BookEnd) -> None:
    """The settings and the author's answers outlast the index, and are for the same book only."""
    new = list(map(_sampled, passages))
    files = {page.file_path for page in new} | set(end.withheld)
    urls, texts = {page.url for page in new}, {page.text for page in new}
    lost = {p.file_path for p in old.pages if p.url not in urls and p.text not in texts} - files
    whose = "the book's" if len(old.pages) < SAMPLED_PAGES else "a sample of"
    _check_share(lost, {page.file_path for page in old.pages}, whose)


def _sampled(passage: Passage) -> PageSample.Page:
    text = digest(_body(passage.search_text).encode())
    return PageSample.Page(
        file_path=passage.file_path, url=passage.url.partition("#")[0], text=text
    )


def _check_share(lost: set[str], before: set[str], whose: str) -> None:
    if 2 * len(lost) > len(before):
        names = ", ".join([*sorted(lost)[:NAMED_PAGES], *["…"] * (len(lost) > NAMED_PAGES)])
        share = f"{len(lost):,} of {whose} {len(before):,} pages"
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
