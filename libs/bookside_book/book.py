"""Reading a whole book."""

import re
import uuid
from collections.abc import Callable
from pathlib import Path

from markdown_it import MarkdownIt

from bookside_book.model import Book, BookError, Passage


def read_book(
    root: Path,
    *,
    count_tokens: Callable[[str], int],
    max_tokens: int = 200,
    overlap: int = 0,
    site_url: str | None = None,
    base_url: str | None = None,
) -> Book:
    if not root.is_dir():
        raise BookError(f"{root}: no such folder; give the folder that holds the book")
    pages = root / "docs" if (root / "docs").is_dir() else root
    parser = MarkdownIt().disable("inline")
    passages: list[Passage] = []
    for file in sorted(pages.rglob("*.md*")):
        path = file.relative_to(pages)
        stem = path.with_suffix("").as_posix()
        text = re.sub(r"\A---\n.*?\n---\n", "", file.read_text(), flags=re.S).replace("\0", " ")
        lines, tokens = text.split("\n"), parser.parse(text)
        title, heading = path.stem, ""
        cuts: list[tuple[str, str]] = []
        for at, token in enumerate(tokens):
            if token.type == "heading_open":
                heading = tokens[at + 1].content
                if token.tag == "h1":
                    title, heading = heading, ""
            elif token.level == 0 and token.map:
                block = "\n".join(lines[slice(*token.map)]).strip()
                last = cuts[-1][1] if cuts and cuts[-1][0] == heading else ""
                if last and count_tokens(last + block) < max_tokens - 30:
                    cuts[-1] = (heading, f"{last}\n\n{block}")
                else:
                    cuts.append((heading, block))
        for position, (heading, content) in enumerate(cuts):
            trail = (title, heading) if heading else (title,)
            anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            url = "/docs/" + re.sub(r"(^|/)\d+-", r"\1", stem) + (f"#{anchor}" if anchor else "")
            key = f"{stem}_{position:03}"
            passages.append(
                Passage(
                    str(uuid.uuid5(uuid.NAMESPACE_URL, key)), key, title, trail[-1], url, stem,
                    path.parts[0] if len(path.parts) > 1 else "", path.as_posix(), content, trail,
                    " > ".join(trail) + "\n" + content, position, "",
                )
            )  # fmt: skip
    if not passages:
        raise BookError(f"{root}: no Markdown pages; give the folder that holds the book")
    return Book(tuple(passages), (), site_url or "", pages, "")
