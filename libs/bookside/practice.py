"""What the services that share practice agree on."""

import hashlib

from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as search

DEFAULT_ITEMS, MAX_ITEMS = 5, 20
MAX_OPTIONS = 8
MAX_PROMPT, MAX_OPTION = 4000, 1000


def asks_for_practice(request: search.Request) -> bool:
    """The other requests of its type are about one exercise of the book's."""
    wants_help = request.variant in (search.VARIANT_HINT, search.VARIANT_SOLUTION)
    return request.type == common.REQUEST_TYPE_QUIZ and not (request.exercise or wants_help)


def option_key(option: str) -> int:
    """A wrong choice is counted under its text, since options may be added or reordered."""
    return int.from_bytes(hashlib.blake2b(option.encode(), digest_size=8).digest(), signed=True)
