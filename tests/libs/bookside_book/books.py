"""Small books written to a folder, and read with a stand-in for the model's tokenizer."""

import re
from textwrap import dedent

from bookside_book import read_book
from bookside_book.model import Rule


def count_tokens(text):
    """Like word pieces: a mark is a token, and a long word is several."""
    return len(re.findall(r"\w{1,8}|[^\w\s]", text))


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        data = text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
        (root / name).write_bytes(data)
    return root


def read_at(root, *, exclude=(), include=(), **options):
    rules = [*map(Rule, exclude), *(Rule(glob, include=True) for glob in include)]
    return read_book(root, count_tokens=count_tokens, **{"rules": rules} | options)


def read(root, files, **options):
    return read_at(write(root, files), **options)


def held(book):
    return {file.path: file.reason for file in book.summary.private if not file.is_included}


def content(book):
    return "\n\n".join(passage.content for passage in book.passages)


def urls(book):
    return list(dict.fromkeys(passage.url for passage in book.passages))


def skipped(book):
    return {path: group.reason for group in book.summary.skipped for path in group.files}
