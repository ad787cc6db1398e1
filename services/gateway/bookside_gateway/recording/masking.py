"""Taking e-mail addresses and pasted keys out of text before it is stored anywhere.

Every pattern is bounded or anchored, so that its time is linear in the text.
"""

import json
import re
from typing import Any

from bookside.v1.logger_pb2 import Turn

EMAIL = re.compile(
    r"(?<![\w.%+-])(?!git@)[\w.%+-]++(?:'[\w.%+-]++)?@(?:[\w-]{1,63}\.){1,8}"
    # pi@robot.local and logo@2x.png are a host and a file.
    r"(?!(?:local|png|jpe?g|svg|webp|service)\b(?!\.\w))[^\W\d_]{2,24}"
)
KEY = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,20}PRIVATE\ KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END[A-Z ]{1,40}-----|\Z)
    | (?<![A-Za-z0-9_-])(?:
        sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{16,}
        | (?:gh[pousr]|[sr]k_live|[sr]k_test|hf|gsk|npm|npg|napi)_
          (?=\w{0,200}[A-Z\d])[A-Za-z\d]{12,}
        | (?:github_pat_|glpat-|xox[abprs]-|xai-|pypi-Ag|AIza)(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}
        | (?:AKIA|ASIA)[A-Z\d]{16}
        | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
    )
    """,
    re.VERBOSE | re.ASCII,
)
# A secret with no known shape, given away by what stands before it. It needs a digit, so that
# `token = tokenizer.next_token` stays.
LABELLED = re.compile(
    r"""(
        (?:key|token|secret|password|passwd)["']?[ ]{0,3}(?:[:=]|[ ]is:?[ ])[ ]{0,3}["']?
        | bearer[ ] | authorization:[ ]?basic[ ]
    )(?=[\w+/~.!@#$%^&*-]{0,200}\d)(?=[\w+/~.!@#$%^&*-]{0,200}[a-z])
    [\w+/~.!@#$%^&*-]{8,}+=*(?![(\[])
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
LABELS = ("key", "token", "secret", "passw", "bearer", "basic")
URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}@")
PRIVATE_FIELD = re.compile(
    r"authorization|cookie|password|secret|api.?key|token$|forwarded|remote.?addr"
    r"|(?:^|[_-]|client|user|remote)ip(?:.?addr(?:ess)?)?$",
    re.IGNORECASE,
)
TEXT_FIELDS = (
    *("question", "standalone_question", "selected_text", "answer"),
    *("user_id", "chapter_context", "user_agent"),
)


def mask(text: str) -> str:
    text = KEY.sub("[key]", text)
    if "@" in text:
        text = EMAIL.sub("[email]", URL_PASSWORD.sub(r"\1[key]@", text))
    lowered = text.lower()
    if any(label in lowered for label in LABELS):
        text = LABELLED.sub(r"\1[key]", text)
    return text


def masked(turn: Turn) -> Turn:
    """A copy that is fit to store."""
    copy = Turn()
    copy.CopyFrom(turn)
    for field in TEXT_FIELDS:
        if text := getattr(turn, field):
            # The id is the conversation's key, and questions are shown in the report.
            setattr(copy, field, mask(text.replace(turn.session_id or "[key]", "[key]")))
    if turn.metadata_json:
        try:
            copy.metadata_json = json.dumps(_masked_json(json.loads(turn.metadata_json)))
        except (ValueError, RecursionError):
            copy.metadata_json = ""
    return copy


def _masked_json(value: Any) -> Any:
    match value:
        case str():
            return mask(value)
        case list():
            return [_masked_json(item) for item in value]
        case dict():
            return {
                mask(name): _masked_json(item)
                for name, item in value.items()
                if not PRIVATE_FIELD.search(name)
            }
    return value
