"""What every file format is first turned into: rows of text, then columns of text."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.tables.limits import check_size
from bvdesk.tables.settings import ColumnType
from bvdesk.tables.table import Role

Row = tuple[int, list[str]]  # the line, counted from 1, and its cells
BETWEEN_CELLS = "\0"  # readers remove it from what they read
_FILLED = re.compile(rf"[^\s{BETWEEN_CELLS}]")
_CELLS_PER_BATCH = 10_000
_CHARACTERS_PER_BATCH = 100_000


def batches_of(text: str, mark: str, length: int, start: int = 0) -> Iterator[str]:
    """The text from `start` on, cut at the first mark after every `length` characters."""
    while (end := text.find(mark, start + length)) >= 0:
        checkpoint()
        yield text[start:end]
        start = end + 1
    yield text[start:]


def split_in_batches(text: str, mark: str) -> Iterator[list[str]]:
    """`text.split(mark)` a part at a time, which takes little memory and lets other threads run."""
    return (batch.split(mark) for batch in batches_of(text, mark, _CHARACTERS_PER_BATCH))


def lines_of(text: str) -> Iterator[str]:
    return chain.from_iterable(split_in_batches(text, "\n"))


def as_text(value: object, decimal: str = ".") -> str:
    """Stored values go the way of a text file's, so that one set of rules serves both. No digit is lost."""
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal) if value == value else ""
    return "" if value is None else str(value).replace(BETWEEN_CELLS, "")


@dataclass
class Source:
    """How a file was read."""

    understood: dict[str, str | int]
    sheets: tuple[str, ...] = ()
    warnings: list[str] = field(default_factory=list)


class Cells:
    """Collects rows. A column is kept as long strings, which take far less memory than an object a cell."""

    def __init__(self, width: int) -> None:
        self.lines = array("q")
        self._width = width
        self._batch_rows = max(50, _CELLS_PER_BATCH // width)
        self._pieces: list[list[str]] = [[] for _ in range(width)]
        self._waiting: list[Sequence[str]] = []

    def add(self, line: int, cells: Sequence[str]) -> None:
        self.lines.append(line)
        self._waiting.append(cells)
        if len(self._waiting) >= self._batch_rows:
            self._pack()

    def add_columns(self, columns: Sequence[Sequence[str]]) -> None:
        """Adds rows that are given column by column, and numbers them in place of lines."""
        self.add_joined(list(map(BETWEEN_CELLS.join, columns)), len(columns[0]), len(self.lines) + 1)

    def add_joined(self, columns: Sequence[str], rows: int, first_line: int) -> None:
        """Adds rows on consecutive lines. Each column's cells are joined by `BETWEEN_CELLS`."""
        self.lines.frombytes(np.arange(first_line, first_line + rows, dtype=np.int64).tobytes())
        self._pack()
        for pieces, cells in zip(self._pieces, columns, strict=True):
            if rows:
                pieces.append(cells)

    def replace_column(self, position: int, cells: Sequence[str]) -> None:
        self._pack()
        self._pieces[position] = [BETWEEN_CELLS.join(cells)]

    def column(self, position: int) -> str:
        """The column's cells, joined by `BETWEEN_CELLS`."""
        self._pack()
        pieces = self._pieces[position]
        pieces[:] = [BETWEEN_CELLS.join(pieces)] if pieces else []
        return "".join(pieces)

    def _pack(self) -> None:
        checkpoint()
        check_size(len(self.lines) + 1, self._width)
        if self._waiting:
            for pieces, cells in zip(self._pieces, zip(*self._waiting, strict=True), strict=True):
                pieces.append(BETWEEN_CELLS.join(cells))
            self._waiting.clear()


@dataclass(frozen=True)
class Declared:
    """What the file itself says about a column."""

    type: ColumnType | None = None
    role: Role = ""
    decimal: str | None = None
    date_format: str | None = None  # in Python's notation
    value_labels: Mapping[str, str] = field(default_factory=dict)  # by the text of a cell


@dataclass
class Grid:
    """The data rows of a file, as text."""

    names: list[str]  # blank where the file gives none
    cells: Cells
    header_row: int | None  # None for a format that has no such line
    warnings: list[str]
    declared: dict[int, Declared] = field(default_factory=dict)
    left_out: set[int] = field(default_factory=set)
    is_written: bool = True  # false for stored values, which have no lines and no row of totals

    def used_columns(self) -> list[int]:
        """Those with a name or a value, unless they are left out."""
        return [
            at
            for at, name in enumerate(self.names)
            if at not in self.left_out and (name.strip() or _FILLED.search(self.cells.column(at)))
        ]
