"""What the checks look at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.errors import quoted
from bvdesk.learning_set import Array
from bvdesk.tables.design import Design
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table
from bvdesk.tables.wording import listed

SAMPLE_ROWS, SAMPLE_CELLS = 4000, 2_000_000
STRONGEST = 40  # inputs, which the costly checks keep to


@dataclass(frozen=True, eq=False)
class Evidence:
    """A table's usable rows. Checks address them by their positions in `rows`."""

    table: Table
    choices: TableChoices
    inputs: tuple[Column, ...]
    others: tuple[Column, ...]  # ignored or set aside: they can still show how rows belong together
    kept: frozenset[Column]  # inputs that the user has asked for
    target: Column
    rows: Array  # positions in the columns
    has_classes: bool
    design: Design
    may_change: bool  # the inputs and the target. Otherwise a check only names what it finds
    is_python: bool  # whether cures are worded as arguments of `decompose`

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, column: Column, at: Array | slice) -> Array:
        return np.asarray(column.values[self.rows[at]])

    def matrix(self, columns: Sequence[Column], at: Array) -> Array:
        """(columns, rows)."""
        rows = self.rows[at]
        return np.array([column.values[rows] for column in columns]).reshape(len(columns), len(rows))

    @cached_property
    def sample(self) -> Array:
        return sample_of(np.arange(len(self)), max(100, min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.inputs))))

    @cached_property
    def y(self) -> Array:
        """Of the sample."""
        return self.values(self.target, self.sample)

    @cached_property
    def strongest(self) -> tuple[Column, ...]:
        """Of many inputs, those in whose order the target changes least from row to row. They keep their
        order.
        """
        if len(self.inputs) <= STRONGEST:
            return self.inputs
        x, y = self.matrix(self.inputs, self.sample[:500]), self.y[:500]
        steps = np.diff(ranks(y)[np.argsort(x, axis=1, kind="stable")], axis=1)
        roughness = (steps != 0 if self.has_classes else np.abs(steps)).sum(axis=1)
        return tuple(self.inputs[at] for at in np.sort(np.argsort(roughness, kind="stable")[:STRONGEST]))

    def to_drop(self, count: int) -> str:
        """How the user takes so many inputs out."""
        them = "it" if count == 1 else "them"
        return f"drop {them} from X" if self.is_python else f"add {them} to ignore"


def sample_of(positions: Array, most: int) -> Array:
    """Shuffled, so that no tie is broken by the table's order, and the same every time."""
    return np.random.default_rng(0).choice(positions, min(most, len(positions)), replace=False)


def ranks(values: Array) -> Array:
    """From 0 to 1. Equal values share their mean rank, and gaps rank last."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which] / len(values))


def is_whole(values: Array) -> bool:
    return not (values != np.floor(values))[~np.isnan(values)].any()


def named(columns: Sequence[Column], most: int = 4) -> str:
    return listed([quoted(column.name) for column in columns], most)


def names(columns: Sequence[Column]) -> tuple[str, ...]:
    return tuple(column.name for column in columns)
