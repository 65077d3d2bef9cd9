"""Learning sets from the past, tested on what comes next."""

from functools import cached_property

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array
from bvdesk.problems.resampling.base import USUAL_SHARE, Split
from bvdesk.problems.resampling.grouped import cut_groups, few_groups_remarks, group_sizes, largest_size
from bvdesk.problems.resampling.structured import Structured, fill

BLOCKS = 5  # of test cases, which the intervals resample: each is as long as one round's test
CUTS_WITH_GROUPS = 20  # each takes a count of the groups before it


def blocks_of(times: Array, count: int = BLOCKS) -> Array:
    """Numbers from 0 for equally long stretches of the times."""
    return np.asarray(times.argsort(kind="stable").argsort() * min(count, len(times)) // len(times))


class Forward(Structured):
    """Cuts the rows in the second half of their time order, learns from before, and tests on the next tenth.

    With groups too, it tests on those of the next rows whose group it has not learnt from.
    """

    times: Array

    @property
    def usual_share(self) -> float:
        if self.test_rows:
            return USUAL_SHARE
        return 0.25 if self.groups is None else USUAL_SHARE / 2

    @property
    def remarks(self) -> list[str]:
        past = (
            "Models learn from the past, so the variance is between samples of one past, and drift counts "
            "as bias. One table holds few futures, so the intervals are rough."
        )
        groups = (
            [] if self.groups is None else np.unique(self.groups[self.case_rows], return_inverse=True)[1:]
        )
        return [*super().remarks, past, *(one for units in groups for one in few_groups_remarks(units))]

    @cached_property
    def _in_order(self) -> Array:
        return np.argsort(self.times[: self.own_rows], kind="stable")

    @cached_property
    def _cuts(self) -> Array:
        """How many rows lie before each place where the time changes and a round may cut."""
        if self.test_rows:
            return np.array([self.own_rows])
        changes = np.flatnonzero(np.diff(self.times[self._in_order])) + 1
        late = changes[changes >= self.rows // 2]
        if not len(late):
            raise InputError(
                "has the same value in the whole later half of the rows, so no future is left to test on.",
                ("problem", "time"),
            )
        cuts = late[: max(1, np.count_nonzero(late <= self.rows - self.rows // 10))]
        return cuts if self.groups is None else cuts[:: -(-len(cuts) // CUTS_WITH_GROUPS)]

    @cached_property
    def _group_sizes(self) -> list[Array]:
        return (
            []
            if self.groups is None
            else [group_sizes(self.groups[self._in_order[:cut]]) for cut in self._cuts]
        )

    def _largest_sizes(self, sets: int) -> Array:
        """At each cut."""
        if self.groups is None:
            return self._cuts // sets
        return np.array([largest_size(sizes, sets, not self.test_rows) for sizes in self._group_sizes])

    def largest_size(self, sets: int) -> int:
        return int(self._largest_sizes(sets).max())

    def method(self) -> str:
        whole = "whole groups among " * (self.groups is not None)
        return f"from {whole}the {self._cuts[-1]:,} rows that come before its latest test"

    @property
    def known_rows(self) -> Array:
        return self._in_order[: self._cuts[0]]

    @property
    def testable_rows(self) -> Array:
        return self._in_order[self._cuts[0] :]

    @property
    def case_units(self) -> Array:
        times = self.times[self.case_rows]
        if self.groups is not None and len(np.unique(times)) < BLOCKS:
            return np.unique(self.groups[self.case_rows], return_inverse=True)[1]
        return blocks_of(times)

    def cut(self, rng: np.random.Generator, sets: int) -> Split:
        cut = rng.choice(self._cuts[self._largest_sizes(sets) >= self.size])
        past, cases = self._in_order[:cut], None if self.test_rows else self._cases_after(cut)
        if self.groups is None:
            split = Split(fill(rng.permutation(past), None, self.size, sets), cases)
        else:
            split = cut_groups(past, self.groups, self.size, sets, self.case_rows, cases, rng)
        # In order, for estimators that cut their own folds by position.
        return Split(
            tuple(rows[self.times[rows].argsort(kind="stable")] for rows in split.learning_rows), split.cases
        )

    def _cases_after(self, cut: int) -> Array:
        start, end = self.times[self._in_order[[cut, min(cut + max(1, self.rows // 10), self.rows) - 1]]]
        times = self.times[self.case_rows]
        cases = np.flatnonzero((start <= times) & (times <= end))
        return cases if len(cases) else np.flatnonzero(times >= start)[:1]
