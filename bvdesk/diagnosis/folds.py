"""The rows that a diagnosis learns from and tests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, LearningSet, RowStructure
from bvdesk.problems.base import Draw, Source
from bvdesk.problems.generated.base import GeneratedSource
from bvdesk.problems.resampling.forward import BLOCKS, blocks_of
from bvdesk.problems.sampling import Stream, generator
from bvdesk.problems.table_source import RowSource

FOLDS = 10
TESTS = 1500  # a smaller table is cross-validated again and again, until about so many rows were tested
MOST_REPEATS = 3
MOST_CASES = 10_000
LARGE_ROWS, FOLDS_OF_LARGE = 10_000, 3
LEAST_ROWS = 16  # an eighth of them is the smallest learning set


class Drawer(Protocol):
    """Makes a learning set and its test inputs from positions of rows."""

    def draw(self, rows: Array, test_rows: Array) -> Draw: ...


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows to learn from, in two halves that share no group, and the cases that they may be tested on."""

    halves: tuple[Array, Array]  # each shuffled by groups, so that its start is a smaller sample
    cases: Array  # positions in `Material.case_rows`
    repeat: int  # the folds of one repeat test no case twice


@dataclass(frozen=True, eq=False)
class Material:
    """What a diagnosis works on."""

    drawer: Drawer
    rows: int  # the full size
    folds: list[Fold]
    case_rows: Array
    y: Array  # of the cases
    weights: Array  # (cases,)
    units: Array  # (cases,): numbers from 0, equal for cases that depend on each other
    structure: RowStructure
    shares_cases: bool = False  # whether every fold tests on all the cases


def material_of(source: Source, seed: int) -> Material:
    rng = generator(seed, Stream.DIAGNOSIS)
    rows = source.row_count or source.shape.learning_size
    if not source.has_inputs:
        raise InputError("A diagnosis needs a problem with inputs.")
    if rows < LEAST_ROWS:
        raise InputError(f"A diagnosis needs at least {LEAST_ROWS} rows to learn from, and there are {rows}.")
    if isinstance(source, GeneratedSource):
        return _generated(source, rng)
    assert isinstance(source, RowSource)
    design, count = source.design, FOLDS_OF_LARGE if rows > LARGE_ROWS else FOLDS
    structure = design.structure
    groups = np.arange(len(source.dataset)) if structure.groups is None else structure.groups
    if design.test_rows:
        splits = [
            (np.arange(rows), rows + np.arange(design.test_rows), repeat) for repeat in range(count // 2 + 1)
        ]
    elif structure.times is not None:
        splits = list(_forward(structure.times[:rows], structure.groups, rng))
    else:
        splits = list(_cross_validation(groups[:rows], count, rng))
    tested = np.unique(np.concatenate([test for _, test, _ in splits]))
    case_rows = np.sort(rng.permutation(tested)[:MOST_CASES])
    folds = [
        Fold(_halves(pool, groups, rng), np.flatnonzero(np.isin(case_rows, test)), repeat)
        for pool, test, repeat in splits
    ]
    folds = [fold for fold in folds if len(fold.cases) and min(map(len, fold.halves)) >= 4]
    if not folds:
        raise InputError("The table's groups or times leave too few rows to learn from and test on.")
    weights = np.ones(len(case_rows)) if design.weights is None else design.weights[case_rows]
    units = groups[case_rows] if structure.times is None else blocks_of(structure.times[case_rows])
    y, units = source.dataset.y[case_rows], np.unique(units, return_inverse=True)[1]
    return Material(source, rows, folds, case_rows, y, weights, units, structure, bool(design.test_rows))


def _cross_validation(
    groups: Array, count: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, int]]:
    for repeat in range(min(MOST_REPEATS, -(-TESTS // len(groups)))):
        fold_of = (rng.permutation(groups.max() + 1) % FOLDS)[groups]
        for fold in range(count):
            yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold), repeat


def _forward(
    times: Array, groups: Array | None, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, int]]:
    """Each tenth of the later half is tested after learning from before it; with groups, from others."""
    ordered = np.sort(times)
    starts = np.unique(ordered[len(times) * np.arange(BLOCKS, 2 * BLOCKS) // (2 * BLOCKS)])
    for repeat in range(2 if len(times) <= LARGE_ROWS else 1):
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
            is_past, is_next = times < start, (start <= times) & (times < end)
            if groups is not None:
                present, own = np.unique(groups[: len(times)][is_next]), groups[: len(times)]
                is_spared = np.isin(own, rng.permutation(present)[: -(-len(present) // 4)])
                is_past, is_next = is_past & ~is_spared, is_next & is_spared
            yield np.flatnonzero(is_past), np.flatnonzero(is_next), repeat


def _halves(pool: Array, groups: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    shuffled = rng.permutation(pool)
    ordered = shuffled[np.argsort(rng.permutation(groups.max() + 1)[groups[shuffled]], kind="stable")]
    borders = np.append(np.flatnonzero(np.diff(groups[ordered])) + 1, 0)
    middle = borders[np.abs(borders - len(pool) / 2).argmin()]
    return ordered[:middle], ordered[middle:]


@dataclass(frozen=True, eq=False)
class _GeneratedRows:
    """Learning set number k has the rows from k × N on. The test cases are the source's own."""

    source: GeneratedSource

    def draw(self, rows: Array, test_rows: Array) -> Draw:
        number, positions = np.divmod(rows, self.source.shape.learning_size)
        data: LearningSet = self.source.learning_set(int(number[0]))
        return Draw(
            replace(data, x=data.x[positions], y=data.y[positions]), self.source.test_inputs[test_rows]
        )


def _generated(source: GeneratedSource, rng: np.random.Generator) -> Material:
    """Each fold is a new learning set of the experiment's size."""
    size, cases = source.shape.learning_size, np.arange(min(source.case_count, MOST_CASES))
    count = FOLDS_OF_LARGE if size > LARGE_ROWS else FOLDS * min(MOST_REPEATS, -(-500 // size))
    halves = (np.array_split(number * size + rng.permutation(size), 2) for number in range(count))
    folds = [Fold((first, second), cases, repeat) for repeat, (first, second) in enumerate(halves)]
    y = source.problem.draw_targets(rng, source.test_inputs[cases])
    return Material(
        _GeneratedRows(source), size, folds, cases, y, np.ones(len(cases)), cases, RowStructure(), True
    )
