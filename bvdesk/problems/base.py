"""What every problem is: a declaration that opens into a source of learning sets and test cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import PlainValidator

from bvdesk.errors import InputError
from bvdesk.files import shown_name
from bvdesk.findings import Finding
from bvdesk.learning_set import Array, Companions, Elementwise, LearningSet, Shape
from bvdesk.parameters import Kind
from bvdesk.problems.aims import Sought
from bvdesk.problems.display import Display
from bvdesk.problems.own_set import OwnSet
from bvdesk.problems.resampling.catalogue import usual_protocol
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.split_sketch import SplitSketch
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.design import PLAIN, Design
from bvdesk.tables.table import Table, labels_in
from bvdesk.tables.verdict import NOTHING_FOUND, Alternative, Verdict

AMPLE = 10**6  # a learning set so large that only the kind of problem can rule a learner out


class Origin(Enum):
    """Where a piece of work comes from, which says what can be done with it. A value starts a refusal."""

    EXPERIMENT = "This result comes from an experiment"
    ESTIMATOR = "This result comes from a live Python estimator"  # through `decompose`
    PREDICTIONS = "These predictions were made elsewhere"

    @property
    def can_continue(self) -> bool:
        """Whether its settings say all that a fit needs, so that it can be edited and run on at any time."""
        return self is Origin.EXPERIMENT

    @property
    def is_fitted_here(self) -> bool:
        """Whether bvdesk drew the learning sets, and so knows their size, seed and training error."""
        return self is not Origin.PREDICTIONS

    def refusal(self, consequence: str) -> InputError:
        return InputError(f"{self.value}, so {consequence}.")


@dataclass(frozen=True)
class Draw:
    """A learning set, and the test inputs as a model fitted to it must be given them."""

    data: LearningSet
    test_x: Array


@dataclass(frozen=True)
class Round:
    """Learning sets that are tested on the same cases."""

    draws: tuple[Draw, ...]
    cases: Array | None = None  # which of the source's test cases; None means all
    companions: Mapping[Companions, tuple[Draw, ...]] = field(
        default_factory=dict
    )  # tested on the first cases


class Cases:
    """The test cases of a result, and what is known of their targets."""

    case_count: int
    knows_bayes_model: bool = False
    has_inputs: bool = True  # false where the problem is to estimate one number or class
    are_named: bool = False  # they were chosen, and so are no sample with luck of its own
    learning_range: tuple[float, float] | None = None  # of each input, if the cases have another
    input_names: tuple[str, ...] = ()
    class_names: tuple[str, ...] = ()
    target_name: str = "y"
    row_count: int = 0  # of the table that they come from, if any
    # The share of the spread over rounds that more rounds cannot remove, as all come from one table.
    table_luck: float = 0.0
    weights: Array | None = None  # (cases,); None if all count alike
    units: Array | None = None  # (cases,): equal for cases that depend on each other; None if none do
    design: Design = PLAIN  # of the table that they come from
    verdict: Verdict = NOTHING_FOUND  # of the checks on that table
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()
    table: Table | None = None  # the user's own data, which saved work must carry

    @property
    def split_data(self) -> dict[str, object]:
        """How its table's rows are split, as the JSON says it."""
        first, *further = self.design.columns or [None]
        column = [first, *further] if further else first
        return {"by": self.design.by, "column": column, "found": bool(self.verdict.split)}

    @property
    def case_rows(self) -> Array:
        """(cases,): each one's position from 0 in the user's table or X, or in the test table if any."""
        return np.arange(self.case_count)

    def case_labels(self) -> Array:
        """(cases,) objects: the frame's index, or the file's identifier or line; or else the position."""
        if self.table and self.table.row_labels:
            return labels_in(self.table.row_labels.columns[0], self.case_rows)
        return self.case_rows.astype(object)

    @property
    def label_name(self) -> str:
        """What `case_labels` holds, such as "line"."""
        return self.table.row_labels.names[0] if self.table and self.table.row_labels else "row"

    @property
    def plotted_inputs(self) -> Array:
        """(cases, the first inputs): those that the terms can be drawn along."""
        return self.test_inputs

    def is_date(self, input: int) -> bool:
        """Whether an input's values are days since 1970."""
        return False

    @property
    def test_inputs(self) -> Array:
        """(cases, inputs), in the inputs' own units. It has no column if only the user has the inputs."""
        return np.empty((self.case_count, 0))

    @property
    def truth(self) -> Array:
        """(cases, outputs): the Bayes model's value or class probabilities, or else what was observed."""
        raise NotImplementedError

    @property
    def constant(self) -> Array | None:
        """(outputs,): the mean target of real data: the best prediction that ignores the inputs."""
        return None

    @property
    def noise(self) -> Array | None:
        """(cases,): the variance of a numeric target around the Bayes model, where that is known."""
        return None

    @property
    def display(self) -> Display | None:
        return None

    def categories(self, input: int) -> tuple[str, ...] | None:
        """For a text input, the labels that its values stand for."""
        return None

    def expected(self, function: Elementwise) -> Array:
        """(cases,): the mean of function(y) over the noise of a numeric target. It needs the Bayes model."""
        raise NotImplementedError

    def bayes_model(self, x: Array) -> Array:
        """(points, outputs), for drawing. It needs the Bayes model."""
        raise NotImplementedError


