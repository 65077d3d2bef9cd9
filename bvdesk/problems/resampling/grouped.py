"""Learning sets of whole groups, tested on other groups."""

from functools import cached_property

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array
from bvdesk.problems.resampling.base import Split
from bvdesk.problems.resampling.structured import Structured, fill

LEAST_GROUPS = 5
FEW_GROUPS = 20


class Grouped(Structured):
    """Shuffles the groups, fills the sets with whole ones, and tests on those that are left."""

    groups: Array

    @cached_property
    def _sizes(self) -> Array:
        return group_sizes(self.groups[: self.own_rows])

    @property
    def remarks(self) -> list[str]:
        return [*super().remarks, *few_groups_remarks(self.case_units)]

    @property
    def case_units(self) -> Array:
        return np.unique(self.groups[self.case_rows], return_inverse=True)[1]

    def largest_size(self, sets: int) -> int:
        return largest_size(self._sizes, sets, spares_a_group=not self.test_rows)

    def method(self) -> str:
        tested = ", and tests on the other groups" * (not self.test_rows)
        return f"from whole groups, of which the table has {len(self._sizes):,}{tested}"

    def cut(self, rng: np.random.Generator, sets: int) -> Split:
        cases = None if self.test_rows else np.arange(len(self.case_rows))
        return cut_groups(np.arange(self.own_rows), self.groups, self.size, sets, self.case_rows, cases, rng)


def check_group_count(groups: Array) -> None:
    if (count := len(group_sizes(groups))) < LEAST_GROUPS:
        raise InputError(
            f"gives too few groups: {count}. It takes {LEAST_GROUPS} to learn from some and test on others.",
            ("problem", "group"),
        )


def few_groups_remarks(units: Array) -> list[str]:
    count = units.max() + 1
    few = f"The test cases come from only {count} group{'s' * int(count > 1)}, so the intervals are rough."
    return [few] if count < FEW_GROUPS else []


def group_sizes(groups: Array) -> Array:
    """Ascending."""
    sizes = np.bincount(groups)
    return np.sort(sizes[sizes > 0])


def largest_size(sizes: Array, sets: int, spares_a_group: bool) -> int:
    """That so many sets can have, in whatever order the groups come. Each of two bounds is enough."""
    by_count = sizes[: (len(sizes) - spares_a_group) // sets].sum()
    # A set takes its own rows, and wastes at most all but one of its last group's.
    waste = (sets - 1) * (sizes[-1] - 1) + spares_a_group * sizes[-1]
    return int(max(by_count, (sizes.sum() - waste) // sets))


def cut_groups(
    rows: Array,
    groups: Array,
    size: int,
    sets: int,
    case_rows: Array,
    cases: Array | None,
    rng: np.random.Generator,
) -> Split:
    """Fills sets from `rows`, and keeps the `cases` whose group is in none. With a test table, all stay."""

    def filled(rows: Array) -> tuple[Array, ...]:
        place, shuffled = rng.permutation(groups.max() + 1), rng.permutation(rows)
        return fill(shuffled[np.argsort(place[groups[shuffled]], kind="stable")], groups, size, sets)

    def unseen(cases: Array) -> Array:
        return cases[~np.isin(groups[case_rows[cases]], groups[np.concatenate(learning)])]

    learning = filled(rows)
    if cases is None:
        return Split(learning)
    if not len(unseen(cases)):  # the groups that are left have no test case, so one that has is spared
        learning = filled(rows[groups[rows] != groups[case_rows[rng.choice(cases)]]])
    return Split(learning, unseen(cases))
