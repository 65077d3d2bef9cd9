"""Reads a stretch of regular lines into columns at once, with no step of Python for each cell."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bvdesk.tables.grid.cells import BETWEEN_CELLS, Row
from bvdesk.tables.limits import MAX_COLUMNS

LONGEST_STRETCH = 2_000_000  # a longer one holds a huge line, which must be measured before it is split
_LINE_BREAK = ord("\n")


def read_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The lines are `trimmed`."""
    return csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)


def trimmed(line: str, separator: str) -> str:
    return line.replace("\t", " ").strip() if separator == " " else line


def is_open(cells: list[str]) -> bool:
    """Whether the text ended inside the row's quotation marks."""
    return bool(cells) and cells[-1].endswith("\n")


@dataclass(frozen=True)
class Block:
    """Consecutive lines, each of them one row, and all with the same number of cells."""

    first_line: int
    count: int  # of lines
    text: str  # the lines, each `trimmed`
    separator: str
    columns: list[str]  # each one's cells, joined by `BETWEEN_CELLS`

    def rows(self, positions: Sequence[int]) -> Iterator[Row]:
        """`positions` rise. Only the lines from the first of them on are split."""
        lines = self.text.rsplit("\n", self.count - positions[0]) if positions else []
        rows = read_rows((lines[at - self.count] for at in positions), self.separator)
        return zip((self.first_line + at for at in positions), rows, strict=True)


def rows_of(part: Row | Block) -> Iterable[Row]:
    return part.rows(range(part.count)) if isinstance(part, Block) else [part]


def block_of(stretch: str, separator: str, first_line: int) -> Block | None:
    """None if the lines are not regular."""
    if len(stretch) > LONGEST_STRETCH:
        return None
    is_padded = " " in stretch and (stretch[0] == " " or f"{separator} " in stretch or "\n " in stretch)
    if '"' in stretch or is_padded or separator == " " or not separator.isascii():
        lines = [trimmed(line, separator) for line in stretch.split("\n")]
        stretch, count, columns = "\n".join(lines), len(lines), _parsed_columns(lines, separator)
    else:
        count, columns = _gathered_columns(stretch, separator)
    return Block(first_line, count, stretch, separator, columns) if 2 <= len(columns) <= MAX_COLUMNS else None


def _parsed_columns(lines: list[str], separator: str) -> list[str]:
    try:
        rows = list(read_rows(lines, separator))
    except csv.Error:  # reading row by row names the line
        return []
    is_regular = len(rows) == len(lines) and len(set(map(len, rows))) == 1 and not is_open(rows[-1])
    return list(map(BETWEEN_CELLS.join, zip(*rows, strict=True))) if is_regular else []


def _gathered_columns(stretch: str, separator: str) -> tuple[int, list[str]]:
    """Where every separator ends a cell, the bytes need only be reordered. Also counts the lines."""
    content = np.frombuffer(stretch.encode(errors="surrogatepass") + b"\n", np.uint8)
    is_break = content == _LINE_BREAK
    marks, rows = np.flatnonzero(is_break | (content == ord(separator))), int(np.count_nonzero(is_break))
    width = len(marks) // rows
    lengths = np.diff(marks, prepend=-1)  # each with the mark that ends the cell
    is_regular = len(marks) == rows * width and is_break[marks[width - 1 :: width]].all()
    if not is_regular or lengths.max() > csv.field_size_limit():
        return rows, []
    marks, lengths = (values.reshape(rows, width).T.ravel() for values in (marks, lengths))
    new_marks = lengths.cumsum() - 1
    # Each byte comes from just after the one before it, unless it starts a cell.
    steps = np.ones(len(content), np.intp)
    steps[0], steps[new_marks[:-1] + 1] = 0, np.diff(marks) - lengths[1:] + 1
    gathered = content.take(steps.cumsum(out=steps))
    gathered[new_marks] = ord(BETWEEN_CELLS)
    columns = pairwise([-1, *new_marks[rows - 1 :: rows].tolist()])
    return rows, [str(gathered.data[before + 1 : end], "utf-8", "surrogatepass") for before, end in columns]
