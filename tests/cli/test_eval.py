"""`bookside eval`, and the files that it reads."""

import json
import re

import pytest

from benchmarks.harness import stack
from bookside.errors import BooksideError
from bookside_cli.eval import fault
from bookside_cli.question_file import Question, read_questions

WANTED = [("How far, at most?", ("lidar.md",), ("12 métres",)), ("Bread?", (), ())]
CSV = 'question,page,text\n"How far, at most?",lidar.md,12 métres\nBread?,,\n'
JSONL = (
    '{"question": "How far, at most?", "page": "lidar.md", "text": "12 métres"}\n'
    '{"question": "Bread?"}\n'
)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        JSONL,
        CSV.encode("cp1252"),
        CSV.encode("utf-16"),
        f"```csv\n{CSV}```\n".replace("12 ", "12\xa0"),
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n").strip(),
        "sep=;\nMy questions;;\n\nQuestion;Expected page;Text;Notes\n"
        "How far, at most?; lidar.md ;12 métres;easy\n;;;\nBread?\n",
        "text\tquestion\tpage\n12 métres\tHow far, at most?\tlidar.md\n\tBread?\t",
        '{"question": "How far, at most?", "files": ["lidar.md"], "evidence": ["12 métres"]}\n'
        '{"question": "Bread?", "files": [], "evidence": null}',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    path = tmp_path / "questions"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    assert [(q.question, q.pages, q.texts) for q in read_questions(path)] == WANTED


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (bytes(range(256)), "not UTF-8"),
        (b"", "no row names the columns"),
        (b"question,chapter\nWhy?,a.md", "no row names the columns"),
        (b"question,page\n", "no questions"),
        (b"question,page\nHow far, at most?,a.md", "line 2 has more cells"),
        (b'question,page\n"Why?,a.md\nHow?,b.md', "check its quotes"),
        (b"question,page\n,a.md", "line 2 needs one `question`"),
        (b'{"question": "Why?", "chapter": "a.md"}', "no line has `page` or `text`"),
        (b'{"question": "Why?", "page": {}}', "line 1: `page` must be text"),
        (JSONL.encode() + b"{oops", "line 3 is not a JSON object"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, data, cause):
    path = tmp_path / "questions"
    path.write_bytes(data)
    with pytest.raises(BooksideError, match=re.escape(cause)):
        read_questions(path)


@pytest.mark.parametrize(
    ("page", "cited"),
    [
        ("02-sensing/lidar.md", True),
        ("docs\\02-sensing\\Lidar.md", True),
        ("https://example.org/docs/sensing/lidar/#range", True),
        ("/docs/sensing/lidar#cost", False),
        ("02-sensing/sonar.md", False),
    ],
)
def test_a_page_is_named_by_its_file_or_its_address(page, cited):
    source = {
        "file_path": "02-sensing/lidar.md",
        "chapter_id": "02-sensing/lidar",
        "url": "/docs/sensing/lidar#range",
    }
    reply = {"answered": True, "answer": "", "sources": [source]}
    assert (fault(Question(1, "?", (page,), (), (), ""), reply) is None) == cited


@pytest.mark.parametrize(
    ("text", "answer", "said"),
    [
        ("nine bar", "At **Nine**\nbar. [1]", True),
        ("see the guide first", "See [the guide](https://example.org/g) first.", True),
        ("9 bar", "At 19 bar.", False),
        ("1.5 V", "At 15 V.", False),
        ("1", "No number. [1]", False),
        ("C++", "A cat.", False),
        ("->", "Anything.", False),
    ],
)
def test_expected_text_is_matched_without_its_markup_but_with_its_meaning(text, answer, said):
    reply = {"answered": True, "answer": answer, "sources": []}
    assert (fault(Question(1, "?", (), (text,), (), ""), reply) is None) == said


def test_misses_are_shown_and_a_low_score_fails(gateway, tmp_path):
    cases = [
        {"question": "How far can it see?", "history": ["What is lidar?"], "text": "12 metres"},
        {"question": "How far can lidar see?", "text": "99 miles"},
        {"question": "What is lidar?"},
        {"question": "How do I bake sourdough?"},
    ]
    path = tmp_path / "questions.jsonl"
    path.write_text("\n".join(map(json.dumps, cases)))
    passed = stack.bookside("eval", path, "--url", gateway, "--min-score", 50)
    assert passed.returncode == 0, passed.stderr
    assert re.findall(r"line \d|miss: .*|Score \S+", passed.stdout) == [
        "line 2",
        "miss: does not say '99 miles'",
        "line 3",
        "miss: answered, but the book should be silent",
        "Score 50.0:",
    ]
    failed = stack.bookside("eval", path, "--url", gateway, "--min-score", 51)
    assert failed.returncode == 1
    assert "below --min-score 51" in failed.stderr
