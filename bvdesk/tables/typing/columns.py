"""Gives a column its type and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Declared, split_in_batches
from bvdesk.tables.grid.stored_values import Kind, Stored, spelled
from bvdesk.tables.settings import ColumnType
from bvdesk.tables.table import Column
from bvdesk.tables.typing.bare_numbers import GAP_WORDS, bare_numbers
from bvdesk.tables.typing.centuries import with_centuries
from bvdesk.tables.typing.codes import may_be_codes, why_codes
from bvdesk.tables.typing.dates import may_be_date, read_dates, read_formatted_dates
from bvdesk.tables.typing.labels import are_categories, labelled, labels_among_numbers, read_labels
from bvdesk.tables.typing.numerals import CURRENCY, Markers, means_no_value, read_number
from bvdesk.tables.wording import counted

_SAMPLE = 200
_FEW_NUMBERS = 10  # so few distinct ones serve as well as categories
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
    declared: Declared
    place: str  # what a message says before one of `lines`: "on line"


def read_column(text: str, stored: Stored | None, rules: Rules) -> Column:
    """`text` joins the written cells. It is blank wherever `stored` has a value."""
    if stored is not None:
        return _wholly_stored(text, stored, rules) or _Distinct(text, stored, rules).column()
    is_plain = rules.type in (None, "number") and not (
        rules.declared.value_labels or rules.declared.date_format
    )
    values = _plain_numbers(text, rules) if is_plain else None
    if values is not None and (rules.type or not may_be_codes(text, values)):
        return _number_column(values, rules, [], rules.markers.numbers)
    return _Distinct(text, None, rules).column()


def _wholly_stored(text: str, stored: Stored, rules: Rules) -> Column | None:
    """The quick way, for a column of nothing but stored numbers, or nothing but stored dates."""
    if len(text) >= len(stored.values) or rules.declared.value_labels:
        return None
    kinds = set(np.flatnonzero(np.bincount(stored.kinds)).tolist()) - {Kind.TEXT}
    if kinds <= {Kind.NUMBER} and rules.type in (None, "number"):
        return _number_column(stored.values.copy(), rules, [], _missing_numbers(rules, stored))
    if kinds == {Kind.DATE} and rules.type in (None, "date") and not rules.markers.has_own:
        return Column(rules.name, "date", stored.values)
    return None


def _missing_numbers(rules: Rules, stored: Stored | None) -> list[float]:
    """The numeric markers, as the column would store them."""
    with np.errstate(over="ignore"):
        rounded = np.array(rules.markers.numbers).astype(stored.precision if stored else float)
    return [*rules.markers.numbers, *rounded.tolist()]


def _plain_numbers(text: str, rules: Rules) -> Array | None:
    """The quick ways, for a column of nothing but ordinary numbers and gaps."""
    decimal = rules.decimal
    # Numbers that stand for a gap may leave words alone, or codes: only `_Distinct` can tell.
    values = bare_numbers(text, decimal, () if rules.markers.numbers else GAP_WORDS)
    if values is not None and not np.isnan(values).all():
        return values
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


def _number_column(values: Array, rules: Rules, remarks: list[str], missing: Sequence[float]) -> Column:
    infinite = np.flatnonzero(np.isinf(values))
    if len(infinite):
        remarks.append(
            f"{quoted(rules.name)} is infinite in {counted(len(infinite), 'row')}, first {rules.place} "
            f"{rules.lines[infinite[0]]}. Such a value counts as missing."
        )
    values[np.isinf(values) | np.isin(values, missing)] = np.nan
    return Column(rules.name, "number", values, remarks=tuple(remarks))


def _are_minutes(cells: Sequence[str], days: Array, stored: Array) -> Array:
    """Which cells such as 12:30 are far larger than the stored times beside them, if they mean hours."""
    is_short = np.array([cell.count(":") == 1 for cell in cells], bool)
    return np.asarray(is_short & (days > 8 * stored.max() if stored.any() else False))


class _Distinct:
    """Judges each distinct cell once. Its masks and values have one entry for each of those."""

    def __init__(self, text: str, stored: Stored | None, rules: Rules) -> None:
        self._rules = rules
        self._name = quoted(rules.name)
        self._of_row, self._cells, self._stored = _distinct_cells(text, stored)
        self._missing_numbers = _missing_numbers(rules, stored)
        self._counts = np.bincount(self._of_row)
        checkpoint()
        self._marked = np.array([cell in rules.markers for cell in self._cells])
        if labels := rules.declared.value_labels:
            self._marked |= [bool(labels.get(cell)) and labels[cell] in rules.markers for cell in self._cells]
        no_value = [not cell[-1:].isdigit() and means_no_value(cell) for cell in self._cells]
        self._present = ~self._marked & ~np.array(no_value)

    def column(self) -> Column:
        wanted = self._rules.type
        value_labels = self._rules.declared.value_labels
        if wanted == "text" or (wanted is None and value_labels and self._is_labelled()):
            return self._text([], self._numbers()[0] if value_labels else None)
        present = self._cells[self._present]
        if wanted is None and not len(present) and np.count_nonzero(~self._marked) > 1:
            return self._text([])
        sample = present[:: len(present) // _SAMPLE + 1]
        if wanted == "date" or (wanted is None and self._may_be_dates(sample.tolist())):
            dates = self._dates()
            if dates is not None:
                return dates
        numbers_seen = self._stored.kinds.any() or any(
            read_number(cell, self._rules.decimal) for cell in sample
        )
        if wanted is None and len(present) > _SAMPLE and not numbers_seen:
            return self._text([])
        values, remarks, units_differ = self._numbers()
        if not self._fits(values, "number", units_differ):
            return self._text(self._unlike(values) if units_differ else self._mixture(values), values)
        read = ~np.isnan(values)
        if wanted is None and (reason := why_codes(self._cells[read].tolist(), values[read])):
            cure = 'If they are numbers, give the column the type "number".'
            return self._text([f"{self._name} is read as text, because {reason}. {cure}"], values)
        remarks += self._strays(values, "number")
        if wanted is None and value_labels:
            remarks += labels_among_numbers(self._rules.name, self._unmarked(), value_labels)
        return _number_column(values[self._of_row], self._rules, remarks, self._missing_numbers)

    def _unmarked(self) -> list[str]:
        numbers = [str(number).removesuffix(".0") for number in self._rules.markers.numbers]
        return [cell for cell in self._cells[~self._marked] if cell not in numbers]

    def _is_labelled(self) -> bool:
        return are_categories(self._unmarked(), self._rules.declared.value_labels)

    def _may_be_dates(self, sample: Sequence[str]) -> bool:
        return bool(self._rules.declared.date_format) or sum(map(may_be_date, sample)) > len(sample) / 2

    def _numbers(self) -> tuple[Array, list[str], bool]:
        """The values, remarks, and whether the words that go with the numbers differ between cells."""
        values = np.full(len(self._cells), np.nan)
        units = np.full(len(self._cells), "", dtype=object)
        rows_by_unit: Counter[str] = Counter()
        for at, count in zip(
            np.flatnonzero(self._present).tolist(), self._counts[self._present], strict=True
        ):
            checkpoint()
            if number := self._number(at):
                values[at], units[at] = number
                rows_by_unit[number[1]] += count
        ranked = [unit for unit, _rows in rows_by_unit.most_common()]
        # Bare numbers go with one unit. Among them, only a symbol is safe to drop: "5 k" is not 5.
        unit = next((unit for unit in ranked if unit and (ranked[0] or _SYMBOL.fullmatch(unit))), "")
        values[(units != "") & (units != unit)] = np.nan
        differ = bool(unit) and len(set(ranked) - {""}) > 1
        if not unit or (_SYMBOL.fullmatch(unit) and "" not in ranked):
            return values, [], differ
        at = int(np.argmax(units == unit))
        remark = f"In {self._name}, {self._example(at)} is read as {values[at]:g}, and others like it."
        return values, [remark], differ

    def _number(self, at: int) -> tuple[float, str] | None:
        if not (kind := self._stored.kinds[at]):
            return read_number(self._cells[at], self._rules.decimal)
        is_number = kind == Kind.NUMBER or (kind == Kind.TIME and self._rules.type == "number")
        return (self._stored.values[at], "") if is_number else None

    def _dates(self) -> Column | None:
        written = np.flatnonzero(self._present & (self._stored.kinds == Kind.TEXT))
        cells, pattern = self._cells[written].tolist(), self._rules.declared.date_format
        dates = read_formatted_dates(cells, pattern) if pattern else None
        if dates is None or np.isnan(dates.days).all():
            dates = read_dates(cells, self._rules.date_order)
        kinds, values = self._stored.kinds * self._present, self._stored.values.copy()
        values[written] = dates.days
        if dates.are_times:
            values[written] /= np.where(_are_minutes(cells, dates.days, values[kinds == Kind.TIME]), 60, 1)
        kinds[written] = np.where(
            np.isnan(dates.days), Kind.TEXT, Kind.TIME if dates.are_times else Kind.DATE
        )
        kind = max(Kind.DATE, Kind.TIME, key=lambda one: self._counts[kinds == one].sum())
        values[kinds != kind] = np.nan
        if not self._fits(values, "date"):
            return None
        remarks, days = self._strays(values, "date"), values[self._of_row]
        if dates.doubt:
            remarks.append(f"In {self._name}, {self._example(written[dates.doubt[0]])} {dates.doubt[1]}")
        if (is_short := np.isin(self._of_row, written[dates.is_short]) & ~np.isnan(days)).any():
            days, guess = with_centuries(days, is_short)
            if guess:
                remarks.append(
                    f"The two-digit years of {self._name} are taken to run from {guess[0]} to {guess[1]}. "
                    "If that is wrong, save them with four digits."
                )
        if kind == Kind.TIME and not self._rules.type and ((values < 0) | (values > 1)).any():
            remarks.append(f"{self._name} holds durations, which are used as a number of days.")
            return Column(self._rules.name, "number", days, remarks=tuple(remarks))
        return Column(self._rules.name, "date", days, remarks=tuple(remarks), date_order=dates.order)

    def _fits(self, values: Array, kind: ColumnType, units_differ: bool = False) -> bool:
        """Whether the cells left unread are accidents, rather than categories."""
        read = ~np.isnan(values)
        unread = self._present & ~read
        if self._rules.type == kind:
            if unread.any() and not read.any():
                example = self._example(int(np.argmax(unread)))
                raise InputError(f"{self._name} holds no {kind}s, but cells such as {example}.", ("types",))
            return True
        good, bad = self._counts[read].sum(), self._counts[unread].sum()
        distinct, words = read.sum(), unread.sum()
        if good <= bad:
            return not bad
        if kind == "date":
            return bool(good >= 9 * bad or bad <= 2 or (words <= 3 and distinct > _FEW_NUMBERS))
        if distinct <= _FEW_NUMBERS:
            # Text loses nothing here, so only slips count as missing: never "3+" beside 0, 1 and 2.
            slips = bad <= 2 or (words == bad and good >= 9 * bad)
            return bool(not bad or (slips and distinct > 1 and not units_differ))
        if units_differ:
            return bool(good >= 99 * bad)
        # Measurements seldom repeat, and are of no use as text. Codes such as 250 and V57 do repeat.
        return bool(words <= 3 or good >= (9 if distinct > good / 2 else 99) * bad)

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

    def _unlike(self, values: Array) -> list[str]:
        read = ~np.isnan(values)
        one, other = (self._example(int(np.argmax(mask))) for mask in (read, self._present & ~read))
        return [
            f"{self._name} is read as text, because not every cell has the same unit or word: {one}, {other}."
        ]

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

    def _text(self, remarks: list[str], numbers: Array | None = None) -> Column:
        kept = ~self._marked
        if numbers is not None:
            kept &= ~np.isin(numbers, self._missing_numbers)
        values = np.full(len(self._cells), np.nan)
        cells, value_labels = self._cells[kept].tolist(), self._rules.declared.value_labels
        values[kept], labels, about_labels = read_labels(
            self._rules.name,
            labelled(cells, value_labels) if value_labels else cells,
            self._counts[kept],
            exact=self._rules.type == "text" or bool(value_labels),
        )
        return Column(self._rules.name, "text", values[self._of_row], labels, (*remarks, *about_labels))

    def _example(self, at: int) -> str:
        line = self._rules.lines[int(np.argmax(self._of_row == at))]
        return f"{quoted(self._cells[at].strip())} {self._rules.place} {line}"


def _distinct_cells(text: str, stored: Stored | None) -> tuple[Array, Array, Stored]:
    """Each row's position among the distinct cells; then their text, and what they store.

    They come in order of first appearance, and each need be judged only once.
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
