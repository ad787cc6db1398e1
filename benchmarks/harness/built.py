"""Checking passages' addresses against a built site."""

import re
from functools import cache
from html.parser import HTMLParser
from urllib.parse import unquote


def letters(text):
    return re.sub(r"[\W_]+", "", text.casefold())


class BuiltPage(HTMLParser):
    """A page's text, and for each id the text that follows it."""

    def __init__(self, file):
        super().__init__()
        self.text, self.starts = "", {}
        self.feed(file.read_text())

    def handle_starttag(self, tag, attrs):
        for name, value in attrs:
            if name == "id" or (tag, name) == ("a", "name"):
                self.starts.setdefault(value, len(self.text))

    def handle_data(self, data):
        self.text += data

    def after(self, anchor):
        return self.text[self.starts[anchor] :] if anchor else self.text


@cache
def built_page(built, base, url_path):
    if not url_path.startswith(base):
        return None
    path = unquote(url_path.removeprefix(base))
    names = [f"{path}index.html"] if url_path.endswith("/") else [path, f"{path}.html"]
    files = [built / name for name in [*names, f"{path}/index.html"]]
    return next((BuiltPage(file) for file in files if file.is_file()), None)


def dead_links(urls, built, base):
    dead = []
    for url in urls:
        path, _, anchor = url.partition("#")
        page = built_page(built, base, path)
        if not page or (anchor and unquote(anchor) not in page.starts):
            dead.append(url)
    return dead
