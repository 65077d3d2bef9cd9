"""The base class of resamplers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, Companions
from bvdesk.problems.sampling import Sizes, Stream, generator

USUAL_SHARE = 0.4  # of the rows, in a learning set
LARGE_TABLE = (
    5  # times `test_size` rows: of a larger table, only some rows are test cases, which bounds memory
)


@dataclass(frozen=True)
class Split:
    """One round: the rows of each learning set, and the cases that their models are tested on."""

    learning_rows: tuple[Array, ...]
    cases: Array | None = None  # ascending positions in `Resampler.case_rows`; None means all
    companions: Mapping[Companions, tuple[Array, ...]] = field(default_factory=dict)


class Resampler:
    """Cuts a table into learning sets and test cases. It deals in row positions alone.

    As it stands, it draws each round's sets without replacement, and tests on the rows left over.
    """

    name: str  # in files
    summary: str  # follows its name in the help
    remark: str = ""  # goes with its results
    repeats_rows: bool = False  # whether a learning set may hold a row twice
    sets_per_round: int = 1  # 2 if they share no row, so that their disagreement is the variance
    folds: int = 0  # rounds in a repeat, if it is a cross-validation
    fold_share: float = 1.0  # of `size`, that such a round really learns from

    def __init__(self, rows: int, sizes: Sizes, test_rows: int = 0) -> None:
        """The last `test_rows` of the `rows` come from a test table: they are the cases of every round."""
        self.rows, self.test_rows, self.seed, self.test_size = rows, test_rows, sizes.seed, sizes.test_size
        self.own_rows = rows - test_rows
        usual = min(int(self.usual_share * self.own_rows), self.largest_size(self.sets_per_round))
        self.size = sizes.size_among(self.own_rows) or max(1, usual)
        self.require_rows(self.sets_per_round, f"The {self.name} protocol")
        self.spare_rows = rows - self.sets_per_round * self.size

    @property
    def usual_share(self) -> float:
        return USUAL_SHARE

    @property
    def remarks(self) -> list[str]:
        return [self.remark] * bool(self.remark)

    @property
    def case_units(self) -> Array | None:
        """(cases,): numbers from 0, equal for cases that an interval must resample together."""
        return None

    @property
    def set_aside(self) -> int:
        """How many rows, at the start of `order`, every round tests on. With none, each has its own cases."""
        is_large = self.rows > LARGE_TABLE * self.test_size
        return self.test_rows or (min(self.test_size, self.spare_rows) if is_large else 0)

    @property
    def table_luck(self) -> float:
        """The share of the spread over rounds that more rounds cannot remove."""
        return self.sets_per_round * self.size / (self.rows - self.set_aside)

    @cached_property
    def order(self) -> Array:
        """All the rows: a test table's, then the others shuffled once."""
        shuffled = generator(self.seed, Stream.TEST_CASES).permutation(self.own_rows)
        return np.concatenate([np.arange(self.own_rows, self.rows), shuffled])

    @property
    def case_rows(self) -> Array:
        """The row of each test case."""
        return self.order[: self.set_aside or self.rows]

    @property
    def known_rows(self) -> Array:
        """Those that any round may learn from."""
        return np.arange(self.own_rows)

    def split_at(self, index: int) -> Split:
        return self.split(generator(self.seed, Stream.INPUTS, index))

    def split(self, rng: np.random.Generator) -> Split:
        """One round, from that round's own generator."""
        shuffled = self.set_aside + rng.permutation(self.rows - self.set_aside)
        # From both ends, so that smaller sets lie within larger ones and curves over N are smooth.
        picks = (shuffled[: self.size], shuffled[::-1][: self.size])[: self.sets_per_round]
        cases = None if self.set_aside else np.sort(shuffled[self.size :][: self.spare_rows])
        return Split(tuple(self.order[pick] for pick in picks), cases)

    def companions(self, rng: np.random.Generator) -> list[Array]:
        """The rows of three independent learning sets, then of test cases."""
        *sets, rest = np.split(rng.permutation(self.own_rows), self.size * np.arange(1, 4))
        return [*sets, self.case_rows if self.test_rows else rest[: len(self.case_rows)]]

    def largest_size(self, sets: int) -> int:
        """Of so many disjoint learning sets, if something is to be left to test on."""
        return (self.own_rows - (not self.test_rows)) // sets

    def method(self) -> str:
        """Why the learning sets can be no larger, to follow "cuts 2 learning sets"."""
        return f"from the table's {self.own_rows} rows" + ", and tests on the rest" * (not self.test_rows)

    def require_rows(self, sets: int, who: str) -> None:
        """Raises an `InputError` unless so many disjoint learning sets leave a row to test on."""
        most = self.largest_size(sets)
        if most < 1:
            raise InputError(
                f"{who} needs at least {sets + 1} rows; the table has {self.own_rows}.", ("problem",)
            )
        if self.size > most:
            raise InputError(
                f"must be at most {most}, not {self.size}. {who} cuts {sets} learning set{'s' * (sets > 1)} "
                f"{self.method()}.",
                ("learning_size",),
            )
