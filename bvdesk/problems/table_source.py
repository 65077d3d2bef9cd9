"""Sources that cut their learning sets and test cases out of one table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, LearningSet, Scaling, Shape
from bvdesk.problems.aims import check_scale, sought_in
from bvdesk.problems.base import Draw, Problem, Round, Source, observed_truth
from bvdesk.problems.display import Display
from bvdesk.problems.resampling.base import Resampler, Split
from bvdesk.problems.resampling.catalogue import resampler_for, usual_protocol
from bvdesk.problems.resampling.cross_validation import CrossValidation
from bvdesk.problems.sampling import Sizes, Stream, generator
from bvdesk.problems.split_sketch import SplitSketch, sketch_of
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.design import rows_of_test
from bvdesk.tables.preparation import Preparation
from bvdesk.tables.settings import Aims
from bvdesk.tables.table import Column, labels_in
from bvdesk.tables.verdict import Verdict

COMPANION_CASES = 2000  # of a fold


@contextmanager
def naming_found_split(verdict: Verdict) -> Iterator[None]:
    """A refusal may speak of groups or times that the user never set. It then says where they are from."""
    try:
        yield
    except InputError as error:
        if not verdict.split:
            raise
        cure = 'To treat the rows as independent, set split to "shuffled".'
        raise InputError(f"{error.reason} {verdict.sentence} {cure}", error.field) from None


Preparer = Callable[[Any], Array]


class RowSource(Source):
    """Joins a table's targets to a resampler's rows. A subclass supplies the inputs of those rows."""

    def __init__(
        self,
        problem: Problem,
        dataset: Dataset,
        protocol: str | None,
        sizes: Sizes,
        resampler: Resampler | None = None,
    ) -> None:
        protocol = protocol or usual_protocol(bool(sizes.learning_size or sizes.share))
        self.problem, self.dataset, self.protocol, self.seed = problem, dataset, protocol, sizes.seed
        self.design = design = dataset.design
        self.resampler = resampler = resampler or resampler_for(
            protocol, design.structure, len(dataset), sizes, design.test_rows
        )
        self.input_names, self.target_name = tuple(dataset.input_names), dataset.target_name
        self.class_names, self.row_count = dataset.classes or (), resampler.own_rows
        self.sets_per_round, self.table_luck = resampler.sets_per_round, resampler.table_luck
        self.folds, self.fold_share = resampler.folds, resampler.fold_share
        self.has_companions, self.is_resampled = sizes.has_companions, sizes.is_resampled
        aims = problem if isinstance(problem, Aims) else Aims.model_construct()
        check_scale(aims, dataset)
        self.is_on_log_scale, self.sought = aims.scale == "log", sought_in(dataset, aims)
        self.tests_every_case = resampler.set_aside > 0
        self.case_count = len(resampler.case_rows)
        self.units = resampler.case_units
        self.weights = None if design.weights is None else design.weights[resampler.case_rows]
        if self.weights is not None and np.count_nonzero(self.weights) < 2:
            raise InputError("is 0 for nearly every row that can be tested on.", ("problem", "weight"))
        self.verdict = dataset.verdict
        self.findings, self.remarks = dataset.findings, (*dataset.remarks, *resampler.remarks)
        self.shape = Shape(
            dataset.prepared_inputs,
            len(self.class_names),
            resampler.size,
            labels=dataset.labels,
            lowest_target=float(dataset.y.min()),
        )

    @cached_property
    def truth(self) -> Array:
        return observed_truth(self.dataset.y[self.resampler.case_rows], self.shape.classes)

    @cached_property
    def constant(self) -> Array:
        """From rows that a learner may see too, and so not from a test table or the future."""
        rows, classes, design = self.resampler.known_rows, self.shape.classes, self.design
        y, weights = self.dataset.y[rows], None if design.weights is None else design.weights[rows]
        if design.is_balanced:
            weights = 1 / np.bincount(y)[y]
        elif weights is not None and not weights.any():
            weights = None
        if not classes:
            return np.array([np.average(y, weights=weights)])
        totals = np.bincount(y, weights, classes)
        return np.asarray(totals / totals.sum())

    @property
    def case_rows(self) -> Array:
        return self.row_numbers(self.resampler.case_rows)

    def case_labels(self) -> Array:
        return self.row_labels(self.resampler.case_rows)

    @property
    def label_name(self) -> str:
        return self._label_column.name if self._label_column else "row"

    def row_numbers(self, rows: Array) -> Array:
        """Where these rows of the dataset stand in the user's table or X, from 0.

        Rows that were left out count too. Those of a test table count from its own start.
        """
        places = self._table_rows(rows)
        if self.table is None:
            return places
        own = self.table.rows - rows_of_test(self.table)
        return np.where(places < own, places, places - own)

    def row_labels(self, rows: Array) -> Array:
        """What the user calls these rows of the dataset, as `case_labels` does."""
        column = self._label_column
        return labels_in(column, self._table_rows(rows)) if column else self.row_numbers(rows).astype(object)

    def _table_rows(self, rows: Array) -> Array:
        rows = np.asarray(rows, np.intp)
        return rows if self.dataset.table_rows is None else self.dataset.table_rows[rows]

    @property
    def _label_column(self) -> Column | None:
        if self.table and self.dataset.identifier is not None:
            return self.table.columns[self.dataset.identifier]
        return self.table.row_labels.columns[0] if self.table and self.table.row_labels else None

    def at_full_size(self, most_rows: int | None = None, has_companions: bool = True) -> Source:
        sizes = Sizes(
            self.seed,
            None,
            0,
            most_rows=most_rows,
            has_companions=has_companions,
            is_resampled=self.is_resampled,
        )
        return self.resampled(CrossValidation.name, sizes)

    def resampled(self, protocol: str, sizes: Sizes) -> Self:
        """The same rows, cut in another way."""
        other = object.__new__(type(self))
        vars(other).update({name: vars(self)[name] for name in ("table", "user_data") if name in vars(self)})
        RowSource.__init__(other, self.problem, self.dataset, protocol, sizes)
        other.findings = self.findings
        return other

    def largest_size(self, sets: int) -> int:
        return self.resampler.largest_size(sets)

    def sketch(self) -> SplitSketch:
        return sketch_of(self.resampler, self.split(0), self.design)

    def split(self, index: int) -> Split:
        return self.resampler.split_at(index)

    def round(self, index: int) -> Round:
        split, case_rows = self.split(index), self.resampler.case_rows
        test_rows = case_rows if split.cases is None else case_rows[split.cases]
        companions = {
            kind: tuple(self.draw(rows, test_rows[:COMPANION_CASES]) for rows in sets)
            for kind, sets in split.companions.items()
        }
        return Round(
            tuple(self.draw(rows, test_rows) for rows in split.learning_rows), split.cases, companions
        )

    def learning_set(self, number: int) -> LearningSet:
        index, position = divmod(number, self.sets_per_round)
        rows = self.split(index).learning_rows[position]
        return self.draw(rows, rows[:1]).data

    def draw(self, rows: Array, test_rows: Array) -> Draw:
        raise NotImplementedError

    def for_use(self, rows: Array) -> tuple[LearningSet, Preparer]:
        """A learning set, and what turns new cases into the inputs of its model."""
        raise NotImplementedError


class TableSource(RowSource):
    """A table that bvdesk has read. Its inputs are prepared anew from each learning set."""

    @cached_property
    def test_inputs(self) -> Array:
        return self.dataset.x[self.resampler.case_rows]

    @cached_property
    def display(self) -> Display | None:
        x = self.dataset.x
        if x.shape[1] != 1 + bool(self.shape.classes) or any(self.dataset.categories):
            return None
        if self.shape.classes:
            return Display.plane_around(x)
        low, high = np.nanmin(x, axis=0), np.nanmax(x, axis=0)
        return Display.slices(low, high) if low < high else None

    def set_of(self, x: Array, y: Array) -> LearningSet:
        deviation = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
        scaling = Scaling(self.input_names, np.arange(x.shape[1]), x.mean(axis=0), deviation)
        prepared = (x - scaling.offset) / scaling.scale
        return LearningSet(prepared, y, self.shape.classes, scaling=scaling, labels=self.shape.labels)

    def is_date(self, input: int) -> bool:
        columns, name = self.table.columns if self.table else (), self.input_names[input]
        return any(column.type == "date" and column.name == name for column in columns)

    def categories(self, input: int) -> tuple[str, ...] | None:
        return self.dataset.categories[input]

    def draw(self, rows: Array, test_rows: Array) -> Draw:
        preparation = Preparation(self.dataset, rows)
        return Draw(
            _prepared(self.dataset, preparation, rows, preparation.learning_inputs()),
            preparation.transform(test_rows),
        )

    def for_use(self, rows: Array) -> tuple[LearningSet, Preparer]:
        return prepared_for_use(self.dataset, rows)

    def check_companions(self) -> None:
        if self.weights is not None:
            raise InputError(
                "cannot split a tree's variance when the cases are weighted.", ("variance_sources",)
            )
        self.resampler.require_rows(3, "Splitting a tree's variance by source")

    def companions(self, index: int) -> tuple[LearningSet, LearningSet, LearningSet, Array]:
        *sets, test_rows = self.resampler.companions(generator(self.seed, Stream.COMPANIONS, index))
        # One preparation for all three, or the first one's thresholds would mean nothing to the others.
        preparation = Preparation(self.dataset, sets[0])
        inputs = [preparation.learning_inputs(), *map(preparation.transform, sets[1:])]
        first, second, third = (
            _prepared(self.dataset, preparation, *own) for own in zip(sets, inputs, strict=True)
        )
        return first, second, third, preparation.transform(test_rows)


def prepared_for_use(dataset: Dataset, rows: Array) -> tuple[LearningSet, Preparer]:
    preparation = Preparation(dataset, rows)
    return _prepared(
        dataset, preparation, rows, preparation.learning_inputs()
    ), preparation.without_rows().of_inputs


def _prepared(dataset: Dataset, preparation: Preparation, rows: Array, x: Array) -> LearningSet:
    classes, structure = len(dataset.classes or ()), dataset.design.structure.take(rows)
    return LearningSet(
        x, dataset.y[rows], classes, rows, preparation.scaling, labels=dataset.labels, structure=structure
    )
