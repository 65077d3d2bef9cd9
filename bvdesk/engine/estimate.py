"""What a run has found so far: an immutable value that tables, figures and files are made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bvdesk.decomposition.full_size.summary import FullSummary
from bvdesk.decomposition.intervals import Interval, Skewed
from bvdesk.decomposition.losses.base import Decomposition, Loss
from bvdesk.decomposition.terms import Terms
from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.group_totals import Snapshot
from bvdesk.engine.plan import Plan, VariantGroup
from bvdesk.engine.sweep import Axis, Position, Sweep
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.selection.select import Select, as_selection
from bvdesk.learning_set import Array
from bvdesk.parameters import SweepValue
from bvdesk.problems.base import Origin, Source


@dataclass(frozen=True, eq=False)
class Row:
    """The results of one learner at one position of the sweep."""

    learner: str
    learner_index: int
    group: VariantGroup
    snapshot: Snapshot
    all_terms: Terms  # of all the variants in the snapshot
    variant: int
    sweep: Sweep | None

    @property
    def sweep_value(self) -> SweepValue:
        """Of the sweep's first parameter."""
        return self.sweep.axes[-1].value_at(self.position) if self.sweep else None

    @property
    def position(self) -> Position:
        return self.group.positions[self.variant]

    def has(self, trait: Trait) -> bool:
        return self.settings.has(trait)

    @property
    def settings(self) -> Learner:
        return self.group.variants[self.variant]

    @property
    def source(self) -> Source:
        return self.group.source

    @property
    def selection(self) -> Select | None:
        return as_selection(self.settings)

    @property
    def sets(self) -> int:
        return self.snapshot.sets

    @property
    def failed(self) -> int:
        return int(self.snapshot.failed[self.variant])

    @property
    def missed(self) -> int:
        """The cases of a cross-validation that failed fits have left with no prediction."""
        missed = self.snapshot.summary.missed
        return 0 if missed is None else int(missed[self.variant])

    @property
    def failure(self) -> str | None:
        return self.snapshot.reasons.get(self.variant)

    @property
    def seconds(self) -> float:
        """Spent fitting and predicting. Variants that were fitted together share their time equally."""
        return self.snapshot.seconds / len(self.snapshot.failed)

    @property
    def terms(self) -> Mapping[str, Interval]:
        return self.all_terms.intervals[self.variant]

    @property
    def parts(self) -> tuple[str, ...]:
        """The terms that sum to the error."""
        return self.all_terms.parts

    @cached_property
    def baseline(self) -> Interval | None:
        """On real data: the error of the best constant, on the same test cases."""
        baseline = self.snapshot.summary.baseline
        if baseline is None:
            return None
        found = baseline[self.variant].interval()
        found = replace(
            found, high=min(found.high, self.group.layout.loss.highest(self.group.layout.outputs))
        )
        return Skewed(found.value, 0.0, found.high) if found.low < 0 else found

    def minus_baseline(self) -> Interval:
        baseline = self.snapshot.summary.baseline
        assert baseline is not None
        return (self.all_terms.overall["error"][self.variant] - baseline[self.variant]).interval()

    @property
    def worst_share(self) -> float:
        return float(self.snapshot.summary.worst_share[self.variant])

    @property
    def clipped_share(self) -> float:
        """Of its predictions, that were outside the loss's domain."""
        clipped = self.snapshot.summary.terms.get("clipped")
        return float(clipped.value[self.variant]) if clipped else 0.0

    @property
    def pointwise(self) -> dict[str, Array]:
        return {name: points[self.variant] for name, points in self.all_terms.pointwise.items()}

    @property
    def average_model(self) -> Array:
        """(cases, outputs). Under 0-1 loss, the share of models that pick each class."""
        return self.snapshot.summary.average_model[self.variant, :]

    @property
    def curves(self) -> Array:
        """(sets, display points, outputs), for the first sets."""
        return self.snapshot.kept["curves"][:, self.variant]

    @property
    def watched(self) -> Array:
        """(sets, first test cases, outputs), for the first sets."""
        return self.snapshot.kept["watched"][:, self.variant]

    def kept_at(self, case: int) -> Array | None:
        """(sets, outputs): the first sets' predictions at one case, if they were kept. NaN where untested."""
        if isinstance(summary := self.snapshot.summary, FullSummary):
            return summary.predictions[:, self.variant, case]
        for name in ("watched", "whole"):
            if name in self.snapshot.kept and case < self.snapshot.kept[name].shape[2]:
                return self.snapshot.kept[name][:, self.variant, case]
        return None

    def measured(self, name: str) -> Array:
        """One of `explanations.MEASURES`, for each of the first sets; NaN where a model does not have it."""
        values = self.snapshot.kept.get(f"measure.{name}")
        return np.empty(0) if values is None else values[:, self.variant]

    def pick_shares(self) -> Array:
        """For a selection procedure: the share of the first sets on which it picked each value."""
        assert self.selection is not None
        chosen = _known(self.measured("chosen")).astype(int)
        return np.bincount(chosen, minlength=len(self.selection.values)) / max(1, len(chosen))

    @cached_property
    def measures(self) -> dict[str, float]:
        """Means over the first sets, and the stability of a tree's root."""
        found: dict[str, float] = {}
        if not any(name.startswith("measure.") for name in self.snapshot.kept):
            return found
        for name in ("tests", "iterations", "unconverged", "ln_lambda", "nonzero", "noise_level"):
            if (values := _known(self.measured(name))).size:
                found[name] = float(values.mean())
        if (inputs := _known(self.measured("root_input"))).size:
            usual = np.bincount(inputs.astype(int)).argmax()
            found["root_input_share"] = float((inputs == usual).mean())
            thresholds = self.measured("root_threshold")[self.measured("root_input") == usual]
            if thresholds.size > 1:
                found["root_threshold_sd"] = float(thresholds.std(ddof=1))
        return found

    def minus(self, other: "Row", term: str, other_term: str | None = None) -> Interval:
        """The paired difference between a term of this row and the same, or another, of the other row."""
        own, theirs = self.all_terms.overall[term], other.all_terms.overall[other_term or term]
        return self.all_terms.interval(**vars((own[self.variant] - theirs[other.variant]).interval()))


