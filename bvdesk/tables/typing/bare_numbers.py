"""Reads a column of bare numbers with Arrow's parser, which is quicker than `float` and rounds as it does."""

from io import BytesIO

import numpy as np
from arro3.core import DataType, Field, Schema
from arro3.io import read_csv

from bvdesk.learning_set import Array
from bvdesk.tables.grid.cells import BETWEEN_CELLS, batches_of

# Each means "missing" among numbers, whatever the choices, and looks like no part of a code.
GAP_WORDS = ("NA", "?", "NaN", "nan", "N/A", "NULL", "null")
_OF_NUMBERS, _STRAY = b"0123456789.+-eE", ord("!")
_CHARACTERS_PER_BATCH = 500_000
_ONE_NUMBER = Schema([Field("value", DataType.float64())])


def bare_numbers(text: str, decimal: str, gap_words: tuple[str, ...]) -> Array | None:
    """None unless each cell is blank, one of the words, or a number such as -1.5e3."""
    if not text.isascii() or (decimal == "," and "." in text):
        return None
    # Cells become lines, and any byte that is no part of a number becomes the stray mark.
    as_lines, batches = bytearray(byte if byte in _OF_NUMBERS else _STRAY for byte in range(256)), []
    as_lines[ord(BETWEEN_CELLS)], as_lines[ord(decimal)] = b"\n."
    for batch in batches_of(text, BETWEEN_CELLS, _CHARACTERS_PER_BATCH):
        cells = f"{BETWEEN_CELLS}{batch}{BETWEEN_CELLS}"
        lines = _without_words(cells, gap_words).encode().translate(as_lines)
        if _STRAY in lines:
            return None
        try:
            parsed = read_csv(BytesIO(lines), _ONE_NUMBER, has_header=False, batch_size=8192).read_all()
        except Exception:  # its error for a cell such as 1-2 has no class of its own
            return None
        is_break = np.frombuffer(lines, np.uint8) == ord("\n")
        values = np.full(np.count_nonzero(is_break) - 1, np.nan)
        if parsed.num_rows:  # the parser skips empty lines
            filled = slice(None) if parsed.num_rows == len(values) else np.diff(np.flatnonzero(is_break)) > 1
            values[filled] = parsed.column(0).to_numpy()
        batches.append(values)
    return np.concatenate(batches)


def _without_words(cells: str, words: tuple[str, ...]) -> str:
    for word in words:
        if all(letter in cells for letter in word):  # far quicker than looking for the word
            cell = f"{BETWEEN_CELLS}{word}{BETWEEN_CELLS}"
            # Twice, because neighbouring cells share a mark.
            cells = cells.replace(cell, 2 * BETWEEN_CELLS).replace(cell, 2 * BETWEEN_CELLS)
    return cells
