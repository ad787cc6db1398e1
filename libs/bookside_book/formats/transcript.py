"""WebVTT and SubRip captions, joined into sentences under a heading for each minute."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from bookside_book.document.inline import SENTENCE_END
from bookside_book.document.tree import Element
from bookside_book.formats.decoding import text_of
from bookside_book.formats.registry import Document, Warn
from bookside_book.model import PageError

MAX_SENTENCE_WORDS = 60
"""Automatic captions have no full stops, so past this a cue's end is taken for one."""
PAUSE_SECONDS = 3

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*", re.M)
_TAG = re.compile(
    r"</?(?:[biucv]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]+>|\{\\[^{}]{0,50}\}", re.I
)
_VOICE = re.compile(r"<v(?:\.[^ <>]*)? ([^<>]{1,80})>")
# Zoom starts every cue with its speaker's name.
_SPEAKER = re.compile(r"([^\W\d][^:!?]{0,40}): ")
_UNSPACED = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])")


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    is_new_speaker: bool


def read(data: bytes, warn: Warn) -> Document:
    cues = list(_cues(text_of(data)))
    if not cues:
        raise PageError("it has no captions with times (export it as WebVTT or SubRip)")
    tree, minute = Element("div"), -1
    for start, sentence, opens_paragraph in _sentences(cues):
        if start // 60 > minute:
            minute, opens_paragraph = start // 60, True
            # A media fragment, at which a browser starts the recording.
            tree.children.append(Element("h2", [_clock(start)], {"id": f"t={start}"}))
        if opens_paragraph:
            tree.children.append(paragraph := Element("p"))
        paragraph.children.append(_UNSPACED.sub("", sentence))
    return Document(tree)


def _cues(text: str) -> Iterator[Cue]:
    timings = list(_TIMING.finditer(text))
    ends = [timing.start() for timing in timings[1:]]
    last_line = speaker = ""
    for timing, end in zip(timings, [*ends, len(text)], strict=False):
        # After a blank line come comments, styles and the next cue's name.
        body, *rest = re.split(r"\n\n|\n[ \t]+\n(?=NOTE\b|.*\n?$)", text[timing.end() : end])
        if not rest and end < len(text):
            body = re.sub(r"\n\d+\s*$", "", body)
        plain = html.unescape(_TAG.sub("", _VOICE.sub(r"\1: ", body)))
        lines = [" ".join(line.split()) for line in plain.split("\n") if line.strip()]
        # Captions that scroll show each line again above the next.
        said = " ".join(lines[lines[:1] == [last_line] :])
        last_line = lines[-1] if lines else last_line
        name = found[0] if (found := _SPEAKER.match(said)) else ""
        is_new = bool(name) and name != speaker
        if said := said if is_new else said.removeprefix(name):
            times = timing.groups("0")
            yield Cue(_seconds(*times[:4]), _seconds(*times[4:]), said, is_new)
        speaker = name or speaker


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _sentences(cues: list[Cue]) -> Iterator[tuple[int, str, bool]]:
    """Each with the second at which its first cue starts, and whether it opens a paragraph."""
    start, words, opens = 0, "", True
    for cue, after in zip(cues, [*cues[1:], None], strict=True):
        text, at = f"{cue.text} ", 0
        for end in SENTENCE_END.finditer(text + (after.text[0] if after else "")):
            if end.end() <= len(text):
                yield start if words else int(cue.start), words + text[at : end.end()], opens
                words, at, opens = "", end.end(), False
        if not words:
            start = int(cue.start)
        words = (words + text[at:]).lstrip()
        is_long = words.count(" ") > MAX_SENTENCE_WORDS
        if not after or is_long or after.is_new_speaker or after.start - cue.end > PAUSE_SECONDS:
            if words:
                yield start, words, opens
            words, opens = "", True


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
