"""Captions become sentences, cited by their minute."""

import pytest

from benchmarks.harness.files import captions, markdown, parse
from bookside_book.model import PageError
from tests.libs.bookside_book.books import read, skipped, urls

TALK = captions((0, "Clay shrinks as"), (58, "it dries. Allow"), (61, "for it."), (3725, "Bye."))
WEBVTT = """WEBVTT - Kilns

NOTE Cut the part on the exam.

intro
00:01.000 --> 00:02.000 align:start
<v Ann>Clay &amp; <i>slip</i>

NOTE
She coughs.

00:02.000 --> 00:03.000
<v Ann>dry if x < 2.

00:03.000 --> 00:04.000
<v Bo>Why?
"""
SUBRIP = """1
00:00:01,000 --> 00:00:02,000
{\\an8}Ann: Clay &
<font color="red">slip</font>
2
0:00:02,000 --> 0:00:03,000
Ann: dry if x < 2.

3
00:00:03,000 --> 00:00:04,000
Bo: Why?"""


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(("suffix", "text"), [(".vtt", WEBVTT), (".srt", SUBRIP)])
def test_only_what_is_said_is_read(suffix, text, encoding, end):
    read = markdown(parse(suffix, text.replace("\n", end).encode(encoding)))
    assert read == "## 0:01 {t=1}\n\nAnn: Clay & slip dry if x < 2.\n\nBo: Why?"


def test_a_sentence_is_whole_under_the_minute_in_which_it_starts(tmp_path):
    passages = read(tmp_path, {"talk.vtt": TALK}).passages
    assert [(p.section_title, p.url, p.content) for p in passages] == [
        ("0:00", "/talk.vtt#t=0", "Clay shrinks as it dries. Allow for it."),
        ("1:02:05", "/talk.vtt#t=3725", "Bye."),
    ]


def test_automatic_captions_lose_their_repeats_and_still_have_minutes():
    lines = [f"we fire pot {n} and then" for n in range(100)]
    cues = [(3 * n, f"{lines[n - 1] if n else ' '}\n{line}") for n, line in enumerate(lines)]
    parts = markdown(parse(".vtt", captions(*cues))).split("\n\n")
    assert " ".join(part for part in parts if part[0] != "#") == " ".join(lines)
    assert sum(part[0] == "#" for part in parts) == 5


@pytest.mark.parametrize(
    ("exclude", "url"), [([], "/Talk.MP4#t=0"), (["*.mp4"], "/talk.en.vtt#t=0")]
)
def test_a_citation_opens_the_recording_beside_it(tmp_path, exclude, url):
    book = read(
        tmp_path, {"talk.en.vtt": TALK, "talk.en.srt": TALK, "Talk.MP4": "x"}, exclude=exclude
    )
    assert (urls(book)[0], len(urls(book))) == (url, 2)
    assert skipped(book)["talk.en.srt"] == "its WebVTT is read"


def test_a_file_with_no_times_is_refused():
    with pytest.raises(PageError, match="no captions with times"):
        parse(".srt", "Clay shrinks.")
