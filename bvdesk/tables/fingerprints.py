"""Finds rows that copy each other."""

from collections.abc import Iterable

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array

_ROWS_PER_BATCH = 8192  # they stay in the processor's cache


def fingerprints_of(columns: Iterable[Array], rows: int) -> Array:
    """64 bits for each row. Unlike sorting whole rows, comparing them needs no copy of the table."""
    fingerprints, columns = np.zeros(rows, dtype=np.uint64), list(columns)
    for first in range(0, rows, _ROWS_PER_BATCH):
        batch = fingerprints[first : first + _ROWS_PER_BATCH]
        for column in columns:
            checkpoint()
            # One bit pattern for every NaN, and one for both zeros.
            values = column[first : first + _ROWS_PER_BATCH] + 0.0
            values[np.isnan(values)] = np.inf
            batch ^= values.view(np.uint64)
            for _ in range(2):
                batch ^= batch >> np.uint64(32)
                batch *= np.uint64(0x9E3779B97F4A7C15)
    return fingerprints
