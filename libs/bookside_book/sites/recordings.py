"""The recording that lies beside a transcript."""

import re
from collections.abc import Collection

from bookside_book.sites.inventory import kind_of

_RECORDING = re.compile(r"\.(?:mp[34]|m4[av]|webm|og[agv]|wav)$", re.I)
# As in `talk.en.vtt`, `talk.transcript.vtt` and `talk.mp4.srt`.
_TAG = re.compile(r"\.[a-z][a-z\d-]+$")


def is_recording(path: str) -> bool:
    return bool(_RECORDING.search(path))


def recordings_of(paths: Collection[str]) -> dict[str, str]:
    """By its transcript's path. Of a video and its sound alone, `.mp4` wins over `.m4a`."""
    by_stem = {_stem(path): path for path in sorted(paths, key=str.casefold) if is_recording(path)}
    found = {
        path: by_stem.get(_stem(path)) or by_stem.get(_TAG.sub("", _stem(path)))
        for path in paths
        if kind_of(path) == "transcript"
    }
    return {path: recording for path, recording in found.items() if recording}


def _stem(path: str) -> str:
    return path.rpartition(".")[0].casefold()
