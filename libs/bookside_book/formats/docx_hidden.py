"""The text that Word does not show: hidden where it stands, by a style, or by default."""

from collections.abc import Iterable
from typing import Any

from bookside_book.formats.office import MATH, OFF, W, word_setting

_RUNS = (f"{W}r", f"{MATH}r")
# For each type of style: what it is applied to, and where that names it.
_APPLIED = {
    "character": (_RUNS, f"{W}rPr/{W}rStyle"),
    "paragraph": ((f"{W}p",), f"{W}pPr/{W}pStyle"),
    "table": ((f"{W}tbl",), f"{W}tblPr/{W}tblStyle"),
}


class HiddenText:
    def __init__(self, style_sheets: Iterable[Any]) -> None:
        self._styles: dict[tuple[str, str], Any] = {}
        """By type and id. A type's default style is under the empty id too."""
        self._by_default = False
        for sheet in style_sheets:
            self._by_default |= any(map(_vanishes, sheet.iter(f"{W}rPrDefault")))
            for style in sheet.iter(f"{W}style"):
                kind = style.get(f"{W}type", "paragraph")
                self._styles[kind, style.get(f"{W}styleId")] = style
                if style.get(f"{W}default", "0") not in OFF:
                    self._styles[kind, ""] = style
        self._hides: dict[tuple[str, str], bool] = {}

    def remove_from(self, root: Any) -> None:
        hidden = {run for run in root.iter(*_RUNS) if self._is_hidden(run)}
        # These would be left as an empty heading, a bare bullet or the frame of a formula.
        wholes = {whole for run in hidden for whole in run.iterancestors(f"{W}p", f"{MATH}oMath")}
        emptied = [whole for whole in wholes if hidden.issuperset(whole.iter(*_RUNS))]
        for element in (*hidden, *emptied):
            element.clear()

    def _is_hidden(self, run: Any) -> bool:
        if (own := _vanishes(run)) is not None:
            return own
        # Word lets two hiding styles cancel out and other editors do not, so one is enough.
        for kind, (tags, path) in _APPLIED.items():
            holder = run if run.tag in tags else next(run.iterancestors(*tags), None)
            if holder is not None and self._style_hides(kind, word_setting([holder], path)):
                return True
        return self._by_default

    def _style_hides(self, kind: str, name: str) -> bool:
        """The nearest style in the chain that it is based on decides."""
        key = (kind, name if (kind, name) in self._styles else "")
        chain = []
        while key not in self._hides and (style := self._styles.get(key)) is not None:
            own = _vanishes(style)
            # Set at once, so that a chain that leads back to itself ends.
            self._hides[key] = bool(own)
            chain.append(key)
            if own is None and (base := word_setting([style], f"{W}basedOn")):
                key = (kind, base)
        hides = self._hides.get(key, False)
        self._hides.update(dict.fromkeys(chain, hides))
        return hides


def _vanishes(holder: Any) -> bool | None:
    """None if its own settings do not say."""
    setting = holder.find(f"{W}rPr/{W}vanish")
    return None if setting is None else setting.get(f"{W}val") not in OFF
