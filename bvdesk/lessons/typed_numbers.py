"""Numbers as students type them: 0,25 or 25% or 1/4 or 2.5e-1, or copied with their interval."""

import re
from math import isfinite
from unicodedata import normalize

from bvdesk.errors import InputError, quoted
from bvdesk.tables.typing.numerals import read_number

_LEAD = re.compile(r"^[^=≈~]{0,30}[=≈~]\s*")  # "k = ", "≈ "
_INTERVAL = re.compile(r"\s*(?:(?:±|\+/?-)[^%)]*|\[[^\]]*\])")
_POWER = re.compile(r"\s*[×x*·]\s*10\^?\(?([-+]?\d+)\)?")
# As bvdesk shows a large number: "2,200 ± 600" or "2,200 [1,900, 2,700]".
_GROUPED = r"[-−]?(?:[1-9]\d{0,2}(?:,\d{3})*|0)"
_AS_SHOWN = re.compile(rf"{_GROUPED}\s*(?:(?:±|\+/?-)\s*{_GROUPED}|\[{_GROUPED}, {_GROUPED}\])")
_SPELLINGS = str.maketrans("−٫٪⁄", "-.%/", "()")


def typed_number(text: str) -> float:
    """Raises an `InputError` that says how to write it, if it is no number or could be two."""
    first, *others = readings(text)
    if others:
        raise InputError(f"{quoted(text.strip())} could mean {first:g} or {others[0]:g}. Write one of those.")
    return first


def readings(text: str) -> list[float]:
    """What it can mean: "1,250" is 1250 to some and 1.25 to others. A lone point is a decimal point."""
    bare = normalize("NFKC", text[:200].replace("½", " 1/2")).strip()
    bare = _LEAD.sub("", bare)
    if _AS_SHOWN.fullmatch(bare):
        bare = bare.replace(",", "")
    bare = _POWER.sub(r"e\1", _INTERVAL.sub("", bare).translate(_SPELLINGS))
    above, is_fraction, below = bare.partition("/")
    divisors = _plain(below) if is_fraction else [1.0]
    values = [value / divisor for value in _plain(above) for divisor in divisors if divisor]
    if not values or not all(map(isfinite, values)):
        raise InputError(f"{quoted(text.strip())} is not a number. Write one such as 0.25, 25% or 1e-3.")
    return values


def _plain(digits: str) -> list[float]:
    digits = digits.strip().removesuffix(".")
    found = [read[0] for mark in ".," if (read := read_number(digits, mark))]
    return found if "," in digits else found[:1]
