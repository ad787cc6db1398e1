"""What the retriever says of its book, whether it is running or not."""

from bookside.rpc import context
from bookside.v1.common_pb2 import Citation
from bookside.v1.retriever_pb2 import BookSettings
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeRequest as Request
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Description
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.catalog import Catalog
from bookside_retriever.store.opening import open_store


def hides_solutions(settings: RetrieverSettings, stored: BookSettings) -> bool:
    """`show` takes effect by being stored, so that every replica follows it."""
    return settings.solutions == "hide" or stored.hides_solutions


def in_force(stored: BookSettings, settings: RetrieverSettings) -> BookSettings:
    book = BookSettings()
    book.CopyFrom(stored)
    book.hides_solutions = hides_solutions(settings, stored)
    return book


def describe(
    request: Request, catalog: Catalog | None, stored: BookSettings, settings: RetrieverSettings
) -> Description:
    hides = hides_solutions(settings, stored)
    book = Description(
        hides_solutions=hides,
        needs_access_code=stored.needs_access_code,
        sign_in_key="" if request.for_author else stored.sign_in_key,
        teaching=stored.teaching,
        model_note=stored.model_note,
        title=stored.title,
        settings=stored if request.for_author else None,
    )
    if request.for_author:  # Which an ingest token can read.
        for secret in ("access_code", "sign_in_key", "author_token_hash", "ingest_token_hash"):
            book.settings.ClearField(secret)
    if catalog is None:
        return book
    if hides and not request.for_author:
        catalog = catalog.without_solutions
    book.title = book.title or catalog.title
    book.passages, book.site_url = catalog.size, catalog.site_url
    book.language, book.built_at = catalog.language_code, catalog.built_at
    book.uploaded, book.all_files = catalog.uploaded, catalog.all_files
    book.upload_edition = catalog.upload_edition
    book.modules.extend(catalog.modules)
    if request.with_pages:
        book.outline.extend(catalog.outline)
        book.pages.extend(
            Citation(title=page.title, url=page.url, chapter_id=page.chapter_id)
            for page in catalog.pages
            if not page.version
        )
        if request.for_author:
            book.files.update({p.file_path: p.url for p in catalog.pages if not p.version})
    return book


async def describe_stored(settings: RetrieverSettings, *, read_only: bool) -> Description:
    """For the author, before a retriever has started. Nothing is created.

    Unless `read_only`, a data folder in use is refused.
    """
    request = Request(with_pages=True, for_author=True)
    book = context.book.get()
    if settings.qdrant_url:
        async with open_store(settings, book) as store, store.pinned() as edition:
            return describe(request, edition.catalog if edition else None, store.settings, settings)
    from bookside_retriever.store.edge.folder import check_not_in_use, stored_catalog
    from bookside_retriever.store.edge.settings_file import read_settings

    if not read_only and (settings.data_dir / "index").is_dir():
        check_not_in_use(settings.data_dir)
    catalog = stored_catalog(settings.data_dir, book)
    return describe(request, catalog, read_settings(settings.data_dir, book), settings)
