"""Taking e-mail addresses and pasted keys out of text before it is stored or sent to a model.

Every pattern is bounded or anchored, so that its time is linear in the text.
"""

import json
import re
from collections.abc import Callable, Container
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
    ([\w+/~.!@#$%^&*-]{8,}+=*)(?![(\[])
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Words with at most two digits after each: customer_id2, addressLine1, but not Sunshine2024.
NAME = re.compile(r"(?:(?:[A-Z]?[a-z]{2,15}+|[A-Z]{2,15}+)(?:[_.-]?\d{1,2}+(?![a-z]))?[_.-]?){1,6}")
SECRET_KIND = re.compile(
    r"(?:api|access|auth|admin|secret|private|licen[cs]e|ingest|refresh|session)[ _-]?\Z",
    re.IGNORECASE,
)
LABELS = ("key", "token", "secret", "passw", "bearer", "basic")
URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}@")
SESSION_ID = re.compile(
    r"[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}"
    # Without its hyphens it must stand alone, or part of any long hash would pass for one.
    r"|(?<![\da-f])[\da-f]{12}4[\da-f]{3}[89ab][\da-f]{15}(?![\da-f])",
    re.IGNORECASE | re.ASCII,
)
PRIVATE_FIELD = re.compile(
    r"authorization|cookie|password|secret|api.?key|token$|forwarded|remote.?addr"
    r"|(?:^|[_-]|client|user|remote)ip(?:.?addr(?:ess)?)?$",
    re.IGNORECASE,
)
TEXT_FIELDS = (
    *("question", "standalone_question", "selected_text", "attachment", "answer"),
    *("user_id", "chapter_context", "user_agent"),
)


def mask(text: str, *, keep: Container[str] = ()) -> str:
    """`keep` holds those to leave as they are, in the form that `secrets_in` gives."""
    return _replaced(text, lambda secret: _bare(secret) not in keep)


def secrets_in(text: str) -> set[str]:
    """The addresses and keys that `mask` would take out."""
    found: set[str] = set()

    def note(secret: str) -> bool:
        found.add(_bare(secret))
        return False

    _replaced(text, note)
    return found


def _bare(secret: str) -> str:
    return secret.rstrip(".!").lower()


def _replaced(text: str, hides: Callable[[str], bool]) -> str:
    text = KEY.sub(lambda found: "[key]" if hides(found[0]) else found[0], text)
    if "@" in text:
        text = URL_PASSWORD.sub(
            lambda found: f"{found[1]}[key]@" if hides(found[0]) else found[0], text
        )
        text = EMAIL.sub(lambda found: "[email]" if hides(found[0]) else found[0], text)
    lowered = text.lower()
    if any(label in lowered for label in LABELS):
        text = LABELLED.sub(
            lambda found: (
                f"{found[1]}[key]" if not _is_a_name(found) and hides(found[2]) else found[0]
            ),
            text,
        )
    return text


def _labelled_secrets(text: str) -> list[str]:
    return [found[2] for found in LABELLED.finditer(text) if not _is_a_name(found)]


def _is_a_name(found: re.Match[str]) -> bool:
    """Most things called a key or a token are a table's, a dictionary's or a parser's."""
    before = found.string[max(found.start() - 20, 0) : found.start()]
    ambiguous = found[1].lower().startswith(("key", "token")) and not SECRET_KIND.search(before)
    return bool(ambiguous and NAME.fullmatch(found[2]))


def mask_session_ids(text: str) -> str:
    """For a vote's comment. A vote does not name its session, so any id of that shape goes."""
    return SESSION_ID.sub("[key]", text)


def mask_own_id(text: str, session_id: str) -> str:
    """The id is the conversation's key, which neither the author nor a provider may have."""
    own_id = session_id.replace("-", "")
    return SESSION_ID.sub(
        lambda found: "[key]" if found[0].replace("-", "").lower() == own_id else found[0], text
    )


def masked(turn: Turn) -> Turn:
    """A copy that is fit to store."""
    copy = Turn()
    copy.CopyFrom(turn)
    for field in TEXT_FIELDS:
        if text := getattr(turn, field):
            setattr(copy, field, mask(mask_own_id(text, turn.session_id)))
    # These two repeat the reader's words, but not always with the label that gave a secret away.
    for secret in _labelled_secrets(_readers_words(turn)):
        copy.answer = copy.answer.replace(secret.rstrip(".!"), "[key]")
    if _readers_words(copy) != _readers_words(turn):
        copy.standalone_question = ""
    if turn.metadata_json:
        try:
            copy.metadata_json = json.dumps(_masked_json(json.loads(turn.metadata_json)))
        except (ValueError, RecursionError):
            copy.metadata_json = ""
    return copy


def _readers_words(turn: Turn) -> str:
    return f"{turn.question}\n{turn.selected_text}\n{turn.attachment}"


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
