"""Orange's headers: three rows of names, types and roles, or one row of names with prefixes such as cD#."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bvdesk.tables.grid.cells import Declared, Row
from bvdesk.tables.layout.header import MOST_TITLES, is_value
from bvdesk.tables.settings import ColumnType
from bvdesk.tables.table import Role

MISSING_WORDS = frozenset({"~", ".", "nan", "NA"})
_TYPES: dict[str, ColumnType | None] = {
    **dict.fromkeys(("d", "discrete", "s", "string", "text"), "text"),
    **dict.fromkeys(("c", "continuous"), "number"),
    **dict.fromkeys(("t", "time", ""), None),  # a time may be written as seconds
}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("i", "ignore", "m", "meta", "w", "weight"), "ignored"),
    **dict.fromkeys(("c", "class"), "target"),
}
_WORD = re.compile(r"(?:\\ |\S)+")  # a backslash keeps a space inside a word
_PREFIXED = re.compile(r"\s*(?!#)([cimw]?)([CDST]?)([cimw]?)#(\w.*)")


class OrangeHeader(NamedTuple):
    """The names, and what is declared of them."""

    rows: slice  # of the sample
    names: list[str]
    declared: dict[int, Declared]


def orange_header(sample: Sequence[Row], is_first: bool) -> OrangeHeader | None:
    """None for any other file."""
    rows = enumerate(sample[: 1 if is_first else MOST_TITLES])
    prefixed = (_prefixed_names(row, cells) for row, (_line, cells) in rows)
    return _three_rows(sample) or next(filter(None, prefixed), None)


def _prefixed_names(row: int, cells: Sequence[str]) -> OrangeHeader | None:
    names, declared = list(cells), {}
    for at, cell in enumerate(cells):
        if parts := _PREFIXED.fullmatch(cell):
            before, kind, after, names[at] = parts.groups()
            declared[at] = Declared(_TYPES[kind.lower()], _role([before, after]))
    # One name alone, such as C#skill, may be just a name, and C#4 is a note of music.
    is_orange = len(declared) > 1 or any(one.role for one in declared.values())
    has_names = any(not names[at].isdecimal() for at in declared) and not any(map(is_value, cells))
    return OrangeHeader(slice(row, row + 1), names, declared) if is_orange and has_names else None


def _three_rows(sample: Sequence[Row]) -> OrangeHeader | None:
    if len(sample) < 3:
        return None
    (line, names), (type_line, types), (next_line, flags) = sample[:3]
    if type_line != line + 1:
        return None
    length = 3 if next_line == type_line + 1 else 2  # a blank row of roles is not in the sample
    blanks = [""] * len(names)
    types = [cell.strip() for cell in [*types, *blanks][: len(names)]]
    words = [_WORD.findall(cell) for cell in [*(flags if length == 3 else ()), *blanks][: len(names)]]
    if not all(word in _ROLES or "=" in word for cell in words for word in cell):
        return None
    if not _are_types(types, [cells for _line, cells in sample[length:]]):
        return None
    declared = {
        at: Declared(_TYPES.get(kind, "text"), _role(flagged))
        for at, (kind, flagged) in enumerate(zip(types, words, strict=True))
    }
    return OrangeHeader(slice(0, length), names, declared)


def _role(flags: Sequence[str]) -> Role:
    return next((role for flag, role in _ROLES.items() if flag in flags), "")


def _are_types(types: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    """Data can also be single letters, but those come back further down their columns."""
    given = {at: kind for at, kind in enumerate(types) if kind}
    recurring = 0
    for at, kind in given.items():
        cells = {row[at].strip() for row in data if at < len(row)} - {"", "?", *MISSING_WORDS}
        recurring += kind in cells
        values = {word.replace("\\ ", " ") for word in _WORD.findall(kind)}
        if kind not in _TYPES and not (len(values) > 1 and cells and cells <= values):
            return False
    return recurring < len(given) / 2
