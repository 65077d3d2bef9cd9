"""The arguments of `bvdesk.decompose` that say how its rows are split and counted."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas

from bvdesk.api.arguments.inputs import Examples
from bvdesk.api.arguments.targets import check_index
from bvdesk.errors import FieldPath, InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.design import BALANCED
from bvdesk.tables.settings import Aims
from bvdesk.tables.table import Column

ARGUMENTS = {"group": "groups", "time": "time", "weight": "sample_weight"}  # by a file's key for each


def aims_of(scale: object, positive: object, miss_cost: object) -> dict[str, object]:
    """numpy's scalars become Python's."""
    given = {"scale": scale, "positive": positive, "miss_cost": miss_cost}
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in given.items()}


@dataclass(frozen=True)
class DesignArguments:
    """The protocol and the checked test cases, and the groups, time and weights as the user gave them."""

    protocol: str | None
    groups: Any
    time: Any
    sample_weight: Any
    test: Examples | None
    split: str = "auto"
    aims: Mapping[str, object] = field(default_factory=dict)  # by a table's keys

    @property
    def is_balanced(self) -> bool:
        return isinstance(self.sample_weight, str) and self.sample_weight.strip().casefold() == BALANCED

    def keys(self, columns: Sequence[Column]) -> dict[str, str | None]:
        """As a problem has them, given its `columns`."""
        keys: dict[str, str | None] = {
            key: name for key, name in ARGUMENTS.items() if name in (one.name for one in columns)
        }
        return (
            keys
            | {"protocol": self.protocol, "split": self.split}
            | ({"weight": BALANCED} if self.is_balanced else {})
        )

    def columns(self, own: Examples) -> list[Column]:
        """Each named as its argument, with a value for each row and then for each test row."""
        values: dict[str, Array] = {}
        further = 1 + np.arange(len(self.test or ()))  # a test case is a group of its own, and comes last
        if self.groups is not None:
            codes = pandas.factorize(_one_a_row(self.groups, own, "groups"))[0]
            values["groups"] = np.concatenate([codes, codes.max() + further])
        if self.time is not None:
            ranks = _time_ranks(_one_a_row(self.time, own, "time"))
            values["time"] = np.concatenate([ranks, ranks.max() + further])
        if self.sample_weight is not None and not self.is_balanced:
            weights = _one_a_row(self.sample_weight, self.test or own, "sample_weight", bool(self.test))
            if weights.dtype.kind not in "iufb" or not np.isfinite(weights.to_numpy(float)).all():
                raise InputError("must hold finite numbers.", ("sample_weight",))
            if weights.min() < 0:
                raise InputError(
                    f"holds {weights.min():g}, but a weight cannot be negative.", ("sample_weight",)
                )
            if np.count_nonzero(weights) < 2:
                raise InputError("must be above 0 for at least two test cases.", ("sample_weight",))
            values["sample_weight"] = np.pad(weights.to_numpy(float), (len(own) if self.test else 0, 0))
        return [Column(name, "number", numbers.astype(float)) for name, numbers in values.items()]


@contextmanager
def errors_naming_arguments(estimators: Sequence[FieldPath] = ()) -> Iterator[None]:
    """The engine names the keys of an experiment file, which the caller has never seen."""
    try:
        yield
    except InputError as error:
        first, *inner = error.field or ("",)
        if first == "learners" and estimators:
            raise InputError(error.reason, estimators[int(inner[0]) if inner else 0]) from error.__cause__
        names = ARGUMENTS | {
            "path": "X",
            "target": "y",
            **{
                key: key
                for key in ("protocol", "split", "keep", "ignore", "missing", "types", *Aims.model_fields)
            },
        }
        if first in ("", "fit_params", "estimator") or error.field[-1] not in names:
            raise
        raise InputError(error.reason, (names[str(error.field[-1])],)) from None


def _one_a_row(given: Any, owner: Examples, name: str, is_for_test: bool = False) -> pandas.Series:
    rows = len(owner)
    if isinstance(given, str):
        other = f' or be "{BALANCED}"' * (name == "sample_weight")
        raise InputError(
            f"must hold a value for each row{other}, not {quoted(given)}. Pass the column itself.", (name,)
        )
    keeps_type = isinstance(given, pandas.Series | pandas.Index | pandas.Categorical | np.ndarray)
    array = given if keeps_type else np.asarray(given, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        where = "it weights the test cases, and there are" if is_for_test else "X has"
        raise InputError(f"has the shape {array.shape}, but {where} {rows:,} rows.", (name,))
    check_index(owner.x, given, (name,))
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
