"""Which part of an estimate the views show, and how."""

from dataclasses import dataclass, field
from typing import Literal

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.experiment import Sweep
from bvdesk.engine.refits import Refitter
from bvdesk.losses import term_title
from bvdesk.parameters import Settings, parameter, show_value


class Focus(Settings):
    """Positions count from 0. One that an estimate does not have falls back to the nearest that it has."""

    learner: int | None = None  # None: the first that follows the sweep
    sweep_index: int | None = None  # None: where the error is least
    input: int = 0
    set_number: int = 0
    case: int | None = None  # None: one in the middle
    depth: int = 3  # of a tree's drawing
    scale: Literal["auto", "linear", "log"] = parameter("auto", "Scale", "Of the vertical axis.")
    measure: Literal["terms", "without_noise", "rms"] = parameter(
        "terms", "Show", "What the trade-off plots."
    )


@dataclass(frozen=True)
class Scene:
    """All that a view draws from."""

    estimate: Estimate
    focus: Focus = field(default_factory=Focus)
    pinned: Estimate | None = None
    refitter: Refitter = field(default_factory=Refitter)

    @property
    def learner_index(self) -> int:
        learners = self.estimate.plan.learners
        if self.focus.learner is not None:
            return min(max(self.focus.learner, 0), len(learners) - 1)
        return next((index for index, planned in enumerate(learners) if planned.follows_sweep), 0)

    @property
    def swept_rows(self) -> list[Row]:
        """The focused learner's rows or, if the sweep leaves it alone, those of the first that follows it."""
        rows = self.estimate.rows_of(self.learner_index)
        return (
            rows
            if rows[0].sweep_index is not None
            else self.estimate.rows_of(Scene(self.estimate).learner_index)
        )

    @property
    def sweep_index(self) -> int | None:
        rows = self.swept_rows
        if self.focus.sweep_index is not None:
            return rows[min(max(self.focus.sweep_index, 0), len(rows) - 1)].sweep_index
        return (least_error(rows) or rows[0]).sweep_index

    @property
    def rows(self) -> list[Row]:
        """Each learner's row at the cursor."""
        return self.estimate.rows_at(self.sweep_index)

    @property
    def row(self) -> Row:
        return self.rows[self.learner_index]

    @property
    def pinned_row(self) -> Row | None:
        if self.pinned is None or self.pinned.plan.loss != self.estimate.plan.loss:
            return None
        is_same_sweep = self.pinned.experiment.sweep == self.estimate.experiment.sweep
        return Scene(
            self.pinned,
            Focus(learner=self.focus.learner, sweep_index=self.sweep_index if is_same_sweep else None),
        ).row

    def set_number(self, row: Row) -> int:
        return max(0, min(self.focus.set_number, row.sets - 1))

    def title_of(self, term: str) -> str:
        return term_title(term, self.estimate.scheme)

    def name_of(self, row: Row) -> str:
        return row_name(self.estimate, row)


def value_text(value: object, sweep: Sweep | None = None) -> str:
    """A sweep value as figures show it."""
    text = show_value(value, exactly=sweep is not None and sweep.is_exact)
    return text.replace("_", " ") if isinstance(value, str) else text.replace("-", "−")


def sweep_title(estimate: Estimate) -> str:
    sweep = estimate.experiment.sweep
    if sweep is None:
        return ""
    # Looking up an estimator's own parameter would import it.
    declared = None if "params." in sweep.parameter else estimate.experiment.swept_parameter()
    return declared.title if declared else sweep.parameter.rpartition("params.")[2]


def row_name(estimate: Estimate, row: Row) -> str:
    if row.sweep_index is None:
        return row.learner
    title = sweep_title(estimate)
    if len(title) > 2 and title[1].islower():
        title = title[0].lower() + title[1:]
    value = value_text(row.sweep_value, estimate.experiment.sweep)
    return (
        f"{row.learner}, {value}" if isinstance(row.sweep_value, str) else f"{row.learner}, {title} = {value}"
    )
