"""Finds a column's distinct cells, so that each is judged only once."""

import numpy as np
import pandas as pd

from bvdesk.learning_set import Array
from bvdesk.tables.grid.cells import BETWEEN_CELLS
from bvdesk.tables.grid.stored_values import Kind, Stored, spelled


def distinct_cells(text: str, stored: Stored | None) -> tuple[Array, Array, Stored]:
    """Each row's position among them; then their text, and what they store, in order of first appearance.

    A stored value is spelled out for labels and messages, but stays apart from text of that spelling.
    """
    of_row, cells = pd.factorize(np.array(text.split(BETWEEN_CELLS), dtype=object))
    if stored is None:
        return of_row, cells, Stored.of_kind(Kind.TEXT, np.full(len(cells), np.nan))
    within_kind = np.where(stored.kinds, pd.factorize(stored.values)[0], of_row)
    positions = pd.factorize(within_kind * len(Kind) + stored.kinds)[0]
    first_rows = np.unique(positions, return_index=True)[1]
    cells, stored = cells[of_row[first_rows]], stored.take(first_rows)
    held = np.flatnonzero(stored.kinds)
    cells[held] = list(map(spelled, stored.kinds[held].tolist(), stored.values[held].tolist()))
    return positions, cells, stored
