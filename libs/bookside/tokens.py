"""Counting a provider's tokens without ever waiting for tiktoken's vocabulary."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

# English prose takes about 4 bytes a token, and code about 3.
BYTES_A_TOKEN = 3.5


def estimate(text: str) -> int:
    return -int(-len(text.encode(errors="replace")) // BYTES_A_TOKEN)


class TokenCounter:
    """Counts with a tiktoken encoding once it has loaded, and with `fallback` until then.

    tiktoken downloads a vocabulary at first use and sets no timeout, hence the daemon thread.
    """

    def __init__(self, encoding: str, *, fallback: Callable[[str], int] = estimate) -> None:
        self._count = fallback
        threading.Thread(target=self._load, args=[encoding], daemon=True).start()

    def __call__(self, text: str) -> int:
        return self._count(text)

    def _load(self, name: str) -> None:
        import tiktoken

        try:
            encoding = tiktoken.get_encoding(name)
        except (OSError, ValueError) as error:
            log.warning(
                "tiktoken's vocabulary %s did not load (%s), so tokens are estimated; "
                "to count them, put it in TIKTOKEN_CACHE_DIR",
                name,
                type(error).__name__,
            )
        else:
            # `encode` would raise on a book that mentions <|endoftext|>.
            self._count = lambda text: len(encoding.encode_ordinary(text))
