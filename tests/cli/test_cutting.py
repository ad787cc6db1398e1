"""A book's language, the models chosen for it, and passages cut to fit them."""

from dataclasses import replace
from functools import partial

import httpx
import pytest

from benchmarks.harness import stack
from benchmarks.harness.stack import SAMPLE_BOOK
from bookside.errors import BooksideError
from bookside_book import read_book
from bookside_cli import cutting
from bookside_cli.cutting import Cutter
from bookside_embedder import hub, profiles
from bookside_embedder.tokens import token_counter

ENGLISH, ANY = profiles.ENGLISH_EMBEDDING, profiles.MULTILINGUAL_EMBEDDING
GERMAN = "Das Sonar misst die Entfernung mit Schall, und es reicht etwa vier Meter weit. "
CODE = "```python\n# this is the code that we use for all of it\n```\n\n"


def reader(folder, text, declared=""):
    (folder / "sonar.md").write_text(f"# Sonar\n\n{text}", encoding="utf-8")
    return lambda **sizes: replace(read_book(folder, **sizes), language=declared)


@pytest.fixture
def german(tmp_path):
    return reader(tmp_path, (GERMAN * 30 + "\n\n" + CODE * 20) * 2)


def test_a_german_book_is_cut_for_the_multilingual_pair(german, capsys):
    cutter = Cutter(None, "here")
    book = cutter.read(german)
    assert (book.language, cutter.models.embedding, cutter.models.multilingual) == ("de", ANY, True)
    count, count_as_english = token_counter(ANY), token_counter(ENGLISH)
    assert max(count(p.search_text) for p in book.passages) <= 200
    assert max(count_as_english(p.search_text) for p in book.passages) > 200
    assert f"The book is in de: using {ANY.name}" in capsys.readouterr().err
    assert cutter.read(german) == book
    assert not capsys.readouterr().err


def test_an_english_book_needs_no_detector_and_says_nothing(monkeypatch, capsys):
    monkeypatch.delattr(cutting, "detect")
    cutter = Cutter(None, "here")
    book = cutter.read(partial(read_book, SAMPLE_BOOK))
    assert cutting.detected_language(book) == "en"
    assert (cutter.models.embedding, capsys.readouterr().err) == (ENGLISH, "")


@pytest.mark.parametrize(
    ("declared", "flag", "expected", "warns"),
    [("fr", "es", "fr", True), ("pt-BR", "pt", "pt-BR", False), ("", "de_AT", "de-AT", False)],
)
def test_the_books_own_word_comes_before_the_flag(
    tmp_path, monkeypatch, capsys, declared, flag, expected, warns
):
    monkeypatch.setenv("BOOKSIDE_MULTILINGUAL", "off")
    assert Cutter(flag, "here").read(reader(tmp_path, GERMAN, declared)).language == expected
    assert ("--language is not used" in capsys.readouterr().err) == warns


def test_a_flag_that_is_no_code_is_refused():
    with pytest.raises(BooksideError, match="like de"):
        Cutter("German", "here")


@pytest.mark.parametrize("place", ["here", "unseen"])
def test_without_the_download_it_carries_on_in_english(german, monkeypatch, capsys, place):
    def download(repo, name, real=hub.hf_hub_download, **options):
        if repo == ANY.checkpoint.repo:
            raise ConnectionError
        return real(repo, name, **options)

    monkeypatch.setattr(hub, "hf_hub_download", download)
    cutter = Cutter(None, place)
    assert (cutter.read(german).language, cutter.models.embedding) == ("de", ENGLISH)
    assert "connect to huggingface.co once" in capsys.readouterr().err


def test_an_english_embedder_apart_is_used_with_a_warning(german, tmp_path, monkeypatch, capsys):
    english = {"BOOKSIDE_MULTILINGUAL": "off", "BOOKSIDE_RERANK": "off"}
    with stack.run("embedder", tmp_path, env=english) as embedder:
        monkeypatch.setenv("BOOKSIDE_EMBEDDER_ADDR", embedder.addr)
        monkeypatch.setenv("BOOKSIDE_MULTILINGUAL", "on")
        cutter = Cutter(None, "apart")
        cutter.read(german)
    assert cutter.models.embedding == ENGLISH
    assert "BOOKSIDE_MULTILINGUAL=on for the embedder" in capsys.readouterr().err


def test_passages_are_cut_to_a_window_that_is_below_the_setting(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BOOKSIDE_PASSAGE_TOKENS", "1000")
    book = Cutter("en", "here").read(reader(tmp_path, "It is a word. " * 190))
    assert 200 < max(token_counter()(p.search_text) for p in book.passages) <= ENGLISH.window
    assert "lower BOOKSIDE_PASSAGE_TOKENS" in capsys.readouterr().err


@pytest.mark.slow
def test_an_index_made_for_english_answers_throughout_its_rebuild(tmp_path):
    book, data = tmp_path / "book", tmp_path / "data"
    book.mkdir()
    filler = "Der Teig muss über Nacht an einem kühlen Ort ruhen. " * 4
    reader(book, GERMAN + "".join(f"\n\n## Brot {n}\n\n{filler}" for n in range(150)))
    english = {"BOOKSIDE_MULTILINGUAL": "off"}
    assert stack.bookside("ingest", book, "--data-dir", data, env=english).returncode == 0

    def ask():
        question = {"question": "Wie weit reicht das Sonar?"}
        reply = httpx.post(f"{server.url}/api/query", json=question, trust_env=False, timeout=60)
        return reply.raise_for_status().json()["sources"][0]["similarity_score"]

    with stack.serve(book, data, wait=False) as server:
        server.wait_for_output("Embedding: 0 of")
        cosines = [ask()]
        while "Press Ctrl-C" not in server.output:
            cosines.append(ask())
        assert cosines[0] == 0 < ask()  # By words alone at first, then by the new vectors.
        assert f"using {ANY.name}" in server.output
