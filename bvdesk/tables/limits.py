"""How large a table may be."""

from bvdesk.errors import InputError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 50_000_000
MAX_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000  # xlsx, ods and Parquet files are compressed inside
_CELLS_PER_BATCH = 50_000


def check_size(rows: int, columns: int, what: str = "The table") -> None:
    """`rows` may count one line more than the limit, for the header."""
    for count, limit, unit in (
        (rows - 1, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        ((rows - 1) * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"{what} spans at least {count:,} {unit}; the limit is {limit:,}. "
                "Save a part of it as a file of its own."
            )


def batch_rows(columns: int) -> int:
    """How many rows a reader converts at a time."""
    return max(1, _CELLS_PER_BATCH // max(1, columns))


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The table unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
            "Save a part of it as a file of its own."
        )
