"""What a run has found so far: an immutable value that tables, figures and files are made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.decomposition.intervals import Interval, RoundingError
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Part, Plan
from bvdesk.engine.totals import Snapshot
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Array
from bvdesk.losses import TERM_TITLES
from bvdesk.parameters import SweepValue
from bvdesk.problems.base import Source

_NEVER_NEGATIVE = ("error", "noise", "train_error", "harmful_variance", "helpful_variance")


class _PartView:
    """A snapshot's terms under their public names, for one decomposition."""

    def __init__(self, part: Part, snapshot: Snapshot, scheme: str) -> None:
        self.part, self.snapshot, self.scheme = part, snapshot, scheme
        summary = snapshot.summary
        self.pointwise = {
            public: points for name, points in summary.pointwise.items() if (public := self._public(name))
        }
        terms = {public: term for name, term in summary.terms.items() if (public := self._public(name))}
        # Sources are measured as disagreement between models, which under 0-1 loss is Kohavi and Wolpert's.
        variance = summary.terms.get("kohavi_wolpert.variance") or terms["variance"]
        if "variance_own" in terms:
            terms["variance_data"] = variance - terms["variance_own"]
        if "variance_leaves" in terms:
            both = terms["variance_leaves_and_thresholds"]
            terms |= {
                "variance_thresholds": both - terms["variance_leaves"],
                "variance_structure": variance - both,
            }
        # Known everywhere, so that generated problems compare with tables and with the lecture's figures.
        terms.setdefault("bias2_plus_noise", terms["error"] - terms["variance"])
        self.terms = {name: terms[name] for name in TERM_TITLES if name in terms}

    def _public(self, name: str) -> str | None:
        scheme, _, term = name.rpartition(".")
        if scheme not in ("", self.scheme):
            return None
        return "bias2_plus_noise" if term == "bias2" and not self.part.source.knows_bayes_model else term

    @cached_property
    def parts(self) -> tuple[str, ...]:
        if "bias2_plus_noise" in self.pointwise:
            return "bias2_plus_noise", "variance"
        return "noise_part" if "noise_part" in self.terms else "noise", "bias2", "variance"

    def interval(self, value: float, low: float, high: float) -> Interval:
        is_rounding = abs(value) <= self.part.rounding_error and not high - low > 2 * self.part.rounding_error
        return (RoundingError if is_rounding else Interval)(value, low, high)

    @cached_property
    def intervals(self) -> list[dict[str, Interval]]:
        columns = {}
        signed_variance = self.scheme in ("domingos", "james")
        for name, term in self.terms.items():
            half_width = term.half_width()
            low, high = term.value - half_width, term.value + half_width
            if name == "bias2":  # its estimate may fall below 0, but its true value cannot
                high = np.maximum(term.value, 0) + half_width
            if name in _NEVER_NEGATIVE or (name == "variance" and not signed_variance):
                low = np.minimum(np.maximum(low, 0), term.value)
            columns[name] = map(self.interval, term.value.tolist(), low.tolist(), high.tolist())
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@dataclass(frozen=True, eq=False)
class Row:
    """One learner at one sweep value."""

    learner: str
    learner_index: int
    sweep_index: int | None  # None if the sweep, if any, leaves this learner alone
    _view: _PartView
    variant: int

    @property
    def settings(self) -> Learner:
        return self._view.part.variants[self.variant]

    @property
    def sweep_value(self) -> SweepValue:
        return self._view.part.sweep_values[self.variant]

    @property
    def source(self) -> Source:
        return self._view.part.source

    @property
    def sets(self) -> int:
        return self._view.snapshot.sets

    @property
    def failed(self) -> int:
        return int(self._view.snapshot.failed[self.variant])

    @property
    def failure(self) -> str | None:
        return self._view.snapshot.reasons.get(self.variant)

    @property
    def seconds(self) -> float:
        """Spent fitting and predicting. Variants that were fitted together share their time equally."""
        return self._view.snapshot.seconds / self._view.part.layout.variants

    @property
    def terms(self) -> Mapping[str, Interval]:
        return self._view.intervals[self.variant]

    @property
    def parts(self) -> tuple[str, ...]:
        """The terms that sum to the error."""
        return self._view.parts

    @property
    def worst_share(self) -> float:
        return float(self._view.snapshot.summary.worst_share[self.variant])

    @property
    def pointwise(self) -> dict[str, Array]:
        points = self._view.pointwise
        return {name: points[name][self.variant] for name in TERM_TITLES if name in points}

    @property
    def average_model(self) -> Array:
        """(cases, outputs). Under 0-1 loss, the share of models that pick each class."""
        return self._view.snapshot.summary.average_model[self.variant]

    @property
    def curves(self) -> Array:
        """(sets, display points, outputs), for the first sets."""
        return self._view.snapshot.gallery["curves"][:, self.variant]

    @property
    def watched(self) -> Array:
        """(sets, first test cases, outputs), for the first sets."""
        return self._view.snapshot.gallery["watched"][:, self.variant]

    def measured(self, name: str) -> Array:
        """One of `explanations.MEASURES`, for each of the first sets; NaN where a model does not have it."""
        values = self._view.snapshot.gallery.get(f"measure.{name}")
        return np.empty(0) if values is None else values[:, self.variant]

    @cached_property
    def measures(self) -> dict[str, float]:
        """Means over the first sets, and the stability of a tree's root."""
        found = {}
        for name in ("tests", "iterations", "unconverged", "ln_lambda", "noise_level"):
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
        theirs = other._view.terms[other_term or term][other.variant]
        return self._view.interval(**vars((self._view.terms[term][self.variant] - theirs).interval()))


