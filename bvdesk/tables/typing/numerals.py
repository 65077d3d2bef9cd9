"""Numbers as people and spreadsheets write them: 1,234.5, 1.234,5, (12), 5%, € 3, 7 kg."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from copy import copy
from functools import lru_cache
from math import nan
from typing import Self
from unicodedata import normalize

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₽₩₺₪฿¢]|EUR|USD|GBP|CHF)"
# These mean "missing" among numbers and dates. In a column of text they are categories like any other.
NO_VALUE_WORDS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing", "\\n"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "…"}
)
_ERROR_CELL = re.compile(r"#(n/a|nv|[a-z/0¡¿ ]+[!?]|#+)|err:\d+")
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{CURRENCY})? ?(?P<late_sign>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,']| (?=\d))*)(?:[eEdD](?P<exponent>[-+]?\d+))?(?P<last_sign>-?)"
    rf" ?(?P<unit>%|{CURRENCY}|°[CF]?|(?<= )[^\W\d_]{{1,7}}(?:/[^\W\d_]{{1,3}})?[23]?|[kcm][gml])?"
)
_DIGITS = {  # plain, or in groups of three; before a point, also in India's groups of two
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([, '])(\d{3}\2)*\d{3}|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([. '])(\d{3}\2)*\d{3})(,\d*)?"),
}
_BARE = {mark: re.compile(rf"-?[0-9]{{1,20}}(?:[{mark}][0-9]{{1,20}})?") for mark in ".,"}
_NO_GROUPS = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST = 400


def read_number(cell: str, decimal: str) -> tuple[float, str] | None:
    """The value and its unit, or None if the cell is not a number with this decimal mark."""
    if _BARE[decimal].fullmatch(cell):  # as most are
        return float(cell.replace(",", ".")), ""
    if not cell.isascii():
        cell = normalize("NFKC", cell).translate(_TYPOGRAPHY)
    cell = cell.strip().strip("'")  # quoted, or marked in a spreadsheet as "keep this as typed"
    if cell.startswith('="') and cell.endswith('"'):
        cell = cell[2:-1]
    owed = cell.endswith(")") and "(" in cell[:3]  # an accountant's minus
    if owed:
        cell = cell[:-1].replace("(", "", 1)
    parts = _NUMERAL.fullmatch(cell) if len(cell) < _LONGEST else None
    if parts is None:
        word = cell.lower().lstrip("+-")
        return (float("inf"), "") if word in ("inf", "infinity", "∞") else None
    sign, currency, late_sign, digits, exponent, last_sign, unit = parts.groups("")
    signs = sign + late_sign + last_sign + "-" * owed
    if len(signs) > 1 or not _DIGITS[decimal].fullmatch(digits):
        return None
    power = int(exponent or 0) - 2 * (unit == "%")
    return float(f"{signs}{digits.translate(_NO_GROUPS[decimal])}e{power}"), currency + unit


def is_number(cell: str) -> bool:
    return (read_number(cell, ".") or read_number(cell, ",")) is not None


@lru_cache(maxsize=256)
def means_no_value(cell: str) -> bool:
    word = cell.strip().casefold()
    return word in NO_VALUE_WORDS or bool(_ERROR_CELL.fullmatch(word))


def decimal_votes(cells: Iterable[str]) -> Counter[str]:
    """Counts the cells by the decimal mark that makes them numbers: ".", ",", "either" or "no"."""
    votes: Counter[str] = Counter()
    for cell in cells:
        by_point, by_comma = read_number(cell, "."), read_number(cell, ",")
        votes["either" if by_point and by_comma else "." if by_point else "," if by_comma else "no"] += 1
    return votes


class Markers:
    """What stands for a missing value in any column: a blank, a question mark, and the user's own."""

    def __init__(self, extra: Iterable[str | float]) -> None:
        self._of_format: Collection[str] = ()
        texts = [str(marker).strip() for marker in extra]
        self.has_own = bool(texts)
        self._words = {"", "?", *(text.casefold() for text in texts)}
        numbers = (read_number(text, ".") or read_number(text, ",") or (nan, "") for text in texts)
        self.numbers = [value for value, _unit in numbers if value == value]

    def __contains__(self, cell: str) -> bool:
        return cell.strip().casefold() in self._words or cell.strip() in self._of_format

    def with_words(self, of_format: Collection[str]) -> Self:
        """Also with the words that the file's format defines, in which letter case counts."""
        markers = copy(self)
        markers._of_format = of_format
        return markers
