"""The labels that a user knows their rows by, as plain values."""

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.tables.table import Column

EXACT = 2**53  # up to here a float holds every whole number


def labels_in(column: Column, rows: Array) -> Array:
    """(rows,) objects: text, whole numbers or floats, and None where the column has no value."""
    values = column.values[rows]
    known, labels = ~np.isnan(values), np.full(len(values), None, object)
    present = values[known]
    if column.type == "text":
        labels[known] = [column.labels[code] for code in present.astype(int).tolist()]
    else:
        is_whole = (present == np.floor(present)).all() and (np.abs(present) <= EXACT).all()
        labels[known] = (present.astype(np.int64) if is_whole else present).tolist()
    return labels
