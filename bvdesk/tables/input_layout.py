"""Which inputs a learner sees in place of a table's columns. It is the same in every learning set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.tables.roles import MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class InputLayout:
    """The prepared inputs: each column's own in turn, and then the marks of gaps."""

    names: tuple[str, ...]
    columns: Array  # that each comes from
    codes: Array  # the category that each indicates, or NaN
    encoded: Mapping[int, int]  # the columns that the target encodes, by the first of their inputs
    gap_marks: int

    @classmethod
    def of(
        cls,
        x: Array,
        names: Sequence[str],
        categories: Sequence[Sequence[str] | None],
        classes: Sequence[str],
    ) -> "InputLayout":
        inputs: list[tuple[str, int, float]] = []
        encoded = {}
        for at, (name, labels) in enumerate(zip(names, categories, strict=True)):
            if labels is None:
                inputs.append((name, at, np.nan))
            elif len(labels) <= MAX_CATEGORIES:
                inputs += [(f"{name} = {label}", at, code) for code, label in enumerate(labels)]
            else:
                encoded[len(inputs)] = at
                means = [f"share of {one}" for one in (classes if len(classes) > 2 else classes[1:])]
                inputs += [(f"{mean} by {name}", at, np.nan) for mean in means or ["mean target"]]
        gapped = [at for at in np.flatnonzero(np.isnan(x).any(axis=0)).tolist() if categories[at] is None]
        titles, columns, codes = zip(
            *inputs, *((f"{names[at]} is missing", at, np.nan) for at in gapped), strict=True
        )
        return cls(titles, np.array(columns, np.intp), np.array(codes, float), encoded, len(gapped))
