"""A cartridge's quiz, in QTI 1.2, as HTML with its exercises and their keys."""

from html import escape
from typing import Any


def html_of(text: Any) -> str:
    written = str(text.text or "")
    return written if text.get("texttype") == "text/html" else escape(written)


def as_html(root: Any) -> tuple[str, str]:
    """Its title, and its questions."""
    quiz = root.find("{*}assessment")
    title = "Questions" if quiz is None else quiz.get("title", "")
    return title, "".join(map(_question, root.iter("{*}item")))


def _question(item: Any) -> str:
    prompt = "".join(map(html_of, item.iterfind("{*}presentation/{*}material/{*}mattext")))
    options = {
        option.get("ident"): "".join(map(html_of, option.iter("{*}mattext")))
        for option in item.iterfind(".//{*}render_choice/{*}response_label")
    }
    letters = {name: chr(ord("A") + at % 26) for at, name in enumerate(options)}
    keys = [
        letters.get(chosen.text) or escape(chosen.text or "")
        for rule in item.iter("{*}respcondition")
        if rule.findtext("{*}setvar", "0").strip(" 0.")
        for chosen in rule.iter("{*}varequal")
        if not chosen.getparent().tag.endswith("not")
    ]
    listed = "".join(f"<li>{option}</li>" for option in options.values())
    key = f'<div class="solution">Answer: {", ".join(keys)}</div>' if keys else ""
    # The key comes after the box, where no stray tag in the question can end its own.
    return f'<div class="exercise"><div>{prompt}</div><ol type="A">{listed}</ol></div>{key}'
