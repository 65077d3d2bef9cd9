"""Orange's header of three rows: the columns' names, their types and their roles."""

import re
from collections.abc import Sequence

from bvdesk.tables.formats.cells import Declared, Row
from bvdesk.tables.table import Role

_TEXT_TYPES = {"d", "discrete", "s", "string", "text"}
_OTHER_TYPES = {"c", "continuous", "t", "time"}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("i", "ignore", "m", "meta", "w", "weight"), "ignored"),
    **dict.fromkeys(("c", "class"), "target"),
}
_WORD = re.compile(r"(?:\\ |\S)+")  # a backslash keeps a space inside a word


def orange_header(sample: Sequence[Row]) -> tuple[dict[int, Declared], int] | None:
    """What the header declares, and how many of the sample's rows it takes. None for any other file."""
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
        at: Declared("text" if kind and kind not in _OTHER_TYPES else None, _role(flagged))
        for at, (kind, flagged) in enumerate(zip(types, words, strict=True))
    }
    return declared, length


def _role(flags: Sequence[str]) -> Role:
    return next((role for flag, role in _ROLES.items() if flag in flags), "")


def _are_types(types: Sequence[str], data: Sequence[Sequence[str]]) -> bool:
    """Data can also be single letters, but those come back further down their columns."""
    given = {at: kind for at, kind in enumerate(types) if kind}
    recurring = 0
    for at, kind in given.items():
        cells = {row[at].strip() for row in data if at < len(row)} - {"", "?", "~"}
        recurring += kind in cells
        values = {word.replace("\\ ", " ") for word in _WORD.findall(kind)}
        if kind not in _TEXT_TYPES | _OTHER_TYPES and not (len(values) > 1 and cells and cells <= values):
            return False
    return recurring < len(given) / 2
