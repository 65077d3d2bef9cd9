"""What every file format is first turned into: columns of written text, and of stored values."""

import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.grid.stored_values import Stored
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


def as_text(value: object) -> str:
    return "" if value is None or value != value else str(value).replace(BETWEEN_CELLS, "")


@dataclass
class Source:
    """How a file was read."""

    understood: dict[str, str | int]
    sheets: tuple[str, ...] = ()
    remarks: list[str] = field(default_factory=list)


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

    def keep(self, rows: Array) -> None:
        """Drops the rows that this mask lacks."""
        wanted = rows.tolist()
        for at in range(self._width):
            self.replace_column(at, list(compress(self.column(at).split(BETWEEN_CELLS), wanted)))
        self.lines = array("q", compress(self.lines, wanted))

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
    remark: str = ""


@dataclass
class Grid:
    """The data rows of a file. A cell that stores a number, date or time has no text."""

    names: list[str]  # blank where the file gives none
    cells: Cells
    header_row: int | None  # None for a format that has no such line
    remarks: list[str]
    declared: dict[int, Declared] = field(default_factory=dict)
    left_out: set[int] = field(default_factory=set)
    is_written: bool = True  # false for a format that has no lines and no row of totals
    stored: dict[int, Stored] = field(default_factory=dict)
    missing_words: Collection[str] = ()  # that the format defines
    findings: list[Finding] = field(default_factory=list)

    def has_text(self, at: int) -> bool:
        return _FILLED.search(self.cells.column(at)) is not None

    def shown_names(self, columns: Iterable[int]) -> list[str]:
        return [quoted(self.names[at].strip() or f"column {at + 1}") for at in columns]

    def used_columns(self) -> list[int]:
        """Those with a name or a value, unless they are left out."""
        return [
            at
            for at, name in enumerate(self.names)
            if at not in self.left_out and (name.strip() or at in self.stored or self.has_text(at))
        ]
