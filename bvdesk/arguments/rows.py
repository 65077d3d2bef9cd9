"""The arguments of `bvdesk.decompose` that say how rows are split and counted, and the checks on its X."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas
from scipy.sparse import issparse

from bvdesk.arguments.targets import check_index
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array, numbered_inputs
from bvdesk.tables.checks.catalogue import findings_of
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.design import BALANCED, Design
from bvdesk.tables.limits import MAX_COLUMNS
from bvdesk.tables.roles import counts_rows
from bvdesk.tables.table import Column

ARGUMENTS = {
    "group": "groups",
    "time": "time",
    "weight": "sample_weight",
}  # by the key that a file has for each
CHECKED_CELLS = 5_000_000


@dataclass(frozen=True)
class RowArguments:
    """As the user gave them."""

    groups: Any = None
    time: Any = None
    sample_weight: Any = None
    test: Any = None

    @property
    def is_balanced(self) -> bool:
        return isinstance(self.sample_weight, str) and self.sample_weight.strip().casefold() == BALANCED

    def test_pair(self) -> tuple[Any, Any]:
        if not isinstance(self.test, tuple | list) or len(self.test) != 2:
            raise InputError("must be a pair: (X_test, y_test).", ("test",))
        return self.test[0], self.test[1]

    def columns(self, x: Any, rows: int, test_rows: int) -> Iterator[Column]:
        """Each named as its argument, with a value for each row and then for each test row."""
        further = 1 + np.arange(test_rows)  # a test case is a group of its own, and comes after all rows
        if self.groups is not None:
            codes = pandas.factorize(_one_a_row(self.groups, x, rows, "groups"))[0]
            yield Column("groups", "number", np.concatenate([codes, codes.max() + further]).astype(float))
        if self.time is not None:
            ranks = _time_ranks(_one_a_row(self.time, x, rows, "time"))
            yield Column("time", "number", np.concatenate([ranks, ranks.max() + further]).astype(float))
        if self.sample_weight is not None and not self.is_balanced:
            owner = self.test_pair()[0] if test_rows else x
            weights = _one_a_row(
                self.sample_weight, owner, test_rows or rows, "sample_weight", bool(test_rows)
            )
            if weights.dtype.kind not in "iufb" or not np.isfinite(weights.to_numpy(float)).all():
                raise InputError("must hold finite numbers.", ("sample_weight",))
            yield Column(
                "sample_weight",
                "number",
                np.concatenate([np.zeros(rows * bool(test_rows)), weights.to_numpy(float)]),
            )


def _one_a_row(given: Any, x: Any, rows: int, name: str, is_for_test: bool = False) -> pandas.Series:
    if isinstance(given, str):
        other = f' or be "{BALANCED}"' * (name == "sample_weight")
        raise InputError(
            f"must hold a value for each row{other}, not {quoted(given)}. Pass the column itself.", (name,)
        )
    keeps_type = isinstance(given, pandas.Series | pandas.Index | pandas.Categorical | np.ndarray)
    array = given if keeps_type else np.asarray(given, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        owner = "it weights the test cases, and there are" if is_for_test else "X has"
        raise InputError(f"has the shape {array.shape}, but {owner} {rows:,} rows.", (name,))
    check_index(x, given, (name,))
    values = pandas.Series(array[:, 0] if array.ndim == 2 else array).infer_objects()
    if missing := int(values.isna().sum()):
        raise InputError(f"has {missing:,} missing values. Drop those rows first.", (name,))
    return values


def _time_ranks(values: pandas.Series) -> Array:
    """Text would sort as text, which puts 10/01 before 9/30."""
    is_ordered = isinstance(values.dtype, pandas.CategoricalDtype) and values.cat.ordered
    if not is_ordered and pandas.api.types.infer_dtype(np.asarray(values)) in (
        "string",
        "bytes",
        "mixed",
        "mixed-integer",
    ):
        try:
            values = pandas.to_datetime(values.astype(str), format="ISO8601", utc=True)
        except ValueError:
            raise InputError(
                f"holds values such as {quoted(values.iloc[0])}, which cannot be put in order. Pass numbers "
                "or dates; pandas.to_datetime makes those.",
                ("time",),
            ) from None
    return np.asarray(pandas.factorize(values, sort=True)[0])


def findings_on(x: Any, test_x: Any, target: Column, design: Design) -> list[str]:
    """What the checks find in X, if it is a table. Of a large one they see the first rows."""
    frame = None if issparse(x) else as_frame(x)
    if frame is None:
        return []
    if test_x is not None and (test := as_frame(test_x)) is not None:
        is_numbered = isinstance(frame.index, pandas.RangeIndex)
        frame = pandas.concat([frame, test.set_axis(frame.columns, axis=1)], ignore_index=is_numbered)
    rows = np.arange(min(len(frame), CHECKED_CELLS // frame.shape[1]))
    test_rows = max(0, len(rows) - (len(target.values) - design.test_rows))
    if design.test_rows and not test_rows:  # they lie beyond the rows that are checked
        design = replace(design, names={"group": "", "time": ""})
    frame = frame.iloc[: len(rows)]
    try:
        fingerprints = pandas.util.hash_pandas_object(
            frame.assign(**{"\0": target.values[rows]}), index=False
        ).to_numpy()
        inputs = tuple(column_of(str(name), values) for name, values in frame.items())
    except TypeError:  # cells that are lists, say
        return []
    index = frame.index
    levels = (
        column_of(str(name or "the index"), pandas.Series(index.get_level_values(at)))
        for at, name in enumerate(index.names)
    )
    others = () if isinstance(index, pandas.RangeIndex) else tuple(levels)
    seen = Design(design.structure.take(rows), test_rows=test_rows, names=design.names)
    findings = findings_of(
        Evidence(inputs, others, target, rows, bool(target.labels), seen, is_python=True), fingerprints
    )
    counters = [
        column for column in inputs if len(inputs) > 1 and "time" not in design.names and counts_rows(column)
    ]
    return findings + [
        f"{quoted(one.name)} may only number the rows. If so, drop it from X." for one in counters[:3]
    ]


def as_frame(x: Any) -> pandas.DataFrame | None:
    if isinstance(x, pandas.DataFrame | pandas.Series):
        frame = pandas.DataFrame(x)
    else:
        try:
            frame = pandas.DataFrame(x if isinstance(x, list | tuple) else np.asarray(x)).infer_objects()
        except (TypeError, ValueError):  # not a table: images, say
            return None
        names = getattr(x, "column_names", None) or getattr(x, "columns", None)
        frame.columns = numbered_inputs(frame.shape[1]) if names is None else names
    return frame if 0 < frame.shape[1] <= MAX_COLUMNS else None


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
    return Column(name, "text", np.where(codes < 0, np.nan, codes))
