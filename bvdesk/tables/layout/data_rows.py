"""Tells a file's data rows from its titles, notes, repeated headers and totals."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, folded, quoted
from bvdesk.tables.grid.blocks import Block, rows_of
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Cells, Declared, Grid, Row
from bvdesk.tables.layout.header import Pattern, filled, find_header, is_value, names_for, pattern_of, reach
from bvdesk.tables.layout.orange import MISSING_WORDS, orange_header
from bvdesk.tables.layout.second_header import describes_columns, header_with_options
from bvdesk.tables.layout.summaries import SUMMARY_LABEL, summaries_at_end
from bvdesk.tables.limits import check_size
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.typing.numerals import Markers
from bvdesk.tables.wording import counted, lines_named

_RULE = re.compile(r"[-=:+_ ]*[-=]{3}[-=:+_ ]*")
_ENDS_WITH_NO_DIGIT = re.compile(f"{BETWEEN_CELLS}(?<![0-9]{BETWEEN_CELLS})")
_SAMPLE_ROWS = 200
_LAST_ROWS = 10  # where totals may be
_MOST_DESCRIPTIONS = 2  # rows between the names and the data
_NOTE = "a title, note or total"
_REPEAT = "a repeat of the header"
_LONG = "more cells than there are columns; put quotation marks around a value that holds the separator"


def grid_of(parts: Iterator[Row | Block], choices: TableChoices) -> Grid:
    """`parts` start at `header_row`, if that names a line."""
    header_row, markers = choices.header_row, Markers(choices.markers())
    sample, later = _first_rows(parts)
    if header_row and (not sample or sample[0][0] != header_row):
        raise InputError(
            f"line {header_row} is empty. Give the line that names the columns.", ("header_row",)
        )
    if not sample:
        raise InputError("The file is empty.")
    is_lone = heads_lone_column(sample[0][1], choices)
    header, remarks = sample[0] if header_row or is_lone else None, []
    declared: dict[int, Declared] = {}
    if header_row != 0 and (orange := orange_header(sample, bool(header_row))):
        header, declared = (sample[orange.rows.start][0], orange.names), orange.declared
        sample[orange.rows] = [header]
    missing_words = MISSING_WORDS if declared else ()
    pattern = pattern_of(sample, markers.with_words(missing_words))
    check_size(1, pattern.width)
    if header_row != 0 and not declared and (found := header_with_options(sample, pattern, bool(header_row))):
        at, names = found
        header = (sample[at][0], names)
        remarks.append(f"Lines {header[0]} and {sample[at + 1][0]} together name the columns.")
        sample[at : at + 2] = [header]
    is_known = header is not None
    if not is_known and header_row is None:
        header = find_header(sample, pattern)
    if header is None:
        start = next((at for at, (_, cells) in enumerate(sample) if _starts_data(cells, pattern)), 0)
        above, data, names = sample[:start], sample[start:], [""] * pattern.width
        if header_row is None:
            remarks.append(
                f"Line {data[0][0]} looks like data, so the columns are numbered. "
                f"If it holds their names, set header_row to {data[0][0]}."
            )
    else:
        above = [row for row in sample if row[0] < header[0]]
        data = [row for row in sample if row[0] > header[0]]
        names = names_for(header, data, pattern)
        if not is_known and pattern.count(header[1])[0]:
            remarks.append(
                f"Line {header[0]} is taken to name the columns, though it holds numbers. "
                "If it is data, set header_row to 0."
            )
    if reach(names) < 2 and pattern.width < 2 and not is_lone:
        raise InputError(
            f"only one column was found, starting with {_shown(sample[0][1])}. Name the character between "
            "the cells, and see that no quotation marks enclose whole lines.",
            ("separator",),
        )
    if above:
        skipped = lines_named([line for line, _cells in above])
        remarks.append(f"Skipped above the table: {skipped}, starting with {_shown(above[0][1])}.")
    for _ in range(_MOST_DESCRIPTIONS if header and not declared else 0):
        if len(data) < 2 or not describes_columns(data[0][1], data[1:], pattern):
            break
        line, description = data.pop(0)
        remarks.append(
            f"Skipped line {line} ({_shown(description)}): it describes the columns, and holds no values. "
            f"If it names the columns, set header_row to {line}."
        )
    sorter = _Sorter(names, pattern)
    cells = sorter.collect(chain(data, later))
    remarks += sorter.remarks(len(cells.lines))
    return Grid(names, cells, header[0] if header else 0, remarks, declared, missing_words=missing_words)


def heads_lone_column(cells: Sequence[str], choices: TableChoices) -> bool:
    """One column is a misread table, unless it is the one that is asked for, as by a model with one input."""
    return len(choices.keep) == 1 and [folded(one) for one in cells if one] == [folded(str(choices.keep[0]))]


def _first_rows(parts: Iterator[Row | Block]) -> tuple[list[Row], Iterator[Row | Block]]:
    """The sample that decides the layout, and all that follows it."""
    rows: list[Row] = []
    for part in parts:
        rows += _not_blank(rows_of(part))
        if len(rows) >= _SAMPLE_ROWS:
            break
    return rows[:_SAMPLE_ROWS], chain(rows[_SAMPLE_ROWS:], parts)


def _not_blank(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        if _is_filled(row[1]):
            yield row
        else:
            checkpoint()


def _is_filled(cells: Sequence[str]) -> bool:
    return bool(cells and (cells[0].strip() or "".join(cells).strip()))


def _starts_data(cells: Sequence[str], pattern: Pattern) -> bool:
    has_values = pattern.count(cells)[0] and len(cells) == pattern.width and not pattern.is_comment(cells)
    return bool(has_values) or pattern.is_data(cells)


def _shown(cells: Sequence[str]) -> str:
    return quoted(" ".join(", ".join(cell for cell in cells[:20] if cell.strip()).split()))


class _Sorter:
    """Keeps the data rows, and remembers what it did with the others."""

    def __init__(self, names: list[str], pattern: Pattern) -> None:
        self._names = names
        self._folded_names = [folded(name) for name in names[: reach(names)]]
        self._named_width = reach(names) or len(names)
        self._pattern = pattern
        self._skipped: dict[str, list[int]] = defaultdict(list)
        self._first_skipped: dict[str, str] = {}
        self._short: list[int] = []
        self._probe = pattern.numeric[0] if pattern.numeric else None
        self._cells = Cells(len(names))
        self._last: deque[Row] = deque()

    def collect(self, parts: Iterator[Row | Block]) -> Cells:
        for part in parts:
            if isinstance(part, Block) and self._is_all_data(part):
                self._add_block(part)
            else:
                self._add_rows(_not_blank(rows_of(part)))
        for _ in range(summaries_at_end(self._last, self._cells, self._pattern.markers)):
            self._skip(*self._last.pop(), _NOTE)
        self._release(0)
        return self._cells

    def _add_rows(self, rows: Iterator[Row]) -> None:
        width = len(self._names)
        for line, row in rows:
            if not self._is_ordinary(row):
                if reason := self._reason_to_skip(row):
                    self._skip(line, row, reason)
                    continue
                if len(row) < width and reach(row) < self._named_width:
                    self._short.append(line)
                row = (row + [""] * (width - len(row)))[:width]
            self._last.append((line, row))
            self._release(_LAST_ROWS)

    def _add_block(self, block: Block) -> None:
        self._release(0)
        count = block.count - _LAST_ROWS
        columns = [column.rsplit(BETWEEN_CELLS, _LAST_ROWS)[0] for column in block.columns]
        self._cells.add_joined(columns, count, block.first_line)
        self._last.extend(block.rows(range(count, block.count)))

    def _release(self, held: int) -> None:
        """Accepts all but so many of the last rows, which may yet prove to be totals."""
        while len(self._last) > held:
            self._cells.add(*self._last.popleft())

    def _is_ordinary(self, row: Sequence[str]) -> bool:
        """Most rows pass this quick look, and need no closer one."""
        names, probe = self._names, self._probe
        return bool(
            len(row) == len(names)
            and (row[-1] and row[0] != names[0] if probe is None else row[probe][-1:].isdigit())
            and row[0][:1] not in "#%/-"
            and "otal" not in row[0]
            and row != names
        )

    def _is_all_data(self, block: Block) -> bool:
        """Whether `_add_rows` would keep every row as it is."""
        if self._probe is None or len(block.columns) != len(self._names) or block.count <= _LAST_ROWS:
            return False
        # A row with a number where one belongs, unless that is the column's name, is data if its first
        # cell marks no comment or total. The other rows are few, and are looked at one by one.
        firsts, probes, name = block.columns[0], block.columns[self._probe], self._names[self._probe]
        doubtful: set[int] = set()
        if name in probes or _ENDS_WITH_NO_DIGIT.search(probes + BETWEEN_CELLS):
            cells = enumerate(probes.split(BETWEEN_CELLS))
            doubtful |= {at for at, cell in cells if not cell[-1:].isdigit() or cell == name}
        if any(mark in firsts for mark in ("#", "%", "/", "otal")):
            cells = enumerate(firsts.split(BETWEEN_CELLS))
            doubtful |= {at for at, cell in cells if cell[:1] in "#%/" or "otal" in cell}
        return all(
            _is_filled(row) and (self._is_ordinary(row) or not self._reason_to_skip(row))
            for _line, row in block.rows(sorted(doubtful))
        )

    def remarks(self, kept: int) -> list[str]:
        too_long = self._skipped.get(_LONG, [])
        if len(too_long) > max(1, kept / 10):
            raise InputError(
                f"{counted(len(too_long), 'line')}, from line {too_long[0]} ({self._first_skipped[_LONG]}), "
                f"have {_LONG}."
            )
        remarks = [
            f"Skipped {lines_named(sorted(lines))} ({self._first_skipped[reason]}): {reason}."
            for reason, lines in self._skipped.items()
        ]
        if self._short:
            remarks.append(
                f"Too few cells on {lines_named(self._short)}: the last columns count as missing there. "
                "If a cell was lost earlier in the line, the values after it are in the wrong columns; "
                "mend the line in the file."
            )
        return remarks

    def _skip(self, line: int, row: Sequence[str], reason: str) -> None:
        checkpoint()
        self._skipped[reason].append(line)
        self._first_skipped.setdefault(reason, _shown(row))

    def _reason_to_skip(self, row: Sequence[str]) -> str:
        pattern, width = self._pattern, len(self._names)
        if pattern.is_comment(row) or (
            _RULE.fullmatch(row[0][:99] or "".join(row[:2])[:99]) and _is_rule(row)
        ):
            return _NOTE
        if folded(row[0]).startswith(("subtotal", "sub-total", "grand total")):
            return _NOTE
        if len(row) > width and reach(row) > self._named_width:
            return _LONG
        if (
            len(row) == width
            and any(row[at][-1:].isdigit() for at in pattern.numeric[:1])
            and row != self._names
        ):
            return ""
        first_is_name = self._folded_names and folded(row[0]) == self._folded_names[0]
        if first_is_name and [folded(cell) for cell in row[: reach(row)]] == self._folded_names:
            return _REPEAT
        if filled(row) == 1 and row[0].strip() and not is_value(row[0]) and (width > 2 or len(row) < width):
            return _NOTE
        words = [row[at] for at in pattern.numeric if at < len(row) and pattern.is_present(row[at])]
        words = [word for word in words if not is_value(word)]
        if any(SUMMARY_LABEL.fullmatch(folded(word)) for word in words):
            return _NOTE
        only_words = words and not pattern.count(row)[0]
        return _NOTE if only_words and (len(words) > 1 or not pattern.is_full(row)) else ""


def _is_rule(row: Sequence[str]) -> bool:
    return not "".join(row).strip("-=:+_ ")
