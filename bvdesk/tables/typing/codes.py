"""Tells codes that are spelled like numbers, such as room 3E2 or version 1.10, from numbers."""

import re
from collections.abc import Sequence

import numpy as np

from bvdesk.errors import quoted
from bvdesk.learning_set import Array
from bvdesk.tables.grid.cells import BETWEEN_CELLS
from bvdesk.tables.table import EXACT

# Programs write an exponent with a sign or after a point: 3e+02, 3.0E2.
_LETTER_CODE = re.compile(r"\d+[EeDd]\d+")
_VERSION = re.compile(r"\d+\.(0|[1-9]\d?)")
_LEADING_ZERO = re.compile(rf"{BETWEEN_CELLS}0\d")


def may_be_codes(text: str, values: Array) -> bool:
    """A quick look at a column whose cells all read as numbers. If false, `why_codes` finds nothing."""
    if "," in text:
        return False
    if "." in text:
        return _may_be_versions(text, values)
    if "E" in text:
        return True
    is_padded = re.match(r"0\d", text) or _LEADING_ZERO.search(text) or (" " in text and " 0" in text)
    if not is_padded and not (np.abs(values) >= EXACT).any():
        return False
    spellings = set(text.split(BETWEEN_CELLS)) - {""}
    return len(spellings) > len(np.unique(values[~np.isnan(values)]))


def _may_be_versions(text: str, values: Array) -> bool:
    first = text[:1000].split(BETWEEN_CELLS)[:-1]  # the last may be cut short
    if not all(_VERSION.fullmatch(cell.strip()) for cell in first if "." in cell):
        return False
    return ".10" in text and text.count(".") == np.count_nonzero(~np.isnan(values))


def why_codes(cells: Sequence[str], values: Array) -> str:
    """For a column's distinct cells that read as numbers: why they are codes, or "" if they are not."""
    cells = [cell.strip() for cell in cells]
    if all(map(_VERSION.fullmatch, cells)):
        spelled = set(cells)
        tenth = next((cell for cell in cells if cell.endswith(".10") and cell[:-1] in spelled), None)
        return _merging(tenth[:-1], tenth) if tenth else ""
    if any("." in cell or "," in cell for cell in cells):
        return ""
    lettered = [cell for cell in cells if _LETTER_CODE.fullmatch(cell)]
    capitals = [cell for cell in lettered if "e" not in cell]
    if any("E" not in cell for cell in capitals) or len(capitals) > len(cells) / 2:
        return f"cells such as {quoted(capitals[0])} look like codes"
    spelling_of: dict[float, str] = {}
    for cell, value in zip(cells, values.tolist(), strict=True):
        is_code = cell.isdecimal() or ("e" not in cell and _LETTER_CODE.fullmatch(cell))
        if is_code and spelling_of.setdefault(value, cell) != cell:
            return _merging(spelling_of[value], cell)
    return ""


def _merging(one: str, other: str) -> str:
    return f"{quoted(one)} and {quoted(other)} would be the same number"
