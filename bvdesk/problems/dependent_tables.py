"""Generated tables whose rows are not independent, to hold shuffled and honest splits against the truth."""

from dataclasses import replace
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from bvdesk.learning_set import Array, RowStructure, Shape
from bvdesk.parameters import parameter
from bvdesk.problems.base import AMPLE, Problem, Source
from bvdesk.problems.resampling.base import Resampler, Split
from bvdesk.problems.resampling.catalogue import resampler_for
from bvdesk.problems.sampling import Sizes, Stream, generator
from bvdesk.problems.split_sketch import SplitSketch
from bvdesk.problems.table_source import TableSource
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import Dataset, dataset_of_arrays
from bvdesk.tables.design import Design

NOISE = 0.3
TRUTH_ROWS = 50_000  # of all the further tables together
_FLATTERED = "Shuffling puts related rows on both sides, so the error comes out too low."


def _split(honest: str) -> Any:
    help = (
        f"shuffled: as if the rows were independent. honest: {honest}. truth: the same, on new tables each "
        "time."
    )
    return parameter("honest", "Split", help)


class DependentTable(Problem):
    """One generated table. A subclass says how its rows depend on each other."""

    split: Literal["truth", "honest", "shuffled"]

    def draw(self, rng: np.random.Generator) -> Dataset:
        raise NotImplementedError

    def rough_shape(self, tables: TableStore) -> Shape:
        return Shape(2, 0, AMPLE)

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        table = self.draw(generator(sizes.seed, Stream.TABLE))
        honest = resampler_for("disjoint", table.design.structure, len(table), sizes)
        single = TableSource(self, table, "disjoint", sizes, honest)
        if self.split == "honest":
            return single
        if self.split == "shuffled":
            shuffled = replace(table, design=Design(), remarks=(_FLATTERED,))
            return TableSource(self, shuffled, "disjoint", replace(sizes, learning_size=honest.size))
        count = max(2, TRUTH_ROWS // len(table))
        others = [self.draw(generator(sizes.seed, Stream.TABLE, number)) for number in range(count)]
        x, y = np.concatenate([one.x for one in others]), np.concatenate([one.y for one in others])
        structure = table.design.structure.take(np.tile(np.arange(len(table)), count))
        joined = replace(table, x=x, y=y, design=replace(table.design, structure=structure))
        return _ManyTables(single, joined, sizes)


class _ManyTables(TableSource):
    """Stands for one table, but takes each round from one of many that are drawn like it."""

    def __init__(self, single: TableSource, joined: Dataset, sizes: Sizes) -> None:
        each = _EachTable(single.resampler, len(joined) // single.row_count, sizes)
        super().__init__(single.problem, joined, single.protocol, sizes, each)
        self._single, self.row_count = single, single.row_count

    def at_full_size(self, most_rows: int | None = None, has_companions: bool = True) -> Source:
        return self._single.at_full_size(most_rows, has_companions)

    def sketch(self) -> SplitSketch:
        return self._single.sketch()


class _EachTable(Resampler):
    """Many tables of one layout, one after the other. Each round splits one of them as `single` would."""

    name = "disjoint"
    sets_per_round = 2

    def __init__(self, single: Resampler, tables: int, sizes: Sizes) -> None:
        self._single, self._tables = single, tables
        super().__init__(single.rows * tables, replace(sizes, learning_size=single.size))

    @property
    def set_aside(self) -> int:
        return 0

    @property
    def table_luck(self) -> float:
        return self._single.table_luck / self._tables

    @property
    def case_rows(self) -> Array:
        return np.add.outer(self._single.rows * np.arange(self._tables), self._single.case_rows).ravel()

    @property
    def case_units(self) -> Array:
        return np.repeat(np.arange(self._tables), len(self._single.case_rows))

    @property
    def known_rows(self) -> Array:
        return np.add.outer(self._single.rows * np.arange(self._tables), self._single.known_rows).ravel()

    def largest_size(self, sets: int) -> int:
        return self._single.largest_size(sets)

    def split(self, rng: np.random.Generator) -> Split:
        table, split = rng.integers(self._tables), self._single.split(rng)
        assert split.cases is not None
        learning = tuple(table * self._single.rows + rows for rows in split.learning_rows)
        return Split(learning, table * len(self._single.case_rows) + split.cases)

    def companions(self, rng: np.random.Generator) -> list[Array]:
        first = rng.integers(self._tables) * self._single.rows
        return [first + rows for rows in self._single.companions(rng)]


class Subjects(DependentTable):
    """y = x₁ + the subject's own level + noise. A subject's inputs barely change from row to row."""

    title = "Repeated subjects, as a table"
    summary = "Each subject is measured several times, so its rows are near copies of each other."
    kind: Literal["subjects_table"] = "subjects_table"
    subjects: int = parameter(
        100, "Subjects", "How many there are.", low=5, high=10_000, slider=(20, 500), log=True
    )
    repeats: int = parameter(5, "Repeats", "The rows of each subject.", low=1, high=100, slider=(1, 20))
    split: Literal["truth", "honest", "shuffled"] = _split("whole subjects stay together")

    def draw(self, rng: np.random.Generator) -> Dataset:
        groups = np.repeat(np.arange(self.subjects), self.repeats)
        x = rng.normal(size=(self.subjects, 2))[groups] + 0.02 * rng.normal(size=(len(groups), 2))
        y = x[:, 0] + rng.normal(size=self.subjects)[groups] + NOISE * rng.normal(size=len(groups))
        design = Design(RowStructure(groups=groups), names={"group": "subject"})
        return replace(dataset_of_arrays(x, y, ("x1", "x2"), "y", None), design=design)


class Drifting(DependentTable):
    """y = a level that wanders + noise. The only input is the time."""

    title = "Drifting series, as a table"
    summary = "The target follows a level that wanders as time goes by."
    kind: Literal["drifting_table"] = "drifting_table"
    rows: int = parameter(
        500, "Rows", "One for each day.", low=20, high=100_000, slider=(100, 2000), log=True
    )
    memory: float = parameter(
        20,
        "Memory",
        "The days in which the level forgets two thirds of its past.",
        low=0.1,
        high=10_000,
        slider=(1, 200),
        log=True,
    )
    split: Literal["truth", "honest", "shuffled"] = _split(
        "learning from the past, and testing on what follows"
    )

    def draw(self, rng: np.random.Generator) -> Dataset:
        kept, (shocks, noise) = np.exp(-1 / self.memory), rng.normal(size=(2, self.rows))
        step = np.sqrt(1 - kept**2)  # so that the level's variance stays 1
        level = np.fromiter(
            accumulate(shocks.tolist(), lambda before, shock: kept * before + step * shock), float
        )
        days = np.arange(float(self.rows))
        design = Design(RowStructure(times=days), names={"time": "day"})
        table = dataset_of_arrays(days[:, None], level + NOISE * noise, ("day",), "y", None)
        return replace(table, design=design)