@dataclass(frozen=True, eq=False)
class Estimate:
    plan: Plan
    snapshots: tuple[tuple[Snapshot, ...], ...]  # by learner, then by part
    share_done: float = 1.0
    seconds_left: float | None = None

    @property
    def experiment(self) -> Experiment:
        return self.plan.experiment

    @property
    def scheme(self) -> str:
        """What gives the terms their meaning: the decomposition under 0-1 loss, else the loss."""
        return self.experiment.decomposition or self.plan.loss

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """Learner by learner, sweep values in order."""
        rows: list[Row] = []
        names = self.experiment.learner_names()
        for index, (planned, snapshots) in enumerate(zip(self.plan.learners, self.snapshots, strict=True)):
            start = len(rows)
            for part, snapshot in zip(planned.parts, snapshots, strict=True):
                view = _PartView(part, snapshot, self.scheme)
                for variant in range(part.layout.variants):
                    position = len(rows) - start if planned.follows_sweep else None
                    rows.append(Row(names[index], index, position, view, variant))
        return tuple(rows)

    def rows_of(self, learner_index: int) -> list[Row]:
        return [row for row in self.rows if row.learner_index == learner_index]

    def rows_at(self, sweep_index: int | None) -> list[Row]:
        """One row for each learner."""
        return [row for row in self.rows if row.sweep_index in (None, sweep_index)]

    def differences(self) -> list[tuple[Row, Row]]:
        """Each later learner's rows, paired with the first learner's at the same sweep value."""
        first = self.rows_of(0)
        pairs = []
        for row in self.rows[len(first) :]:
            matching = [
                base
                for base in first
                if None in (row.sweep_index, base.sweep_index) or base.sweep_index == row.sweep_index
            ]
            pairs += [(row, base) for base in matching]
        return pairs


def least_error(rows: list[Row] | tuple[Row, ...]) -> Row | None:
    known = [row for row in rows if np.isfinite(row.terms["error"].value)]
    return min(known, key=lambda row: row.terms["error"].value, default=None)


def _known(values: Array) -> Array:
    return values[~np.isnan(values)]
