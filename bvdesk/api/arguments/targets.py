"""Checks the y that a Python function is given, and reads it as numbers or as classes."""

from typing import Any

import numpy as np
import pandas

from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.errors import FieldPath, InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.targets import MAX_CLASSES, looks_like_classes, scale_fault


def target_values(y: Any) -> Array:
    """One value for each case, none of them missing."""
    try:
        values = np.asarray(y)
    except ValueError:
        raise InputError("must have one value for each case.", ("y",)) from None
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"must be a single column of values; its shape is {values.shape}.", ("y",))
    given = np.asarray(y, dtype=object).ravel()
    masked = np.ma.count_masked(y) if np.ma.isMaskedArray(y) else 0
    if missing := int(masked or pandas.isna(given).sum()):
        raise InputError(f"has {missing:,} missing values. Drop those rows first.", ("y",))
    if values.dtype.kind == "U" and not all(isinstance(value, str) for value in given):
        raise InputError("mixes text and numbers. Make them all text, or all numbers.", ("y",))
    return values


def target_name(y: Any) -> str:
    name = y.columns[0] if isinstance(y, pandas.DataFrame) else getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"


def check_index(x: Any, y: Any, field: FieldPath, name: str = "X") -> None:
    """Rows are matched by position, which is suspect if the labels that both have come in another order."""
    frames = (pandas.DataFrame, pandas.Series)
    if isinstance(x, frames) and isinstance(y, frames) and in_other_order(x, y):
        raise InputError(
            f"has the index of {name} in another order, so matching rows by position may be wrong. "
            f"Pass {field[-1]}.loc[{name}.index] to match by label, or its .to_numpy() to match by position.",
            field,
        )


def in_other_order(first: Any, second: Any) -> bool:
    """Whether the labels that two pandas objects share come in different orders."""
    one, other = first.index.to_flat_index(), second.index.to_flat_index()
    return not one.equals(other) and one[one.isin(other)].tolist() != other[other.isin(one)].tolist()


def has_classes(values: Array, loss: object, declared: str | None = None) -> tuple[bool, bool]:
    """By what an estimator has `declared`, else by the loss, else as for a table; and if that is a guess."""
    if declared in ("classifier", "regressor"):
        return declared == "classifier", False
    if named := LOSSES.get(str(loss).strip().casefold()):
        return named.for_classes, False
    if values.dtype.kind not in "iuf" and not holds_numbers(values):
        return True, False
    return looks_like_classes(values.astype(float)), True


def as_classes(values: Array) -> tuple[Array, Array]:
    try:
        labels, codes = np.unique(
            np.array(values.tolist()) if holds_numbers(values) else values, return_inverse=True
        )
    except TypeError:
        raise InputError(
            "mixes labels of different types. Make them all text, or all numbers.", ("y",)
        ) from None
    if labels.dtype.kind == "f" and (labels != np.floor(labels)).any():
        raise InputError(
            "holds fractions, but a classifier needs class labels. For a quantity, use a regressor.", ("y",)
        )
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise InputError(
            f"must have 2 to {MAX_CLASSES} classes for a classifier, not {len(labels):,}.", ("y",)
        )
    return labels, codes


def holds_numbers(values: Array) -> bool:
    return values.dtype == object and all(
        isinstance(value, int | float | np.number | np.bool_) for value in values
    )


def as_numbers(values: Array) -> Array:
    if values.dtype.kind not in "iufb" and not holds_numbers(values):
        raise InputError(f"holds {quoted(values[0])}, but regression needs numbers.", ("y",))
    numbers = values.astype(float)
    if not np.isfinite(numbers).all():
        raise InputError("has infinite values. Drop those rows first.", ("y",))
    if reason := scale_fault(numbers):
        raise InputError(reason, ("y",))
    return numbers


def index_of(rows: int, *holders: Any) -> pandas.Index:
    """That of the first pandas object among the holders, or else the positions."""
    frames = (one for one in holders if isinstance(one, pandas.DataFrame | pandas.Series))
    return next((one.index for one in frames), pandas.RangeIndex(rows))