@dataclass(frozen=True, eq=False)
class Estimate:
    """The rows of a result, with the loss and the decomposition that give their terms a meaning."""

    plan: Plan
    decomposition: Decomposition
    by_learner: Sequence[Sequence[Row]]  # each learner's rows, in the order of their positions
    share_done: float = 1.0
    seconds_left: float | None = None
    diagnosis: Diagnosis | None = None

    @classmethod
    def of(
        cls,
        plan: Plan,
        snapshots: Iterable[Sequence[Snapshot]],
        share_done: float = 1.0,
        seconds_left: float | None = None,
    ) -> "Estimate":
        """`snapshots` come by learner, then by group."""
        experiment, by_learner = plan.experiment, []
        decomposition = plan.loss.decomposition(experiment.decomposition, plan.sources[0].knows_bayes_model)
        for index, (name, own) in enumerate(zip(experiment.learner_names(), snapshots, strict=True)):
            rows = []
            for group, snapshot in zip(plan.learners[index].groups, own, strict=True):
                terms = Terms(snapshot.summary, plan.loss, decomposition)
                rows += [
                    Row(name, index, group, snapshot, terms, at, experiment.sweep)
                    for at in range(len(group.variants))
                ]
            by_learner.append(sorted(rows, key=lambda row: row.position))
        return cls(plan, decomposition, by_learner, share_done, seconds_left)

    @property
    def is_whole(self) -> bool:
        """Whether its run, and any diagnosis, have come to their end."""
        return self.share_done >= 1 and (self.diagnosis is None or self.diagnosis.share_done >= 1)

    @property
    def experiment(self) -> Experiment:
        return self.plan.experiment

    @property
    def origin(self) -> Origin:
        return self.plan.origin

    @property
    def title(self) -> str:
        return self.experiment.title or self.experiment.problem.describe()

    @property
    def loss(self) -> Loss:
        return self.plan.loss

    @property
    def sweep(self) -> Sweep | None:
        return self.experiment.sweep

    @property
    def axes(self) -> list[Axis]:
        return self.experiment.axes

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return tuple(row for rows in self.by_learner for row in rows)

    @cached_property
    def case_sets(self) -> list[Source]:
        """Its test cases: one set, or one for each swept problem and learning size."""
        return list(dict.fromkeys(row.source for row in self.by_learner[0]))

    def rows_of(self, learner_index: int, at: Position | None = None) -> list[Row]:
        """A learner's rows, or those of them that match a position."""
        return [row for row in self.by_learner[learner_index] if at is None or row.position.matches(at)]

    def rows_at(self, position: Position) -> list[Row]:
        """One row for each learner."""
        return [next(row for row in rows if row.position.matches(position)) for rows in self.by_learner]

    def differences(self) -> list[tuple[Row, Row]]:
        """Each later learner's rows, paired with the first learner's at the same position."""
        (first, *later), pairs = self.by_learner, []
        for rows in later:
            matching: dict[Position, list[Row]] = {}
            for base in first:
                matching.setdefault(base.position.shared_with(rows[0].position), []).append(base)
            own = [
                (row, base) for row in rows for base in matching[row.position.shared_with(first[0].position)]
            ]
            pairs += sorted(own, key=lambda pair: pair[0].position.filled_from(pair[1].position))
        return pairs


def least_error(rows: Iterable[Row]) -> Row | None:
    """A learner that has missed cases is not ranked: they may be the hard ones."""
    known = [row for row in rows if np.isfinite(row.terms["error"].value) and not row.missed]
    return min(known, key=lambda row: row.terms["error"].value, default=None)


def _known(values: Array) -> Array:
    return values[~np.isnan(values)]
