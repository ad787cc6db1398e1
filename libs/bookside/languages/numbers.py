"""The values of the numbers in a text."""

from decimal import Decimal

import regex

# Spaces that do not break, the Arabic sign and the Swiss one.
_ALWAYS_GROUP = "\u00a0\u2009\u202f٬'’"


class NumberFormat:
    def __init__(self, decimal: str, group: str) -> None:
        sign = f"[{' ' if group.isspace() else group}{_ALWAYS_GROUP}]"
        # Code brings the point into every language, so it is a decimal sign wherever it does not
        # stand before a group of three. Groups of two are India's: 1,00,000.
        self._pattern = regex.compile(
            r"(?P<minus>(?<![^\s(=])[-−])?(?<![\p{Cased}\d_]|[\p{Cased}\d]\.)"
            rf"(?P<whole>(?!0)\d{{1,3}}(?:(?:,\d\d){{1,5}}(?=,))?(?:{sign}\d{{3}})+(?!\d)|\d++)"
            rf"(?:[{decimal}.٫](?P<fraction>\d++))?+(?!\.\d)"
        )

    def values(self, text: str) -> list[Decimal]:
        found = []
        for number in self._pattern.finditer(text):
            whole = "".join(filter(str.isdecimal, number["whole"]))
            sign = "-" if number["minus"] else ""
            found.append(Decimal(f"{sign}{whole}.{number['fraction'] or ''}"))
        return found
