"""Makes the columns of new rows into inputs, as those of the table that was learnt from were made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bvdesk.errors import InputError, folded, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.settings import (
    EVERY_COLUMN,
    ColumnType,
    Marker,
    TableChoices,
    markers_by_column,
    position_of,
)
from bvdesk.tables.table import Column, Table, as_categories
from bvdesk.tables.target_encoding import UNSEEN
from bvdesk.tables.wording import counted, listed

MOST_REMARKS = 20


@dataclass
class Tally:
    """What was met in new rows, by column."""

    rows: int = 0
    unusual: int = 0
    gaps: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # of what was unseen
    remarks: dict[str, None] = field(default_factory=dict)  # from reading
    has_decimal_commas: bool = False  # and semicolons between the cells

    def sentences(self) -> list[str]:
        said = list(self.remarks)[:MOST_REMARKS]
        if gaps := [f"{count:,} in {quoted(name)}" for name, count in self.gaps.items() if count]:
            said.append(f"Missing values are filled in as in the table: {listed(gaps)}.")
        if unseen := [
            f"{count:,} in {quoted(name)}, such as {quoted(self.examples[name])}"
            for name, count in self.unseen.items()
        ]:
            said.append(f"Categories that the table lacks count as none of its own: {'; '.join(unseen[:8])}.")
        if self.unusual:
            said.append(
                f"Unlike the table, so that no stated error holds there: {counted(self.unusual, 'row')} of "
                f"{self.rows:,}."
            )
        return said


@dataclass(frozen=True)
class Schema:
    """A model's inputs, and how their cells are understood."""

    names: tuple[str, ...]
    types: tuple[ColumnType, ...]  # as they are read. Numbers may still be codes, with categories
    categories: tuple[tuple[str, ...] | None, ...]
    markers: Mapping[str, tuple[Marker, ...]]  # for a missing value, by input
    stand_ins: Mapping[str, Sequence[float]]  # that the checks found
    choices: TableChoices  # of the reading, as far as they carry over to another file

    @classmethod
    def of(cls, dataset: Dataset, table: Table | None, choices: TableChoices) -> "Schema":
        read = {one.name: one.type for one in table.columns} if table else {}
        names, understood = tuple(dataset.input_names), table.understood if table else {}
        keys = markers_by_column(choices.missing).keys() - {EVERY_COLUMN}
        own = {table.names[position_of(key, table.names, "missing")]: key for key in keys} if table else {}
        carried = {
            "date_order": choices.date_order or understood.get("date_order"),
            "header_row": 0 if understood.get("header_row") == 0 else None,
        }
        return cls(
            names,
            tuple(
                read.get(name, "number" if labels is None else "text")
                for name, labels in zip(names, dataset.categories, strict=True)
            ),
            dataset.categories,
            {name: choices.markers(own.get(name, EVERY_COLUMN)) for name in names},
            dataset.verdict.gaps,
            TableChoices.parse(
                carried | {key: getattr(choices, key) for key in ("decimal", "merged", "hidden")}
            ),
        )

    def read_with(self, keys: Mapping[str, object]) -> "Schema":
        return replace(self, choices=self.choices.changed(**keys))

    def positions_in(self, names: Sequence[str], owner: str) -> list[int]:
        """Of each input, whatever the order and the letter case of these columns."""
        alike: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            alike.setdefault(folded(name), []).append(at)
        found = [
            [at for at in own if names[at] == name] or own
            for name in self.names
            for own in [alike.get(folded(name), [])]
        ]
        if lacking := [quoted(name) for name, places in zip(self.names, found, strict=True) if not places]:
            has = listed([quoted(name) for name in names])
            raise InputError(
                f"{owner} lacks the column{'s' * (len(lacking) > 1)} {listed(lacking)}, which the model "
                f"needs. It has {has}."
            )
        if twice := [quoted(name) for name, places in zip(self.names, found, strict=True) if len(places) > 1]:
            raise InputError(
                f"{owner} has {listed(twice)} more than once. Rename the one that is not the input."
            )
        return [places[0] for places in found]

    def matrix(self, columns: Sequence[Column], tally: Tally) -> Array:
        """(rows, inputs), as `Dataset.x`, from a column for each input."""
        x = np.empty((len(columns[0].values), len(columns)))
        for at, (name, labels, column) in enumerate(zip(self.names, self.categories, columns, strict=True)):
            if column.type != "text" and name in self.stand_ins:
                column = replace(
                    column,
                    values=np.where(np.isin(column.values, self.stand_ins[name]), np.nan, column.values),
                )
            tally.gaps[name] += int(np.isnan(column.values).sum())
            x[:, at] = column.values if labels is None else _codes(name, column, labels, tally)
        tally.rows += len(x)
        return x

    def with_categories_of(self, columns: Sequence[Column]) -> "Schema":
        """For learning from other rows."""
        categories = []
        for labels, column in zip(self.categories, columns, strict=True):
            known = set(map(_loosely, labels or ()))
            categories.append(
                labels and (*labels, *(one for one in _as_text(column).labels if _loosely(one) not in known))
            )
        return replace(self, categories=tuple(categories))


def _loosely(label: str) -> str:
    """A spreadsheet drops the zeros in front of a code."""
    return label.lstrip("0") if label.isdecimal() else folded(label)


def _as_text(column: Column) -> Column:
    return column if column.type == "text" else as_categories(column)


def _codes(name: str, column: Column, labels: Sequence[str], tally: Tally) -> Array:
    column = _as_text(column)
    codes = {_loosely(label): code for code, label in reversed([*enumerate(labels)])}
    exact = {label: code for code, label in enumerate(labels)}
    own = np.array([*(exact.get(one, codes.get(_loosely(one), UNSEEN)) for one in column.labels), np.nan])
    places = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    if (unseen := np.flatnonzero(own[places] == UNSEEN)).size:
        tally.unseen[name] += len(unseen)
        tally.examples.setdefault(name, column.labels[places[unseen[0]]])
    return np.asarray(own[places])
