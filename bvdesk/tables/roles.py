"""Which columns make poor inputs, and why."""

import re

import numpy as np

from bvdesk.errors import quoted
from bvdesk.learning_set import Array
from bvdesk.tables.table import Column

MAX_CATEGORIES = 30  # a text input becomes at most this many indicators

_IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|identifier|uuid|guid)|id .*|index|idx|key|row|rownames?|obs|no|nr|#|unnamed \d+"
    r"|(sample|row|record|serial|case|order|customer|patient|subject|invoice|account|phone|s|sl|sr) "
    r"(code )?(number|num|no|nr|code)"
)
_COMMENT_NAME = re.compile(r"comments?|notes|remarks?")
_UNNAMED = re.compile(r"column \d+")


def reason_to_set_aside(column: Column, values: Array, has_header: bool) -> str:
    """Empty for a usable input. `values` are the column's in the rows that have a target."""
    present = values[~np.isnan(values)]
    distinct = len(np.unique(present))
    if distinct <= 1:
        # One label among blanks is a tick box, and tells rows apart.
        ticks = column.type == "text" and 0 < len(present) < len(values)
        return "" if ticks else "constant" if distinct else "empty"
    name = _words_of(column.name)
    named_so = bool(_IDENTIFIER_NAME.fullmatch(name)) and distinct > min(MAX_CATEGORIES, 0.9 * len(present))
    if column.type == "text":
        if _COMMENT_NAME.fullmatch(name):
            return "free text"
        seldom_repeats = distinct > max(MAX_CATEGORIES, len(present) / 2) or distinct == len(present) >= 10
        return "an identifier" if named_so or seldom_repeats else ""
    # Only a name can tell a row number from a measured 1, 2, 3, …
    row_index = has_header and name == "column 1" and distinct == len(values)
    return "an identifier" if column.type == "number" and (named_so or row_index) and _whole(present) else ""


def warnings_of(column: Column, values: Array) -> list[str]:
    """What the user should know about a column that is used as an input."""
    name = quoted(column.name)
    if column.type == "date":
        return [f"{name} holds dates or times, which are used as a number of days."]
    if column.type == "text":
        count = len(np.unique(values[~np.isnan(values)]))
        many = f"{name} has {count:,} categories; a learning set tells apart its {MAX_CATEGORIES} commonest."
        return [many] if count > MAX_CATEGORIES else []
    if len(values) < 10 or not _whole(values):
        return []
    counts_rows = values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))
    long_codes = (
        _UNNAMED.fullmatch(column.name) and values.min() >= 1e4 and len(np.unique(values)) > 0.9 * len(values)
    )
    if counts_rows or long_codes:
        return [f"{name} is used as an input, but may only number the rows. If so, add it to ignore."]
    return []


def _whole(values: Array) -> bool:
    return bool(np.all(values == np.floor(values)))


def _words_of(name: str) -> str:
    """Gives "passenger id" for "PassengerId" or "passenger_id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))
