import pytest

from bookside_book import read_book
from bookside_gateway.site.app import Site
from bookside_gateway.site.pages import Pages
from tests.services.gateway import rig


@pytest.fixture
def serving(tmp_path, backends):
    def serving(folder, *, hide_solutions=False, settings=None, **options):
        pages, site = Pages(), Site()
        book = read_book(
            folder, count_tokens=lambda t: len(t.split()), on_page=pages.add, **options
        )
        site.publish(pages.listing(book, hide_solutions=hide_solutions), book.base)
        nowhere = f"unix:{tmp_path}/nothing"
        wiring = {"logger_addr": nowhere, "answerer_addr": nowhere, **(settings or {})}
        # It says whether the book needs an access code.
        wiring["retriever_addr"] = backends.retriever
        return book, rig.gateway(site=site, data_dir=tmp_path / "gateway", **wiring)

    return serving
