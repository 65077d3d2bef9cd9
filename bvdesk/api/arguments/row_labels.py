"""Keeps a frame's index, and its columns for plots, in a form that saved work can hold."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas

from bvdesk.api.arguments.inputs import column_of
from bvdesk.learning_set import Array
from bvdesk.tables.limits import MAX_COLUMNS
from bvdesk.tables.table import EXACT, Column, Table

PLOTTED_CELLS = 5_000_000  # of X, so that saved work stays small
MOST_CATEGORIES = 1000  # beyond these a column is free text, whose wording no axis could show


def row_label_table(
    index: pandas.Index, classes: Any, frames: Sequence[pandas.DataFrame | None] = ()
) -> Table:
    """The labels, then the first columns of X and of any test X below it. See `Table.row_labels`."""
    labels, kind = _label_column(index)
    understood: dict[str, str | int] = {"labels": kind}
    if len(classes):
        understood["classes"] = pandas.api.types.infer_dtype(list(classes))
    return Table((labels, *_plotted(frames, len(index), labels.name)), understood=understood)


def _label_column(index: pandas.Index) -> tuple[Column, str]:
    """With what its text stands for: "plain", "json", or a pandas type of dates or periods."""
    name = ", ".join(str(one) for one in index.names if one is not None) or "label"
    if isinstance(index, pandas.CategoricalIndex):
        index = pandas.Index(index.tolist())
    if index.dtype.kind in "iuf":
        numbers = index.to_numpy(float, na_value=np.nan)
        if not (np.abs(numbers) >= EXACT).any():
            return Column(name, "number", numbers), "plain"
    if isinstance(index, pandas.DatetimeIndex | pandas.PeriodIndex):
        texts, kind = index.astype(str).where(~index.isna()), str(index.dtype)
    elif index.inferred_type == "string":
        texts, kind = index, "plain"
    else:
        written = [json.dumps(label, default=_plain, ensure_ascii=False) for label in index.tolist()]
        texts, kind = pandas.Index(written), "json"
    codes, labels = pandas.factorize(texts)
    return Column(name, "text", np.where(codes < 0, np.nan, codes), tuple(map(str, labels))), kind


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.number | np.bool_) else str(value)


def _plotted(frames: Sequence[pandas.DataFrame | None], rows: int, taken: str) -> list[Column]:
    count = min(PLOTTED_CELLS // rows, MAX_COLUMNS - 1)
    tables = [one.iloc[:, :count] for one in frames if one is not None]
    if not count or not tables or len(tables) < len(frames):
        return []
    columns = []
    for at in range(tables[0].shape[1]):
        values = pandas.concat([table.iloc[:, at] for table in tables], ignore_index=True)
        try:
            # The problem has the names. These need only differ.
            column = column_of(f"{taken} {at}", values)
        except TypeError:  # cells that are lists, say
            break
        columns.append(_with_categories(column, values) if column.type == "text" else column)
    return columns


def _with_categories(column: Column, values: pandas.Series) -> Column:
    codes: Array = column.values
    labels = tuple(map(str, pandas.factorize(values)[1][: MOST_CATEGORIES + 1]))
    if len(labels) > MOST_CATEGORIES or len(set(labels)) < len(labels):
        return Column(column.name, "number", codes)
    return replace(column, labels=labels)
