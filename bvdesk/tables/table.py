"""A file as it was understood: named, typed columns of numbers."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.limits import check_size
from bvdesk.tables.settings import ColumnType

EXACT = 2**53  # up to here a float holds every whole number
Role = Literal["", "target", "ignored", "group"]


@dataclass(frozen=True, eq=False)
class Column:
    """One named, typed column."""

    name: str
    type: ColumnType
    values: Array  # float64, NaN where missing. Text: positions in `labels`. Dates: days since 1970.
    labels: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # these matter only if the column is used
    role: Role = ""  # as the file itself declares it
    date_order: str = ""  # if reading it took a choice


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of a file, with the remarks from reading it."""

    columns: tuple[Column, ...]
    remarks: tuple[str, ...] = ()
    understood: dict[str, str | int] = field(default_factory=dict)  # the reading choices that apply, resolved
    sheets: tuple[str, ...] = ()
    file_digest: str | None = None  # of the bytes that it was read from
    # No learner reads these: each row's label, then any inputs kept for plots.
    row_labels: "Table | None" = None
    findings: tuple[Finding, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        """Equal for tables with equal columns."""
        digest = sha256(json.dumps([(one.name, one.type, one.labels) for one in self.columns]).encode())
        for column in self.columns:
            digest.update(np.where(np.isnan(column.values), np.nan, column.values).data)  # one NaN for all
        return digest.hexdigest()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """A description that JSON can hold, and the arrays that go with it."""
        description = {
            "columns": [
                {"name": c.name, "type": c.type, "labels": list(c.labels), "remarks": list(c.remarks)}
                | ({"role": c.role} if c.role else {})
                for c in self.columns
            ],
            "remarks": list(self.remarks),
            "findings": list(map(asdict, self.findings)),
            "understood": dict(self.understood),
            "sheets": list(self.sheets),
        }
        return description, {"values": np.stack([column.values for column in self.columns])}

    @classmethod
    def from_stored(cls, description: object, arrays: Mapping[str, Array]) -> "Table":
        try:
            stored = _StoredTable.model_validate(description)
        except ValidationError as error:
            place = ".".join(str(step) for step in error.errors()[0]["loc"])
            raise _damaged(f"its description is wrong at {quoted(place or 'the top')}") from None
        values = arrays.get("values")
        if not isinstance(values, np.ndarray) or values.dtype != np.float64 or values.ndim != 2:
            raise _damaged("its values are absent or are not numbers")
        if len(values) != len(stored.columns) or not values.size:
            raise _damaged("its values do not match its columns")
        check_size(values.shape[1], len(values))
        if len({column.name for column in stored.columns}) < len(stored.columns):
            raise _damaged("two columns have the same name")
        columns = tuple(map(_restored, stored.columns, values))
        return cls(
            columns,
            tuple(stored.remarks),
            stored.understood,
            tuple(stored.sheets),
            findings=tuple(stored.findings),
        )


class _Stored(BaseModel):
    """What a saved table and its columns share."""

    model_config = ConfigDict(extra="forbid", defer_build=True)
    remarks: list[str]


class _StoredColumn(_Stored):
    """A saved column, without its values."""

    name: str
    type: ColumnType
    labels: list[str]
    role: Role = ""


class _StoredTable(_Stored):
    """A saved table, without its values."""

    columns: list[_StoredColumn]
    understood: dict[str, str | int]
    sheets: list[str]
    findings: list[Finding]


def _restored(stored: _StoredColumn, values: Array) -> Column:
    present = values[~np.isnan(values)]
    if stored.type == "text":
        known = (present >= 0) & (present < len(stored.labels)) & (present == np.floor(present))
        sound = known.all() and len(set(stored.labels)) == len(stored.labels)
    else:
        sound = np.isfinite(present).all() and not stored.labels
    if not sound:
        raise _damaged(f"the values of {quoted(stored.name)} do not suit its type")
    return Column(stored.name, stored.type, values, tuple(stored.labels), tuple(stored.remarks), stored.role)


def _damaged(reason: str) -> InputError:
    return InputError(f"The saved table is damaged: {reason}.")


def labels_in(column: Column, rows: Array) -> Array:
    """The labels that a user knows these rows by, (rows,): text, whole numbers, floats or None."""
    values = column.values[rows]
    known, labels = ~np.isnan(values), np.full(len(values), None, object)
    present = values[known]
    if column.type == "text":
        labels[known] = [column.labels[code] for code in present.astype(int).tolist()]
    else:
        is_whole = (present == np.floor(present)).all() and (np.abs(present) <= EXACT).all()
        labels[known] = (present.astype(np.int64) if is_whole else present).tolist()
    return labels


def as_categories(column: Column) -> Column:
    """Of a column of numbers."""
    known = np.unique(column.values[~np.isnan(column.values)])
    places = np.searchsorted(known, column.values) + 0 * column.values
    return replace(column, type="text", values=places, labels=tuple(f"{one:.15g}" for one in known))
