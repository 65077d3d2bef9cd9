"""Finds rows that copy each other."""

from collections.abc import Iterable

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array
from bvdesk.tables.wording import counted


def fingerprints_of(columns: Iterable[Array], rows: int) -> Array:
    """64 bits for each row. Unlike sorting whole rows, comparing them needs no copy of the table."""
    fingerprints = np.zeros(rows, dtype=np.uint64)
    for values in columns:
        checkpoint()
        # One bit pattern for every NaN, and one for both zeros.
        fingerprints ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        for _ in range(2):
            fingerprints ^= fingerprints >> np.uint64(32)
            fingerprints *= np.uint64(0x9E3779B97F4A7C15)
    return fingerprints


def copies_among(fingerprints: Array) -> int:
    ordered = np.sort(fingerprints)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def copies_warning(copies: int) -> str:
    return (
        f"{counted(copies, 'row duplicates', 'rows duplicate')} an earlier row. Copies can fall in both "
        "a learning set and the test set, which makes the error look smaller than it is."
    )
