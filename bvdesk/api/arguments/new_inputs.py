"""A caller's new rows, as the columns that a model's schema asks for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas

from bvdesk.api.arguments.frame_table import input_column, with_gaps
from bvdesk.api.arguments.inputs import Examples, row_count
from bvdesk.errors import InputError, quoted
from bvdesk.tables.new_rows import Schema
from bvdesk.tables.table import Column


@dataclass(frozen=True)
class NewInputs:
    """Finds columns by name or, in an X that has no names, by their position among `positional`."""

    schema: Schema
    positional: tuple[str, ...]

    def columns(self, x: Any) -> list[Column]:
        given = Examples.checked(x, np.zeros(row_count(x)))
        if (frame := given.frame) is None:
            raise InputError("must be a dense table, with a row for each case.", ("X",))
        names = given.names
        if names is None or (
            names == tuple(map(str, range(len(names)))) and not set(self.schema.names) <= set(names)
        ):
            names = self.positional
            if frame.shape[1] != len(names):
                raise InputError(
                    f"has {frame.shape[1]} columns and no names, but the table had {len(names)}.", ("X",)
                )
        places, schema = self.schema.positions_in(names, "X"), self.schema
        return [
            with_gaps(_as_type(name, frame.iloc[:, at], kind), schema.markers[name])
            for name, at, kind in zip(schema.names, places, schema.types, strict=True)
        ]


def _as_type(name: str, values: pandas.Series, kind: str) -> Column:
    if kind == "text" and values.dtype.kind not in "iuf":  # or "007" would become 7
        values = (
            values.astype(str)
            .where(values.notna() & (values.astype(str).str.strip() != ""))
            .astype("category")
        )
    column = input_column(name, values)
    if kind != "text" and column.labels:
        wanted = "dates, or text such as 2024-12-31" if kind == "date" else "numbers"
        texts = [one for one in column.labels if np.isnan(pandas.to_numeric(one, errors="coerce"))]
        if kind == "number" and not texts:
            return input_column(name, values.astype(object))
        raise InputError(
            f"must hold {wanted} in {quoted(name)}, as the table does, not "
            f"{quoted((texts or column.labels)[0])}.",
            ("X",),
        )
    return column if column.labels or column.type != "text" else Column(name, "number", column.values)
