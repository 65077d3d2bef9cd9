"""What every file format is first turned into: rows of text, then columns of text."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from bvdesk.cancellation import checkpoint
from bvdesk.tables.limits import check_size

Row = tuple[int, list[str]]  # the line, counted from 1, and its cells
BETWEEN_CELLS = "\0"  # readers remove it from what they read
_CELLS_PER_BATCH = 10_000
_CHARACTERS_PER_BATCH = 100_000


def split_in_batches(text: str, mark: str) -> Iterator[list[str]]:
    """`text.split(mark)` a part at a time, which takes little memory and lets other threads run."""
    start = 0
    while (end := text.find(mark, start + _CHARACTERS_PER_BATCH)) >= 0:
        checkpoint()
        yield text[start:end].split(mark)
        start = end + 1
    yield text[start:].split(mark)


def lines_of(text: str) -> Iterator[str]:
    return chain.from_iterable(split_in_batches(text, "\n"))


@dataclass
class Source:
    """The rows of text in a file, and how the file was read."""

    rows: Iterator[Row]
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


@dataclass
class Grid:
    """The data rows of a file, as text."""

    names: list[str]  # blank where the file gives none
    cells: Cells
    header_row: int | None  # None for a format that has no such line
    warnings: list[str]
    declared_text: frozenset[int] = frozenset()  # columns that the file itself says are categories
