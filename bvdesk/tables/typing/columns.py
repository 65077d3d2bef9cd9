"""Gives a column of text its type and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.dates import is_date, read_dates
from bvdesk.tables.formats.cells import BETWEEN_CELLS, split_in_batches
from bvdesk.tables.numerals import CURRENCY, Markers, means_no_value, read_number
from bvdesk.tables.settings import ColumnType
from bvdesk.tables.table import Column
from bvdesk.tables.typing.labels import read_labels
from bvdesk.tables.wording import counted

_SAMPLE = 200
_SYMBOL = re.compile(f"%|{CURRENCY}")


@dataclass(frozen=True)
class Rules:
    """How one column is read."""

    name: str
    lines: Sequence[int]  # where each row is in the file
    markers: Markers
    decimal: str
    date_order: str | None
    type: ColumnType | None  # None: whichever fits


def read_column(text: str, rules: Rules) -> Column:
    if rules.type in (None, "number") and (values := _plain_numbers(text, rules.decimal)) is not None:
        return _number_column(values, rules, [])
    return _Distinct(text, rules).column()


def _plain_numbers(text: str, decimal: str) -> Array | None:
    """The quick way, for a column of nothing but ordinary numbers and blanks."""
    if "_" in text or (decimal == "," and "." in text):
        return None
    batches = []
    try:
        for cells in split_in_batches(text.replace(decimal, "."), BETWEEN_CELLS):
            filled = [cell or "nan" for cell in cells] if "" in cells else cells
            batches.append(np.fromiter(map(float, filled), np.float64, len(cells)))
    except ValueError:
        return None
    return np.concatenate(batches)


def _number_column(values: Array, rules: Rules, warnings: list[str]) -> Column:
    infinite = np.flatnonzero(np.isinf(values))
    if len(infinite):
        warnings.append(
            f"{quoted(rules.name)} is infinite in {counted(len(infinite), 'row')}, first on line "
            f"{rules.lines[infinite[0]]}. Such a value counts as missing."
        )
    values[np.isinf(values) | np.isin(values, rules.markers.numbers)] = np.nan
    return Column(rules.name, "number", values, warnings=tuple(warnings))


class _Distinct:
    """Judges each distinct cell once. Its masks and values have one entry for each of those."""

    def __init__(self, text: str, rules: Rules) -> None:
        self._rules = rules
        self._name = quoted(rules.name)
        self._of_row, self._cells = pd.factorize(np.array(text.split(BETWEEN_CELLS), dtype=object))
        self._counts = np.bincount(self._of_row)
        checkpoint()
        self._marked = np.array([cell in rules.markers for cell in self._cells])
        no_value = [not cell[-1:].isdigit() and means_no_value(cell) for cell in self._cells]
        self._present = ~self._marked & ~np.array(no_value)

    def column(self) -> Column:
        wanted = self._rules.type
        if wanted == "text":
            return self._text([])
        present = self._cells[self._present]
        if wanted is None and not len(present) and np.count_nonzero(~self._marked) > 1:
            return self._text([])
        sample = present[:: len(present) // _SAMPLE + 1]
        if wanted == "date" or (wanted is None and sum(map(is_date, sample)) > len(sample) / 2):
            dates = self._dates()
            if dates is not None:
                return dates
        numbers_seen = any(read_number(cell, self._rules.decimal) for cell in sample)
        if wanted is None and len(present) > _SAMPLE and not numbers_seen:
            return self._text([])
        values, warnings = self._numbers()
        if self._fits(values, "number"):
            return _number_column(
                values[self._of_row], self._rules, warnings + self._strays(values, "number")
            )
        return self._text(self._mixture(values), values)

    def _numbers(self) -> tuple[Array, list[str]]:
        values = np.full(len(self._cells), np.nan)
        units = np.full(len(self._cells), "", dtype=object)
        rows_by_unit: Counter[str] = Counter()
        for at, count in zip(
            np.flatnonzero(self._present).tolist(), self._counts[self._present], strict=True
        ):
            checkpoint()
            if number := read_number(self._cells[at], self._rules.decimal):
                values[at], units[at] = number
                rows_by_unit[number[1]] += count
        ranked = [unit for unit, _rows in rows_by_unit.most_common()]
        # Bare numbers go with one unit. Among them, only a symbol is safe to drop: "5 k" is not 5.
        unit = next((unit for unit in ranked if unit and (ranked[0] or _SYMBOL.fullmatch(unit))), "")
        values[(units != "") & (units != unit)] = np.nan
        if not unit or (_SYMBOL.fullmatch(unit) and "" not in ranked):
            return values, []
        at = int(np.argmax(units == unit))
        return values, [
            f"In {self._name}, {self._example(at)} is read as {values[at]:g}, and others like it."
        ]

    def _dates(self) -> Column | None:
        positions = np.flatnonzero(self._present)
        dates = read_dates(self._cells[positions].tolist(), self._rules.date_order)
        values = np.full(len(self._cells), np.nan)
        values[positions] = dates.days
        if not self._fits(values, "date"):
            return None
        warnings = self._strays(values, "date")
        if dates.doubtful is not None:
            warnings.append(
                f"In {self._name}, {self._example(positions[dates.doubtful])} could start with the day or "
                'the month. The day is taken; set date_order to "month_first" or "day_first" to settle it.'
            )
        return Column(self._rules.name, "date", values[self._of_row], warnings=tuple(warnings))

    def _fits(self, values: Array, kind: ColumnType) -> bool:
        """Whether the cells left unread are accidents, rather than categories."""
        read = ~np.isnan(values)
        unread = self._present & ~read
        if self._rules.type == kind:
            if unread.any() and not read.any():
                example = self._example(int(np.argmax(unread)))
                raise InputError(f"{self._name} holds no {kind}s, but cells such as {example}.", ("types",))
            return True
        good, bad = self._counts[read].sum(), self._counts[unread].sum()
        few_words = bad <= 2 or (unread.sum() <= 3 and read.sum() > 10)
        return bool(good >= 9 * bad or (good > bad and few_words))

    def _strays(self, values: Array, kind: ColumnType) -> list[str]:
        unread = self._present & np.isnan(values)
        if not unread.any():
            return []
        at = int(np.argmax(unread))
        other_mark = "," if self._rules.decimal == "." else "."
        cure = 'Mend the file, add the word to missing, or give the column the type "text".'
        if kind == "number" and read_number(self._cells[at], other_mark) and other_mark in self._cells[at]:
            cure = f"Use one decimal mark throughout, or set decimal to {quoted(other_mark)}."
        cells = counted(
            self._counts[unread].sum(), f"cell that is not a {kind}", f"cells that are not {kind}s"
        )
        return [f"{self._name} has {cells}, counted as missing, first {self._example(at)}. {cure}"]

    def _mixture(self, values: Array) -> list[str]:
        read = ~np.isnan(values)
        unread = self._present & ~read
        numbers = self._counts[read].sum()
        if numbers < self._counts[unread].sum() / 3 and read.sum() <= unread.sum():
            return []
        return [
            f"{self._name} is read as text, because beside {counted(numbers, 'number')} it holds cells such "
            f'as {self._example(int(np.argmax(unread)))}. With the type "number", those count as missing.'
        ]

    def _text(self, warnings: list[str], numbers: Array | None = None) -> Column:
        kept = ~self._marked
        if numbers is not None:
            kept &= ~np.isin(numbers, self._rules.markers.numbers)
        values = np.full(len(self._cells), np.nan)
        values[kept], labels, about_labels = read_labels(
            self._rules.name, self._cells[kept].tolist(), self._counts[kept], exact=self._rules.type == "text"
        )
        return Column(self._rules.name, "text", values[self._of_row], labels, (*warnings, *about_labels))

    def _example(self, at: int) -> str:
        line = self._rules.lines[int(np.argmax(self._of_row == at))]
        return f"{quoted(self._cells[at].strip())} on line {line}"
