"""Scanned PDFs, with the `ocr` extra and without."""

from io import BytesIO

import pypdfium2
import pytest

from benchmarks.harness.files import SCAN, line, markdown, parse, pdf
from bookside_book.formats.pdf import scans
from bookside_book.model import PageError
from bookside_cli import progress


def test_without_the_extra_the_message_gives_the_command(without_ocr):
    with pytest.raises(PageError, match=r'pip install .*".+\[ocr\]'):
        parse(".pdf", pdf([SCAN]))


def test_a_scan_past_the_limit_is_refused():
    with pytest.raises(PageError, match="at most 1,000 pages"):
        parse(".pdf", pdf(*[[SCAN]] * 1001))


@pytest.mark.skipif(not scans.is_installed(), reason="needs the ocr extra")
def test_a_scan_is_read_once_with_progress(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(scans, "user_cache_path", lambda name: tmp_path)
    text = ["Clay shrinks as it dries, and again in", "the kiln, by s = 2 + x in all cases."]
    page = [line(72, 300 + 20 * n, row, size=16) for n, row in enumerate(text)]
    picture = pypdfium2.PdfDocument(pdf(page))[0].render(scale=2).to_pil()
    picture.rotate(2, fillcolor="white").save(scan := BytesIO(), "PDF")
    warnings = []
    with progress.Progress("page", at_once=True):
        read = markdown(parse(".pdf", scan.getvalue(), warnings))
    assert read == "Clay shrinks as it dries, and again in the kiln, by [formula] in all cases."
    assert warnings == ["1 formula cannot be read; OCR read 1 of its 1 pages, and may have misread"]
    assert capsys.readouterr().err == "Reading a scan: 0 of 1 page\n"
    monkeypatch.delattr(scans, "_recognised")
    assert markdown(parse(".pdf", scan.getvalue())) == read
