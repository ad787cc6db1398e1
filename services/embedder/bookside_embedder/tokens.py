"""Measuring text as the embedding model does, so that passages fit its window."""

from collections.abc import Callable

from bookside_embedder import hub


def token_counter() -> Callable[[str], int]:
    tokenizer = hub.EMBEDDING.tokenizer()

    def count(text: str) -> int:
        return len(
            tokenizer.encode(
                text,
                add_special_tokens=False,
                encode_special_tokens=True,
                padding=None,
                truncation=None,
            ).ids
        )

    return count
