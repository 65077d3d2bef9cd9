"""Repeated ten-fold cross-validation, which measures a learner at a table's full size."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import NEARLY, PROBED_ROUNDS, Array, Companions, RowStructure
from bvdesk.problems.resampling.base import Resampler, Split
from bvdesk.problems.resampling.forward import BLOCKS, blocks_of
from bvdesk.problems.resampling.grouped import check_group_count, few_groups_remarks
from bvdesk.problems.sampling import Sizes, Stream, generator

FOLDS = 10
LEAST_ROWS = 3
STRETCHES = 12  # of the past, that companions are put together from
COSTLY_ROWS, COSTLY_ROUNDS = 5000, 4  # of larger sets, only so many rounds have the large companions
_INDEPENDENT = RowStructure()


class CrossValidation(Resampler):
    """Each round is one fold: it learns from all the other rows, and every row is tested once in a repeat.

    Whole groups stay in one fold. With time, each tenth of the later half is tested after learning from what
    came before it. With a test table there is one fold, which learns from all of the table's own rows.

    The folds overlap too much to show the variance, so the first rounds also have `Companions`.
    """

    name = "full"
    summary = "the model that learns from all the rows, by ten-fold cross-validation"

    def __init__(
        self, rows: int, sizes: Sizes, test_rows: int = 0, structure: RowStructure = _INDEPENDENT
    ) -> None:
        self.rows, self.test_rows, self.seed, self.own_rows = rows, test_rows, sizes.seed, rows - test_rows
        self.groups, self.times, self._has_companions = (
            structure.groups,
            structure.times,
            sizes.has_companions,
        )
        self._is_resampled = sizes.is_resampled
        if sizes.learning_size or sizes.share:
            raise InputError(
                'cannot be set under the protocol "full", which learns from all the rows. Leave it out, or '
                'set protocol to "disjoint".',
                ("learning_size",),
            )
        if self.own_rows < LEAST_ROWS:
            reason = f"The full protocol needs at least {LEAST_ROWS} rows; the table has {self.own_rows}."
            raise InputError(reason, ("problem",))
        if self.groups is not None:
            check_group_count(self.groups[: self.own_rows])
        self.folds = self._fold_count()
        self._most_rows = sizes.most_rows or self.own_rows
        pools = [len(self._fold(0, fold)[0]) for fold in range(self.folds if self._is_forward else 1)]
        pool = np.mean(pools) if self._is_forward or test_rows else self.own_rows * (1 - 1 / self.folds)
        self.size = self._most_rows if self._most_rows < pool else self.own_rows
        self.fold_share = min(1.0, float(pool) / self.size)

    @property
    def _is_forward(self) -> bool:
        return self.times is not None and not self.test_rows

    def _fold_count(self) -> int:
        if self.test_rows:
            return 1
        if self._is_forward:
            return len(self._starts)
        return min(FOLDS, self.rows if self.groups is None else len(np.unique(self.groups)))

    @cached_property
    def _starts(self) -> Array:
        """The first time of each stretch that is tested."""
        assert self.times is not None
        ordered = np.sort(self.times)
        starts = np.unique(ordered[self.rows * np.arange(BLOCKS, 2 * BLOCKS) // (2 * BLOCKS)])
        if ordered[0] == ordered[-1]:
            raise InputError(
                "has one value in every row, so no future is left to test on.", ("problem", "time")
            )
        later = starts[starts > ordered[0]]
        return np.asarray(later if len(later) else ordered[ordered > ordered[0]][:1])

    @property
    def remarks(self) -> list[str]:
        past = (
            "Models learn from the past, so the variance is between stretches of one past, and drift counts "
            "as bias. One table holds few futures, so the intervals are rough."
        )
        few = [] if self.groups is None else few_groups_remarks(_numbered(self.groups[self.case_rows]))
        return [past] * (self.times is not None) + few

    @property
    def set_aside(self) -> int:
        return 0

    @property
    def table_luck(self) -> float:
        return 0.0

    @cached_property
    def order(self) -> Array:
        """The rows that are tested, shuffled, so that the first of any fold's are a fair sample of them."""
        rows = np.arange(self.own_rows, self.rows) if self.test_rows else np.arange(self.rows)
        if self.times is not None and self._is_forward:
            rows = rows[self.times >= self._starts[0]]
        return generator(self.seed, Stream.TEST_CASES).permutation(rows)

    @property
    def case_rows(self) -> Array:
        return self.order

    @property
    def case_units(self) -> Array | None:
        times = None if self.times is None else self.times[self.case_rows]
        if times is not None and (self.groups is None or len(np.unique(times)) >= BLOCKS):
            return blocks_of(times)
        return None if self.groups is None else _numbered(self.groups[self.case_rows])

    @property
    def known_rows(self) -> Array:
        if self.times is not None and self._is_forward:
            return np.flatnonzero(self.times < self._starts[0])
        return np.arange(self.own_rows)

    def largest_size(self, sets: int) -> int:
        return self.own_rows

    def require_rows(self, sets: int, who: str) -> None:
        raise InputError(
            f'{who} takes {sets} separate learning sets, and the protocol "full" learns from all the rows. '
            'Set protocol to "disjoint", and learning_size to under a third of the rows.',
            ("variance_sources",),
        )

    def split_at(self, index: int) -> Split:
        rng = generator(self.seed, Stream.INPUTS, index)
        pool, cases = self._fold(*divmod(index, self.folds))
        pool = rng.permutation(pool)[: self._most_rows]
        if self._is_resampled:
            pool = _resampled(pool, self._units_of(pool), rng)
        companions = (
            self._companions(index, pool, rng) if self._has_companions and index < PROBED_ROUNDS else {}
        )
        return Split(
            (self._in_time_order(pool),),
            cases,
            {kind: tuple(map(self._in_time_order, sets)) for kind, sets in companions.items()},
        )

    def final_rows(self, number: int) -> Array:
        """For 0, those of the model that is put to use. For any other number, a bootstrap sample of them."""
        pool = generator(self.seed, Stream.MODELS_IN_USE).permutation(self.own_rows)[: self.size]
        if number:
            pool = _resampled(pool, self._units_of(pool), generator(self.seed, Stream.MODELS_IN_USE, number))
        return self._in_time_order(pool)

    def _fold(self, repeat: int, fold: int) -> tuple[Array, Array]:
        """The rows that it may learn from, and its positions among the cases."""
        rows = np.arange(self.rows)
        units = rows if self.groups is None else self.groups
        rng = generator(self.seed, Stream.FOLDS, repeat)
        if self.test_rows:
            may_learn = rows < self.own_rows
            is_tested = ~may_learn
        elif self.times is None:
            is_tested = (rng.permutation(units.max() + 1) % self.folds == fold)[units]
            may_learn = ~is_tested
        else:
            start, end = [*self._starts, np.inf][fold : fold + 2]
            may_learn, is_tested = self.times < start, (start <= self.times) & (self.times < end)
            if self.groups is not None:
                may_learn, is_tested = self._without_shared_groups(may_learn, is_tested, repeat, fold)
        return np.flatnonzero(may_learn), np.flatnonzero(is_tested[self.case_rows])

    def _without_shared_groups(
        self, may_learn: Array, is_tested: Array, repeat: int, fold: int
    ) -> tuple[Array, Array]:
        """A quarter of the groups that are on both sides, another in each repeat, is kept for testing."""
        assert self.groups is not None
        past = np.unique(self.groups[may_learn])
        shared = generator(self.seed, Stream.FOLDS, 0, fold).permutation(
            np.intersect1d(past, self.groups[is_tested])
        )
        spared = shared[repeat % min(4, len(shared)) :: 4] if len(shared) and len(past) > 1 else shared[:0]
        may_learn = may_learn & ~np.isin(self.groups, spared)
        return may_learn, is_tested & ~np.isin(self.groups, self.groups[may_learn])

    def _companions(
        self, index: int, pool: Array, rng: np.random.Generator
    ) -> Mapping[Companions, tuple[Array, ...]]:
        units = self._units_of(pool)
        order = np.argsort(rng.permutation(units.max() + 1)[units], kind="stable")
        pool, units = pool[order], units[order]  # any start of it is now a smaller sample of whole units
        borders = np.append(np.flatnonzero(np.diff(units)) + 1, 0)
        first, second = np.split(pool, [borders[np.abs(borders - len(pool) / 2 - 0.25).argmin()]])
        if not len(first):
            return {}
        sets = {Companions.QUARTERS: tuple(half[: -(-len(half) // 2)] for half in (first, second))}
        if len(pool) > COSTLY_ROWS and index >= COSTLY_ROUNDS:
            return sets
        if index % 2:
            return sets | {Companions.RESAMPLES: (_resampled(pool, units, rng), _resampled(pool, units, rng))}
        nearly = tuple(rows[: max(1, int(NEARLY * len(rows)))] for rows in (pool, first))
        return sets | {Companions.HALVES: (first, second), Companions.NEARLY: nearly}

    def _units_of(self, pool: Array) -> Array:
        """Numbers from 0 for what is independent. Rows that are close in time share their luck."""
        if self.groups is not None:
            return _numbered(self.groups[pool])
        return np.arange(len(pool)) if self.times is None else blocks_of(self.times[pool], STRETCHES)

    def _in_time_order(self, rows: Array) -> Array:
        """For estimators that cut their own folds by position."""
        return rows if self.times is None else rows[self.times[rows].argsort(kind="stable")]


def _resampled(pool: Array, units: Array, rng: np.random.Generator) -> Array:
    """A bootstrap sample of whole units."""
    count = units.max() + 1
    return rng.permutation(
        np.repeat(pool, np.bincount(rng.integers(count, size=count), minlength=count)[units])
    )


def _numbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]
