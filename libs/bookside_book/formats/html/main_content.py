"""Telling a page's own text from the site's furniture round it and within it."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bookside_book.document.role_names import declared, identified, named
from bookside_book.document.tree import HEADINGS, UNSEEN, names
from bookside_book.formats.html.dom import ancestors, attribute, beside, outermost, words

_LANDMARKS = ("[data-pagefind-body]", "main:not([hidden]), [role=main]")
_USUAL_NAMES = "article, #content, #main-content, #main, .main-content, .document, .content"
_ALL_HEADINGS = ",".join(sorted(HEADINGS))

_TAGS = UNSEEN | names("nav dialog select textarea input canvas map title link meta")
_ROLES = names(
    "navigation search banner contentinfo dialog alertdialog toolbar menu menubar tooltip doc-toc"
    " doc-backlink doc-pagelist doc-index"
)
OPT_OUTS = frozenset(["data-pagefind-ignore", "data-search-exclude"])
UNSEEN_CLASS = re.compile(r"(?:^| )(?:sr-only|visually-?hidden|screen-reader-\w+)(?: |$)")
"""Text for screen readers, which says again what the layout shows."""
_CLASSES = re.compile(
    r"(?:^| )(?:skip-?(?:link|to)\S*|breadcrumbs?"
    r"|nav(?:header|footer|bar)|pagination|pager|prev-next\S*|(?:site-|page-)?footer|headerlink"
    r"|onlyprint|linenos|line-numbers-wrapper|mathjax_preview|viewcode-link|edit-(?:link|this-page)"
    r"|md-source-file|theme-doc-version-\w+|jp-\w+prompt|(?:in|out)put_prompt)(?: |$)"
)
_LISTS_LINKS = re.compile(r"toc(?![a-z])|toctree|contents|sidebar|menu|nav|related|index|cards?\b")
_STEP = re.compile(
    r"\W*(?:prev(?:ious)?|next|back to top|edit (?:this|on)|view source)\b|[←«]", re.I
)
# A table of contents has little but its title and its numbers outside its links.
_LINK_SHARE = 0.7


def find_main(page: LexborHTMLParser) -> tuple[list[LexborNode], bool]:
    """The nodes that hold the text, and whether the page itself says that they do."""
    for selector in _LANDMARKS:
        if marked := outermost(page.css(selector)):
            return [_article_in(node) or node for node in marked], True
    if (body := page.body) is None:
        return [], False
    whole = prose_length(body)
    named_so = [node for node in body.css(_USUAL_NAMES)[:20] if prose_length(node) > 0.8 * whole]
    return named_so[-1:] or [body], False


def _article_in(main: LexborNode) -> LexborNode | None:
    """A theme's `main` may take in its side bars, and then the text is the article with a title."""
    articles = outermost(main.css("article"))
    if len(articles) != 1:
        return None
    has_title = articles[0].css_first("h1") is not None
    return (
        articles[0] if has_title or prose_length(articles[0]) > 0.9 * prose_length(main) else None
    )


def prose_length(node: LexborNode) -> int:
    """Characters outside links and scripts."""
    return _length(node) - sum(map(_length, node.css("a[href], script, style")))


def _length(node: LexborNode) -> int:
    return len("".join(node.text().split()))


def is_mostly_links(node: LexborNode, share: float = _LINK_SHARE) -> bool:
    """To the site's own pages, that is. A heading's link to itself does not count."""
    links = node.css(f"a[href]:not([href*='://']):not(:is({_ALL_HEADINGS}) > [href^='#'])")
    return bool(links) and sum(map(_length, links)) >= share * _length(node)


def is_furniture(node: LexborNode, tag: str, attrs: dict[str, str], *, is_marked: bool) -> bool:
    """`is_marked` says that the node lies in what the page marks as its main content."""
    if tag in _TAGS:
        return True
    if tag == "button":
        return not _is_title(node)
    if tag == "footer":
        return not any(above.tag in ("blockquote", "figure") for above in ancestors(node))
    if tag == "header" and not is_marked:
        return node.css_first(_ALL_HEADINGS) is None or is_mostly_links(node)
    if tag == "a":
        # A card that leads to another page repeats that page's title and opening.
        if node.css_first(_ALL_HEADINGS) is not None and not re.search(
            "://|^#", attrs.get("href", "#")
        ):
            return node.css_first("h1") is None
        return _is_permalink(node, attrs) or _says_so(node, attrs) or _is_step(node, attrs)
    if (attrs and _says_so(node, attrs)) or (tag == "p" and _is_row_of_steps(node)):
        return True
    if tag in ("ul", "ol", "dl", "div", "aside", "section", "details", "table"):
        called = f"{attrs.get('class', '')} {attrs.get('id', '')}".lower()
        if "toc" in attrs.get("class", "").split():
            # It may give a line on each page that it lists.
            return node.css_first("h1, pre") is None and is_mostly_links(node, 0.1)
        is_named = tag != "section" and _LISTS_LINKS.search(called)
        if is_named or not (is_marked or tag == "div"):
            is_list = node.css_first("h1, pre") is None and is_mostly_links(node)
            return is_list and bool(is_named or not _is_in_text(node))
    return False


def _is_row_of_steps(paragraph: LexborNode) -> bool:
    """Texinfo's "Next: …, Previous: …, Up: …", in which each link has a label and no more."""
    if paragraph.css_first("a[accesskey][rel]") is None:
        return False
    return not re.search(r"\w", re.sub(r"\w+ ?:", "", paragraph.text(deep=False)))


def _is_in_text(node: LexborNode) -> bool:
    """A list that a paragraph introduces, under the page's title, is the author's and no menu."""
    before, parent = beside(node, "prev"), node.parent
    if parent is None or parent.tag == "li":
        return True
    has_heading = any(child.tag in HEADINGS for child in parent.iter())
    return before is not None and before.tag == "p" and has_heading


def _says_so(node: LexborNode, attrs: dict[str, str]) -> bool:
    classes = attrs.get("class", "")
    if attrs.get("role") in _ROLES or _CLASSES.search(classes.lower()):
        return True
    if UNSEEN_CLASS.search(classes):
        return True
    is_hidden = (
        attrs.get("hidden", "until-found") != "until-found"
        or (attrs.get("aria-hidden") == "true" and not classes.endswith("title"))
        or "display:none" in attrs.get("style", "").replace(" ", "")
    )
    # What a click unfolds is part of the text.
    return is_hidden and not (identified(classes) or declared(attrs) or "aria-labelledby" in attrs)


def _is_title(button: LexborNode) -> bool:
    """An accordion's title is a button."""
    if button.css_first(_ALL_HEADINGS) is not None or named(words(button)):
        return True
    in_heading = button.parent is not None and button.parent.tag in HEADINGS
    return in_heading and "aria-expanded" in button.attrs


def _is_permalink(link: LexborNode, attrs: dict[str, str]) -> bool:
    return "#" in attrs.get("href", "") and words(link) in ("¶", "#", "§", "🔗", "↩", "↩︎", "↑")


def _is_step(link: LexborNode, attrs: dict[str, str]) -> bool:
    """A link to the next page or the like, which stands in no sentence."""
    is_step = "accesskey" in attrs or attrs.get("rel", "").startswith(("prev", "next", "edit"))
    if not (is_step or _STEP.match(words(link))) or (parent := link.parent) is None:
        return False
    if parent.tag not in ("p", "div", "main", "article", "body") and not is_step:
        return False
    return (
        not any(map(str.isalpha, parent.text(deep=False)))
        and "#" not in attribute(link, "href")[1:]
    )
