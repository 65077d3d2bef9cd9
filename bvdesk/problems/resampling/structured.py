"""The base class of resamplers for rows that are not independent."""

from functools import cached_property

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, RowStructure
from bvdesk.problems.resampling.base import LARGE_TABLE, Resampler, Split
from bvdesk.problems.sampling import Sizes, Stream, generator


class Structured(Resampler):
    """Cuts a protocol's learning sets so that groups or times are respected. A subclass says how."""

    def __init__(
        self, protocol: type[Resampler], structure: RowStructure, rows: int, sizes: Sizes, test_rows: int
    ) -> None:
        if protocol.repeats_rows:
            raise InputError(
                f'cannot be "{protocol.name}" with groups or time, as it draws single rows. Choose '
                '"disjoint".',
                ("problem", "protocol"),
            )
        self.name, self.remark, self.sets_per_round = (
            protocol.name,
            protocol.remark,
            protocol.sets_per_round,
        )
        self.groups, self.times = structure.groups, structure.times
        super().__init__(rows, sizes, test_rows)

    def cut(self, rng: np.random.Generator, sets: int) -> Split:
        """So many learning sets that share no row and no group, and their test cases."""
        raise NotImplementedError

    @property
    def testable_rows(self) -> Array:
        """The rows that a round may test on. The last is always a case, so every past has a future."""
        return np.arange(self.rows)

    @property
    def set_aside(self) -> int:
        return self.test_rows

    @property
    def case_rows(self) -> Array:
        return self._case_rows

    @cached_property
    def _case_rows(self) -> Array:
        if self.test_rows:
            return np.arange(self.own_rows, self.rows)
        # Setting whole groups or the latest rows aside once would test on too few of them.
        shuffled = generator(self.seed, Stream.TEST_CASES).permutation(self.testable_rows)
        return np.union1d(shuffled[: LARGE_TABLE * self.test_size - 1], self.testable_rows[-1:])

    def split(self, rng: np.random.Generator) -> Split:
        return self.cut(rng, self.sets_per_round)

    def companions(self, rng: np.random.Generator) -> list[Array]:
        split = self.cut(rng, 3)
        return [*split.learning_rows, self.case_rows if split.cases is None else self.case_rows[split.cases]]


def fill(ordered: Array, groups: Array | None, size: int, sets: int) -> tuple[Array, ...]:
    """Sets of `size` rows: from the front, from the back, and a third from the group after the first's."""
    filled = [ordered[:size], ordered[::-1][:size]]
    if sets > 2:
        rest = ordered[size:]
        filled.append((rest if groups is None else rest[groups[rest] != groups[ordered[size - 1]]])[:size])
    return tuple(filled[:sets])