class Source(Cases):
    """A problem at given sizes: test cases, and rounds of learning sets. Its arrays are made on first use."""

    problem: "Problem"
    shape: Shape
    protocol: str = ""  # the resampler's name, on a table
    sets_per_round: int = 1
    tests_every_case: bool = True
    folds: int = 0  # rounds in a repeat, if it is a cross-validation at the full size
    fold_share: float = 1.0  # of the learning size, that a fold really learns from
    has_companions: bool = True  # whether its first folds have `Companions`
    is_resampled: bool = False  # whether each fold learns from a bootstrap sample
    is_on_log_scale: bool = False
    can_relabel: bool = False
    sought: Sought | None = None

    def __getstate__(self) -> dict[str, object]:
        """A worker process needs the numbers, but not the table that they were chosen from."""
        # The copy, because another thread may be filling a cached property.
        return {name: value for name, value in vars(self).copy().items() if name != "table"}

    def at_full_size(self, most_rows: int | None = None, has_companions: bool = True) -> "Source":
        """Its rows as a cross-validation, whose folds may be held to `most_rows`."""
        raise NotImplementedError

    def largest_size(self, sets: int) -> int | None:
        """Of so many learning sets a round, if there is a limit."""
        return None

    def sketch(self) -> SplitSketch | None:
        """Of the first round, if the sets are cut from a table."""
        return None

    def arrays(self) -> Iterator[Array]:
        """Those that it keeps alive, for counting memory."""
        holders = [self, *vars(self).copy().values(), *(self.table.columns if self.table else ())]
        values = (value for holder in holders for value in getattr(holder, "__dict__", {}).copy().values())
        return (value for value in values if isinstance(value, np.ndarray))

    def round(self, index: int) -> Round:
        raise NotImplementedError

    def companions(self, index: int) -> tuple[LearningSet, LearningSet, LearningSet, Array]:
        """Three independent learning sets and test inputs, all prepared alike."""
        raise NotImplementedError

    def relabelled(self, data: LearningSet, number: int) -> LearningSet:
        """That learning set's inputs, with targets drawn anew. It needs `can_relabel`."""
        raise NotImplementedError

    def check_companions(self) -> None:
        """Raises an `InputError` if the source is too small for `companions`."""

    def learning_set(self, number: int) -> LearningSet:
        index, position = divmod(number, self.sets_per_round)
        return self.round(index).draws[position].data

    @property
    def takes_own_set(self) -> bool:
        """Whether a learning set's points can be drawn whole: one input, or two with classes."""
        return self.display is not None and len(self.display.axes) == 1 + bool(self.class_names)

    def own_points(self, own: OwnSet) -> tuple[Array, Array]:
        """Inputs in their own units, and targets or class numbers."""
        if not self.takes_own_set:
            raise InputError("needs a problem with one numeric input, or with two and classes.")
        return own.arrays(self.class_names, is_table=self.row_count > 0)

    def set_of(self, x: Array, y: Array) -> LearningSet:
        """Such points, as its learners are given a learning set."""
        raise NotImplementedError


class Problem(Kind):
    """Where learning sets come from. A problem's module imports only numpy and pydantic."""

    usual_learning_size: ClassVar[int] = 100
    origin: ClassVar[Origin] = Origin.EXPERIMENT
    table_noise: ClassVar[float | None] = None  # the noise's variance, if it is a table that bvdesk generates

    own_set: Annotated[OwnSet, PlainValidator(OwnSet.parse)] | None = None

    def without_own_set(self) -> Self:
        """All of it that bears on the terms."""
        return self.model_copy(update={"own_set": None}) if self.own_set else self

    def answering(self, other: Alternative) -> Self:
        """The problem whose main answer is one of its verdict's others."""
        raise NotImplementedError

    def with_usual_protocol(self, has_size: bool) -> Self:
        """If it is a table whose protocol was left open."""
        is_open = getattr(self, "protocol", "") is None
        return self.changed(protocol=usual_protocol(has_size)) if is_open else self

    @property
    def is_at_full_size(self) -> bool:
        return getattr(self, "protocol", None) == usual_protocol(has_size=False)

    @property
    def idle_keys(self) -> tuple[str, ...]:
        """Those that its other settings leave with no effect."""
        return ()

    @property
    def table_path(self) -> str | None:
        """The file that it reads, if any."""
        return None

    @property
    def files(self) -> dict[str, str]:
        """The paths of all that it reads, by their keys."""
        return {}

    def describe_files(self) -> str:
        return " or ".join(map(shown_name, self.files.values()))

    def known_table(self, tables: TableStore) -> Table | None:
        """Its file's table, if having it takes no reading."""
        return None

    def rough_shape(self, tables: TableStore) -> Shape:
        """Enough to tell which learners and losses suit it, without reading a file."""
        raise NotImplementedError

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        """An `InputError` from here names its field from the experiment's top: ("problem", "path")."""
        raise NotImplementedError

    def resolved(self, source: Source) -> Self:
        """With the defaults that depend on the data written out."""
        return self

    def describe(self) -> str:
        return self.title


def frozen(array: Array) -> Array:
    """Shared between all fits, so no estimator may write to it."""
    array.flags.writeable = False
    return array


def rough_table_shape(has_classes: bool) -> Shape:
    """A table before it is read: it may suit any learner and loss for its task."""
    return Shape(2, 2 * has_classes, AMPLE, lowest_target=np.inf)


def observed_truth(y: Array, classes: int) -> Array:
    """(cases, outputs): observed targets as a column, or class numbers as an indicator for each class."""
    return (y[:, None] == np.arange(classes)).astype(float) if classes else y[:, None]
