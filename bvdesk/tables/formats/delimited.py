"""Text files whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from bvdesk.errors import InputError, quoted
from bvdesk.tables.grid.blocks import (
    LONGEST_STRETCH,
    Block,
    block_of,
    is_open,
    read_rows,
    rows_of,
    trimmed,
)
from bvdesk.tables.grid.cells import Grid, Row, batches_of
from bvdesk.tables.layout.data_rows import grid_of, heads_lone_column
from bvdesk.tables.limits import MAX_COLUMNS, check_size
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.typing.numerals import is_number

# The rarer a character is inside cells, the more its regular presence counts.
_SEPARATOR_BONUS = {"\t": 0.2, ";": 0.15, "|": 0.1, ",": 0.05, " ": 0.0}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_SAMPLE_CHARACTERS = 1_000_000


def delimited_grid(text: str, choices: TableChoices) -> tuple[Grid, str]:
    """The grid, and the separator used."""
    if re.match(r"\s*<(!doctype|html|\?xml|table)", text[:2000], re.IGNORECASE):
        raise InputError("The file holds HTML or XML, whatever its name says. Save it as CSV or xlsx.")
    announced = _SEPARATOR_LINE.match(text)
    skipped = max(1 if announced else 0, (choices.header_row or 1) - 1)
    separator = choices.separator or (announced[1] if announced else _likeliest_separator(text, skipped))
    if choices.keep and any(heads_lone_column(one, choices) for one in _sample(text, ";", skipped)[:1]):
        separator = ";"  # any commas are decimal marks
    # Counting is far quicker than reading, so that a file beyond the limits is refused at once.
    widths = Counter(len(cells) for cells in _sample(text, separator, skipped))
    width = max(widths, key=widths.__getitem__, default=1)
    starts = range(0, len(text), _SAMPLE_CHARACTERS)  # in parts, so that other threads may run
    parts_of_text = (text[at : at + _SAMPLE_CHARACTERS].encode(errors="replace") for at in starts)
    breaks = sum(int(np.count_nonzero(np.frombuffer(one, np.uint8) == ord("\n"))) for one in parts_of_text)
    check_size(breaks - skipped, width)
    parts = _parts(text, separator, skipped, _stretch_length(width))
    return grid_of(parts, choices), separator


def _stretch_length(width: int) -> int:
    """Short enough for the processor's cache, unless a block would then hold few rows."""
    return min(max(250_000, 1000 * width), LONGEST_STRETCH // 2)


def _parts(text: str, separator: str, skipped: int, length: int) -> Iterator[Row | Block]:
    """Each stretch of about `length` characters as one block if it is regular, and else row by row."""
    start = 0
    for _ in range(skipped):
        if not (start := text.find("\n", start) + 1):
            return
    stretches, number = batches_of(text, "\n", length, start), skipped + 1
    for stretch in stretches:
        if block := block_of(stretch, separator, number):
            yield block
            number += block.count
        else:
            number = yield from _rows(stretch, stretches, separator, number)


def _rows(stretch: str, later: Iterator[str], separator: str, number: int) -> Generator[Row, None, int]:
    """Goes on into `later` stretches while a row is unfinished. Returns the number of the next line."""
    record: list[str] = []  # the lines of the row that is being read

    def lines() -> Iterator[str]:
        for text in chain([stretch], later):
            for line in text.split("\n"):
                record.append(trimmed(line, separator))
                if len(line) > MAX_COLUMNS:
                    check_size(1, re.sub(r'"[^"]*"|(?<= ) +', "", record[-1]).count(separator))
                yield record[-1]
            if not record:
                return

    def unclosed() -> InputError:
        return InputError(
            f"Line {number} opens a quotation mark that is not closed: {quoted(record[0])}. "
            "Close or remove it."
        )

    try:
        for cells in read_rows(lines(), separator):
            # Quotation marks within one line (5" disk, "Big" Ben) do no harm; an open one swallows rows.
            if len(record) > 1 or is_open(cells):
                written = "\n".join(record)
                if any('"' + cell.replace('"', '""') + '"' not in written for cell in cells if "\n" in cell):
                    raise unclosed()
            yield number, cells
            number += len(record)
            record.clear()
    except csv.Error:
        if len(record) > 1:
            raise unclosed() from None
        raise InputError(f"Line {number} has a cell too long for a table. Shorten it.") from None
    return number


def _sample(text: str, separator: str, skipped: int) -> list[list[str]]:
    sample: list[list[str]] = []
    size = 0
    rows = chain.from_iterable(map(rows_of, _parts(text, separator, skipped, _SAMPLE_CELLS)))
    with suppress(InputError):  # the real reading reports it, if this separator is the one
        for _line, cells in islice(rows, 50 * _SAMPLE_ROWS):
            if any(cells) and not cells[0].startswith(("# ", "##", "% ", "//")):
                sample.append(cells)
                size += len(cells)
            if len(sample) >= _SAMPLE_ROWS or (size > _SAMPLE_CELLS and len(sample) >= 10):
                break
    return sample


def _likeliest_separator(text: str, skipped: int) -> str:
    """The one that gives rows of equal length, and cells that are numbers."""
    scores = {}
    for separator, bonus in _SEPARATOR_BONUS.items():
        sample = _sample(text, separator, skipped)
        widths = Counter(len(cells) for cells in sample if len(cells) > 1)
        if widths.total() > len(sample) / 4:
            width, regular = widths.most_common(1)[0]
            cells = [cell for row in sample if len(row) == width for cell in row[:20]]
            regularity = (regular + widths.total()) / 2 / len(sample)
            scores[separator] = regularity + sum(map(is_number, cells)) / len(cells) / 2 + bonus
    commonest = max(_SEPARATOR_BONUS, key=text[:_SAMPLE_CHARACTERS].count)
    return max(scores, key=scores.__getitem__, default="," if commonest == " " else commonest)
