"""A caller's X and y, checked once, and X as a table for the checks and the plots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas
from scipy.sparse import issparse

from bvdesk.api.arguments.targets import check_index, index_of, target_name, target_values
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array, numbered_inputs
from bvdesk.tables.limits import MAX_COLUMNS
from bvdesk.tables.table import Column
from bvdesk.tables.wording import listed


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of inputs with their targets. `x` is the caller's own object, which estimators get rows of."""

    x: Any
    shape: tuple[int, ...]
    names: tuple[str, ...] | None  # of the columns, if X has any
    y: Array
    target_name: str
    index: pandas.Index

    @classmethod
    def checked(cls, x: Any, y: Any) -> "Examples":
        shape, values = _shape(x), target_values(y)
        if len(values) != shape[0]:
            raise InputError(f"has {len(values):,} values, but X has {shape[0]:,} rows.", ("y",))
        check_index(x, y, ("y",))
        if issparse(x) and x.format not in ("csr", "csc"):
            x = x.tocsr()  # not every format can give its rows
        columns = getattr(x, "column_names", None) or getattr(x, "columns", None)
        names = None if columns is None else tuple(map(str, columns))
        return cls(x, shape, names, values, target_name(y), index_of(len(values), x, y))

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.names or numbered_inputs(int(np.prod(self.shape[1:])))

    @cached_property
    def frame(self) -> pandas.DataFrame | None:
        """X as a table. None if it is sparse, too wide, or no table at all, as images are."""
        if issparse(self.x):
            return None
        if isinstance(self.x, pandas.DataFrame | pandas.Series):
            frame = pandas.DataFrame(self.x)
        else:
            try:
                frame = pandas.DataFrame(self.x if isinstance(self.x, list | tuple) else np.asarray(self.x))
            except (TypeError, ValueError):
                return None
            frame = frame.infer_objects().set_axis(self.names or numbered_inputs(frame.shape[1]), axis=1)
        return frame if 0 < frame.shape[1] <= MAX_COLUMNS else None

    def checked_test(self, test: Any) -> "Examples | None":
        """The `test` argument, as further examples with these columns."""
        if test is None:
            return None
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise InputError("must be a pair: (X_test, y_test).", ("test",))
        try:
            other = Examples.checked(*test)
        except InputError as error:
            raise error.inside("test") from None
        are_named = self.names and other.names
        if other.shape[1:] != self.shape[1:] or (are_named and self.names != other.names):
            wanted, found = (listed(one.input_names) if are_named else one.shape[1:] for one in (self, other))
            reason = f"must have the columns of X, in their order: {wanted}, not {found}."
            raise InputError(reason, ("test", "X"))
        if isinstance(self.y[0], str) != isinstance(other.y[0], str):
            reason = f"holds {quoted(other.y[0])}, but y holds {quoted(self.y[0])}. Use one type."
            raise InputError(reason, ("test", "y"))
        if other.x is self.x:
            raise InputError("holds the very rows that are learnt from. Pass other rows.", ("test",))
        return other


def row_count(x: Any) -> int:
    return _shape(x)[0]


def _shape(x: Any) -> tuple[int, ...]:
    shape = getattr(x, "shape", None)
    if shape is None and isinstance(x, list | tuple) and x:
        is_nested = isinstance(x[0], list | tuple | np.ndarray)
        shape = (len(x), len(x[0])) if is_nested else (len(x),)
    if not shape or 0 in shape:
        raise InputError(
            "must be an array, a list or a data frame with one row for each case, and not empty.", ("X",)
        )
    if np.ma.isMaskedArray(x) and np.ma.is_masked(x):
        raise InputError("has masked values, which estimators would use. Pass X.filled(np.nan).", ("X",))
    return tuple(shape)


def distinct_names(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        wanted, copy = name.strip() or "column", 1
        name = wanted
        while name.casefold() in taken:
            copy += 1
            name = f"{wanted} ({copy})"
        taken[name.casefold()] = name
    return list(taken.values())


def column_of(name: str, values: pandas.Series) -> Column:
    if values.dtype.kind == "M" or pandas.api.types.infer_dtype(values) in ("date", "datetime"):
        days = (
            pandas.to_datetime(values, utc=True, errors="coerce") - pandas.Timestamp(0, tz="UTC")
        ) / pandas.Timedelta(days=1)
        return Column(name, "date", days.to_numpy(float, na_value=np.nan))
    if values.dtype.kind in "iufb":
        numbers = values.to_numpy(float, na_value=np.nan)
        return Column(name, "number", np.where(np.isinf(numbers), np.nan, numbers))
    codes, labels = pandas.factorize(values)
    if len(labels) and isinstance(labels[0], str) and labels[0][:4].isdecimal() and labels[0][4:5] == "-":
        dates = pandas.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
        if dates.notna().mean() > 0.9:
            return column_of(name, dates)
    return Column(name, "text", np.where(codes < 0, np.nan, codes), tuple(map(str, labels)))
