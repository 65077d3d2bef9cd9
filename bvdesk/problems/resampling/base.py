"""The base class of resamplers."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array
from bvdesk.problems.sampling import Sizes, Stream, generator

USUAL_SHARE = 0.4  # of the rows, in a learning set


@dataclass(frozen=True)
class Split:
    """One round: the rows of each learning set, and the cases that their models are tested on."""

    learning_rows: tuple[Array, ...]
    cases: Array | None = None  # ascending positions in `Resampler.case_rows`; None means all


class Resampler:
    """Cuts a table into learning sets and test cases. It deals in row positions alone.

    As it stands, it draws each round's sets without replacement, and tests on the rows left over.
    """

    name: ClassVar[str]  # in files
    summary: ClassVar[str]  # follows its name in the help
    warning: ClassVar[str] = ""  # goes with its results
    sets_per_round: ClassVar[int] = 1  # 2 if they share no row, so that their disagreement is the variance

    def __init__(self, rows: int, sizes: Sizes) -> None:
        self.rows, self.seed, self.test_size = rows, sizes.seed, sizes.test_size
        self.size = sizes.learning_size or max(1, int(USUAL_SHARE * rows))
        self.require_rows(self.sets_per_round, f"The {self.name} protocol")
        self.spare_rows = rows - self.sets_per_round * self.size

    @property
    def set_aside(self) -> int:
        """How many rows, at the start of `order`, every round tests on. With none, each has its own cases."""
        return min(self.test_size, self.spare_rows) if self.rows > 5 * self.test_size else 0

    @property
    def table_luck(self) -> float:
        """The share of the spread over rounds that more rounds cannot remove."""
        return self.sets_per_round * self.size / (self.rows - self.set_aside)

    @cached_property
    def order(self) -> Array:
        """All the rows, shuffled once."""
        return generator(self.seed, Stream.TEST_CASES).permutation(self.rows)

    @property
    def case_rows(self) -> Array:
        """The row of each test case."""
        return self.order[: self.set_aside or self.rows]

    def split(self, rng: np.random.Generator) -> Split:
        """One round, from that round's own generator."""
        shuffled = self.set_aside + rng.permutation(self.rows - self.set_aside)
        # From both ends, so that smaller sets lie within larger ones and curves over N are smooth.
        picks = (shuffled[: self.size], shuffled[::-1][: self.size])[: self.sets_per_round]
        cases = None if self.set_aside else np.sort(shuffled[self.size :][: self.spare_rows])
        return Split(tuple(self.order[pick] for pick in picks), cases)

    def companions(self, rng: np.random.Generator) -> list[Array]:
        """The rows of three independent learning sets, then of test cases."""
        *sets, rest = np.split(rng.permutation(self.rows), self.size * np.arange(1, 4))
        return [*sets, rest[: len(self.case_rows)]]

    def require_rows(self, sets: int, who: str) -> None:
        """Raises an `InputError` unless so many disjoint learning sets leave a row to test on."""
        most = (self.rows - 1) // sets
        if most < 1:
            raise InputError(
                f"{who} needs at least {sets + 1} rows; the table has {self.rows}.", ("problem",)
            )
        if self.size > most:
            raise InputError(
                f"must be at most {most}, not {self.size}. {who} cuts {sets} learning set{'s' * (sets > 1)} "
                f"from the table's {self.rows} rows, and tests on the rest.",
                ("learning_size",),
            )
