"""What a document shows that its passages lack, and the one warning that says so."""

from collections.abc import Iterable

from bookside_book.document.tree import Element
from bookside_book.formats.registry import Warn

FORMULA = "[formula]"
"""Stands in the text for a formula that cannot be read."""


def warn_of_losses(
    tree: Element, warn: Warn, *, pictures: int = 0, notes: Iterable[str] = ()
) -> None:
    """`pictures` counts those that are not in the tree. One with a description is not lost."""
    formulas = tree.text().count(FORMULA)
    # A logo on every slide is one picture.
    pictures += len(
        {
            element.attrs.get("src") or id(element)
            for element in tree.descendants()
            if element.tag == "img" and not element.text().strip()
        }
    )
    counts = [(formulas, "formula"), (pictures, "picture")]
    lost = " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for n, noun in counts if n)
    if parts := [*([f"{lost} cannot be read"] if lost else []), *notes]:
        warn("; ".join(parts))
