"""Rows of the X that was handed to `bvdesk.decompose`, in whatever container the user chose."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bvdesk.learning_set import Array


@dataclass(frozen=True, eq=False)
class UserData:
    """The user's inputs, untouched, and the arguments of `fit` that have a value for each row."""

    x: Any
    row_params: Mapping[str, Any]
    is_kernel: bool  # whether X has a column for each row, of which a model takes those of its learning rows
    test_x: Any = None  # its rows are numbered on from those of X
    row_count: int = 0  # of X


@dataclass(frozen=True, eq=False)
class UserRows:
    """Some of those rows. They are cut out anew for each call, since an estimator may work in place."""

    data: UserData
    rows: Array
    learning_rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, positions: Array) -> "UserRows":
        return replace(self, rows=self.rows[positions])

    def copy(self) -> Any:
        is_test = self.data.test_x is not None and self.rows[0] >= self.data.row_count
        cases = (
            _rows_of(self.data.test_x, self.rows - self.data.row_count)
            if is_test
            else _rows_of(self.data.x, self.rows)
        )
        return cases[:, self.learning_rows] if self.data.is_kernel else cases

    def fit_params(self) -> dict[str, Any]:
        return {name: _rows_of(values, self.rows) for name, values in self.data.row_params.items()}


def _rows_of(values: Any, rows: Array) -> Any:
    """These rows, by position, of an array, a sparse matrix, a list or any library's data frame."""
    if hasattr(values, "iloc"):
        return values.take(rows)
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return values.take(rows) if type(values).__module__.startswith("pyarrow") else values[rows]
