import pytest

from bookside_book.formats.pdf import scans


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(scans, "is_installed", lambda: False)
