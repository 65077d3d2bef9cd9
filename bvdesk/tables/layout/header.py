"""Finds where a table starts, from its first rows: below titles, export details and comments."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bvdesk.errors import InputError
from bvdesk.tables.grid.cells import Row
from bvdesk.tables.typing.dates import is_date
from bvdesk.tables.typing.numerals import Markers, is_number, means_no_value

MOST_TITLES = 10  # rows above a header that is known by its form
_COMMENT_MARK = re.compile(r"\s*(#|%|//)+\s*")
_COLUMNS_JUDGED = 60  # from each end of a wide table


@dataclass(frozen=True)
class Pattern:
    """What a data row looks like."""

    width: int
    usual_filled: int
    numeric: tuple[int, ...]  # columns that mostly hold numbers or dates
    markers: Markers
    usual_words: frozenset[tuple[int, str]] = frozenset()  # by column: words that recur among its numbers
    dated: frozenset[int] = frozenset()  # those of the numeric columns that hold dates

    def count(self, cells: Sequence[str]) -> tuple[int, int]:
        """How many of the numeric columns hold a value in this row, and how many a word."""
        present = [(at, cells[at]) for at in self.numeric if at < len(cells) and self.is_present(cells[at])]
        # A date above a column of numbers is its name.
        values = sum(
            is_number(cell) or (at in self.dated and is_date(cell)) or (at, cell) in self.usual_words
            for at, cell in present
        )
        return values, len(present) - values

    def is_present(self, cell: str) -> bool:
        return cell not in self.markers and not means_no_value(cell)

    def is_full(self, cells: Sequence[str]) -> bool:
        return filled(cells) > self.usual_filled / 2

    def is_comment(self, cells: Sequence[str]) -> bool:
        """A colour (#ff0000) or an error cell (#N/A) also starts with the mark, but in a row of data."""
        mark = _COMMENT_MARK.match(cells[0])
        if mark is None or means_no_value(cells[0]):
            return False
        commented_out = 0 in self.numeric or (mark[0].endswith(" ") and mark.end() < len(cells[0]))
        return len(cells) != self.width or commented_out or not self.is_full(cells)

    def is_data(self, cells: Sequence[str]) -> bool:
        values, words = self.count(cells)
        return self.is_full(cells) and not self.is_comment(cells) and (values > words or not self.numeric)


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def reach(cells: Sequence[str]) -> int:
    """The row's length without the blank cells at its end."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def pattern_of(sample: Sequence[Row], markers: Markers) -> Pattern:
    rows = [cells for _line, cells in sample if len(cells) > 1] or [[""]]
    rows = [cells for cells in rows if not cells[0].startswith(("# ", "% ", "// "))] or rows
    # On a tie the later rows decide: the earlier ones may be titles.
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    rows = [cells for cells in rows if len(cells) == width]
    usual_filled = sorted(map(filled, rows))[len(rows) // 2]
    blank = Pattern(width, usual_filled, (), markers)
    numeric, dated = [], set()
    usual_words = set()
    distinct_rows = set(map(tuple, rows))  # so that a repeated header counts once
    for at in range(width):
        if at < _COLUMNS_JUDGED or at >= width - _COLUMNS_JUDGED:
            present = [cells[at] for cells in rows[1:] or rows if blank.is_present(cells[at])]
            words = [cell for cell in present if not is_value(cell)]
            if len(words) < len(present) / 2:
                numeric.append(at)
                if sum(map(is_number, present)) < 0.9 * (len(present) - len(words)):
                    dated.add(at)
                uses = Counter(cells[at] for cells in distinct_rows)
                common = {word for word, count in Counter(words).items() if count > max(4, len(rows) / 8)}
                usual_words |= {(at, word) for word in words if uses[word] >= 3 or word in common}
    return Pattern(width, usual_filled, tuple(numeric), markers, frozenset(usual_words), frozenset(dated))


def find_header(sample: Sequence[Row], pattern: Pattern) -> Row | None:
    """None if the table starts with data. `sample` has no blank rows."""
    if not pattern.numeric:
        return _header_of_text(sample, pattern)
    is_data = [pattern.is_data(cells) for _line, cells in sample]
    start = next((at for at in range(len(sample)) if all(is_data[at : at + 3])), len(sample))
    above = [(line, cells) for line, cells in sample[:start] if _could_name(cells, pattern)]
    if plain := [row for row in above if not pattern.is_comment(row[1]) or row[1][0].strip() == "#"]:
        row = _fullest(plain, sample)
        if len(row[1]) <= pattern.width or row[1][0].strip() != "#":
            return row
    # numpy and gnuplot write the names as the last comment.
    for line, cells in sample[:start][-1:]:
        names = [_COMMENT_MARK.sub("", cells[0], count=1), *cells[1:]]
        names = names if names[0] else names[1:]
        if pattern.is_comment(cells) and len(names) == pattern.width and _could_name(names, pattern):
            return line, names
    first = next((row for row in sample if pattern.is_full(row[1]) and not pattern.is_comment(row[1])), None)
    return first if first and _numbers_as_names(first[1], sample, pattern) else None


def names_for(header: Row, data: Sequence[Row], pattern: Pattern) -> list[str]:
    """One name, perhaps blank, for each cell of a data row."""
    line, names = header
    regular = [row for row in data if len(row[1]) == pattern.width]
    longer = [row for row in regular if reach(row[1]) > len(names)]
    if len(longer) > len(regular) / 2:
        firsts = [cells[0] for _line, cells in regular]
        row_names = 0 not in pattern.numeric or (all(map(str.isdecimal, firsts)) and _rising(firsts))
        if len(names) == pattern.width - 1 and len(set(firsts)) == len(firsts) and row_names:
            return ["", *names]  # R leaves the column of row names out of the header
        raise InputError(
            f"Line {line} names {len(names)} columns, but line {longer[0][0]} has {reach(longer[0][1])} "
            "cells. Check the separator and the header row; a decimal comma needs another separator."
        )
    width = max(pattern.width, reach(names))
    return [*names, *[""] * width][:width]


def _could_name(cells: Sequence[str], pattern: Pattern) -> bool:
    values, words = pattern.count(cells)
    with_index = [cells[0] or "index", *cells[1:]] if filled(cells) == len(cells) - 1 else cells
    return pattern.is_full(with_index) and words > values


def _fullest(candidates: Sequence[Row], sample: Sequence[Row]) -> Row:
    """Names vary more than the groups above them, and come before units. A blank line ends the titles."""
    gaps = [line for (before, _), (line, _) in pairwise(sample) if before + 1 < line <= candidates[-1][0]]
    last_gap = max(gaps, default=0)
    return max(candidates, key=lambda row: (filled(list(set(row[1]))), row[0] >= last_gap))


def _numbers_as_names(cells: Sequence[str], sample: Sequence[Row], pattern: Pattern) -> bool:
    """Years, or pandas' 0, 1, 2, or numbers beside a word."""
    if pattern.count(cells)[1]:
        return True

    def counts_up(row: Sequence[str]) -> bool:
        numbers = [row[at].strip() for at in pattern.numeric if at < len(row) and row[at].strip()]
        if len(numbers) < 2 or not all(number.isdecimal() and len(number) < 5 for number in numbers):
            return False
        steps = [int(after) - int(before) for before, after in pairwise(numbers)]
        years = 1800 < int(numbers[0]) < 2200 and min(steps) > 0
        return years or (numbers[0] == "0" and len(steps) > 1 and steps.count(1) >= max(2, len(steps) - 1))

    return counts_up(cells) and sum(counts_up(row) for _line, row in sample) == 1


def _header_of_text(sample: Sequence[Row], pattern: Pattern) -> Row | None:
    """Without numbers to go by: names do not come back in their own columns, and categories do."""
    full = [row for row in sample if pattern.is_full(row[1]) and not pattern.is_comment(row[1])]
    if not full:
        return sample[0]
    first = next((row for row in full if filled(row[1]) >= pattern.usual_filled - 1), full[0])
    later = [cells for line, cells in full if line > first[0] and cells != first[1]]
    recur = sum(
        any(cells[at : at + 1] == [name] for cells in later) for at, name in enumerate(first[1]) if name
    )
    return None if recur > filled(first[1]) / 2 else first


def _rising(numbers: Sequence[str]) -> bool:
    return all((len(before), before) < (len(after), after) for before, after in pairwise(numbers))
