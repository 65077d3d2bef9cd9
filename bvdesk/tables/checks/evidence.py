"""What the checks look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bvdesk.errors import quoted
from bvdesk.learning_set import Array
from bvdesk.tables.checks.duplicates import copies_among
from bvdesk.tables.design import Design
from bvdesk.tables.table import Column

SAMPLE_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Evidence:
    """A table's usable rows. Checks address them by their positions in `rows`."""

    inputs: tuple[Column, ...]
    others: tuple[Column, ...]  # ignored or set aside: they can still show how rows belong together
    target: Column
    rows: Array  # positions in the columns
    has_classes: bool
    design: Design
    fingerprints: Array  # equal for equal rows
    is_python: bool = False  # whether cures are worded as arguments of `decompose`
    missing: Mapping[Column, Sequence[float]] = field(default_factory=dict)  # `values` gives these as NaN

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, column: Column, at: Array | slice) -> Array:
        values: Array = column.values[self.rows[at]]
        return (
            np.where(np.isin(values, self.missing[column]), np.nan, values)
            if column in self.missing
            else values
        )

    @cached_property
    def sample(self) -> Array:
        return sample_of(np.arange(len(self)), SAMPLE_ROWS)

    @cached_property
    def copies(self) -> int:
        """How many rows duplicate an earlier one. Groups and time keep copies apart, and so none count."""
        return copies_among(self.fingerprints) if self.design.structure.is_plain else 0

    def advice(self, key: str, column: Column) -> str:
        """How to give a column the role "group" or "time"."""
        if self.is_python:
            return f"pass that column as {'groups' if key == 'group' else key}"
        return f"set {key} to {quoted(column.name)}"


def sample_of(positions: Array, most: int) -> Array:
    """Shuffled, so that no tie is broken by the table's order, and the same every time."""
    return np.random.default_rng(0).choice(positions, min(most, len(positions)), replace=False)


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.2g}"
