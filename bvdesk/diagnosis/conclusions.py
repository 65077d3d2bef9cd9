"""From what has been measured so far to a `Diagnosis`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.decomposition.truth import Truth
from bvdesk.diagnosis.advice import gain_sentence, ranked
from bvdesk.diagnosis.learning_curve import Curve, fitted_curve, variance_at
from bvdesk.diagnosis.measuring import HALF, QUARTER, SIZES, WHOLE, Measured
from bvdesk.diagnosis.metrics import metrics_of, scaled
from bvdesk.diagnosis.replicates import Bootstrap
from bvdesk.diagnosis.subject import Subject
from bvdesk.diagnosis.trouble_spots import cause_of, regions_of
from bvdesk.diagnosis.what_ifs import WhatIf
from bvdesk.engine.diagnosed import (
    MULTIPLES,
    Advice,
    CurvePoint,
    Diagnosis,
    LearnerDiagnosis,
    Region,
    WorstRow,
)
from bvdesk.learning_set import Array
from bvdesk.problems.base import observed_truth

WORST_ROWS = 10
OUTLIER_SHARE = 0.4


class FullSize:
    """One learner's errors, each replicated: as measured, and extended to more rows."""

    def __init__(self, measured: Measured, bootstrap: Bootstrap, rows: int, floor: float = 0.0) -> None:
        """`floor` is the noise, where that is known: only the error above it can fall."""
        self.measured, self._bootstrap, self._rows = measured, bootstrap, rows
        self.points = {size: error for size in SIZES if (error := self.mean(("error", size))) is not None}
        sizes = np.array([self.size(size) for size in self.points])
        self.curve: Curve | str = "no fit to all of a fold's rows succeeded"
        if WHOLE in self.points:
            errors = np.array(list(self.points.values()))
            # The test targets' own luck is common to all sizes, so each replicate keeps its share of it.
            self._floor = errors[-1] * min(1, floor / errors[-1, 0]) if floor else np.zeros(1)
            self.curve = fitted_curve(sizes, errors - self._floor)

    def mean(self, quantity: object) -> Array | None:
        values = self.measured.at_cases(quantity)
        return None if values is None else self._bootstrap.mean(values, self.measured.fold_means[quantity])

    def size(self, size: int) -> float:
        return float(np.mean(self.measured.rows[size]))

    def forecast(self, times: int) -> Array | None:
        if isinstance(self.curve, str):
            return None
        return np.asarray(self._floor + self.curve.at(times * self._rows))

    @cached_property
    def error(self) -> Array | None:
        return self.points.get(WHOLE) if (forecast := self.forecast(1)) is None else forecast

    @cached_property
    def variance(self) -> Array | None:
        quarter, half = (self.mean(("variance", size)) for size in (QUARTER, HALF))
        if quarter is None or half is None or self.error is None:
            return None
        variance = variance_at(self._rows, (self.size(QUARTER), self.size(HALF)), quarter, half)
        if isinstance(self.curve, str):  # the error follows no law, so its own fall is the better guide
            variance = np.fmin(variance, half * self.error / self.points[HALF])
        return np.asarray(np.minimum(variance, self.error))


@dataclass(frozen=True, eq=False)
class Conclusions:
    """The learners' and what-ifs' measurements at one moment."""

    subject: Subject
    bootstrap: Bootstrap
    learners: Mapping[str, Measured]
    tried: Sequence[tuple[WhatIf, Measured]]

    @cached_property
    def _full(self) -> dict[str, FullSize]:
        subject = self.subject
        is_known = subject.source.knows_bayes_model and subject.loss == subject.bound_loss
        floor = (subject.true_noise or 0.0) * is_known
        return {
            name: FullSize(one, self.bootstrap, subject.material.rows, floor)
            for name, one in self.learners.items()
        }

    @cached_property
    def best(self) -> list[str]:
        """The learner of least error, then those that a paired comparison cannot tell from it."""
        errors = {
            name: one.error
            for name, one in self._full.items()
            if one.error is not None and np.isfinite(one.error[0])
        }
        names = sorted(errors, key=lambda name: errors[name][0])
        gaps = {name: self.bootstrap.interval(errors[name] - errors[names[0]]) for name in names}
        return [name for name, gap in gaps.items() if gap is None or gap.low <= 0]

    @cached_property
    def _ceiling(self) -> Array | None:
        """Its learner is chosen on half of the cases and scored on the rest, or the least would be lucky."""
        everyone = (*self.learners.values(), *(measured for _, measured in self.tried))
        bounds = [bound for measured in everyone if (bound := measured.at_cases("bound")) is not None]
        most = max((np.count_nonzero(~np.isnan(bound)) for bound in bounds), default=0)
        bounds = [bound for bound in bounds if np.count_nonzero(~np.isnan(bound)) == most]
        if not bounds:
            return None
        is_first = self.bootstrap.is_first_half
        first, second = (
            bounds[
                int(np.argmin([self.bootstrap.mean(np.where(half, bound, np.nan))[0] for bound in bounds]))
            ]
            for half in (is_first, ~is_first)
        )
        return np.maximum(self.bootstrap.mean(np.where(is_first, second, first)), 0)

    def diagnosis(self, share_done: float) -> Diagnosis:
        subject, material, is_done = self.subject, self.subject.material, share_done == 1
        everyone = [*self.learners.values(), *(measured for _, measured in self.tried)]
        baseline, baseline_metrics = self._baseline()
        return Diagnosis(
            key=subject.key,
            rows=material.rows,
            loss=subject.loss.name,
            loss_title=subject.loss.title,
            setting=subject.setting,
            baseline=self.bootstrap.interval(baseline, is_positive=True),
            baseline_metrics=baseline_metrics,
            noise_at_most=self.bootstrap.interval(self._ceiling, is_positive=True),
            noise_loss_title=subject.bound_loss.title,
            true_noise=subject.true_noise,
            learners=[self._learner(name, one) for name, one in self._full.items()],
            best=self.best,
            advice=self._advice() if is_done else [],
            regions=self._regions() if is_done else [],
            worst_rows=self._worst_rows() if is_done else [],
            findings=subject.findings,
            warnings=[*subject.warnings, *self._warnings(baseline)],
            share_done=share_done,
            fits=sum(one.fits for one in everyone),
            seconds=sum(one.seconds for one in everyone),
        )

    def _baseline(self) -> tuple[Array, dict[str, float]]:
        subject, material = self.subject, self.subject.material
        truth = Truth(observed_truth(material.y, subject.classes).T[:, None, :], known=False)
        answers = np.tile(subject.constant, (2, len(material.y), 1))
        metrics = metrics_of([answers], material.y, material.weights, bool(subject.classes))
        return self.bootstrap.mean(subject.loss.of_constant(subject.constant, truth)[0]), metrics

    def _learner(self, name: str, full: FullSize) -> LearnerDiagnosis:
        interval, material = self.bootstrap.interval, self.subject.material
        points = {size: interval(error, is_positive=True) for size, error in full.points.items()}
        floor, share = None, self.subject.noise_share
        if full.error is not None and full.variance is not None and self._ceiling is not None and share:
            floor = interval(full.error - full.variance - share * self._ceiling)
        metrics = metrics_of(
            list(full.measured.answers.values()), material.y, material.weights, bool(self.subject.classes)
        )
        if full.error is not None:
            metrics = scaled(metrics, float(full.error[0]), self.subject.loss)
        return LearnerDiagnosis(
            learner=name,
            measured=[
                CurvePoint(rows=round(full.size(size)), error=one) for size, one in points.items() if one
            ],
            error=interval(full.error, is_positive=True),
            variance=interval(full.variance, is_positive=True),
            bias2_at_least=max(0.0, floor.low) if floor else None,
            more_data={times: interval(full.forecast(times), is_positive=True) for times in MULTIPLES},
            metrics=metrics,
        )

    def _advice(self) -> list[Advice]:
        full = self._full[self.best[0]] if self.best else None
        error = self.bootstrap.interval(full.error) if full else None
        if full is None or error is None:
            return []
        ceiling = None
        if self._ceiling is not None and self.subject.bound_loss == self.subject.loss:
            ceiling = float(self._ceiling[0])
        advice = ranked(self._options(full, error.value) if error.value > 0 else (), error, ceiling)
        return [*self._about_an_outlier(), *advice]

    def _about_an_outlier(self) -> Iterator[Advice]:
        """A mistyped target can outweigh all else."""
        worst = self._worst_rows()[:1]
        if worst and self._at_cases and not self.subject.classes:
            errors = np.nan_to_num(self._at_cases[0] * self.subject.material.weights)
            if (share := errors.max() / errors.sum()) > OUTLIER_SHARE:
                row = f"the row {worst[0].label}, with the target {worst[0].observed}"
                yield Advice(sentence=f"First check {row}: it alone makes {share:.0%} of the error.")

    def _options(self, full: FullSize, error: float) -> Iterator[Advice]:
        doubled, rows = full.forecast(2), 2 * self.subject.material.rows
        if doubled is not None and (gain := self.bootstrap.interval(full.error - doubled)):
            sentence = gain_sentence(f"Twice the data ({rows:,} rows)", "is forecast to lower", error, gain)
            yield Advice(sentence=sentence, gain=gain, times=2)
        own = full.points[WHOLE]
        for what_if, measured in self.tried:
            theirs = FullSize(measured, self.bootstrap, self.subject.material.rows).points.get(WHOLE)
            # Both were measured a little below the full size, so the gain is carried over as a share.
            if (
                what_if.description
                and theirs is not None
                and (gain := self.bootstrap.interval((own - theirs) * error / own[0]))
            ):
                sentence = gain_sentence(what_if.description, "would lower", error, gain)
                yield Advice(sentence=sentence, gain=gain, learner=self.subject.settings_of(what_if.learner))

    @cached_property
    def _at_cases(self) -> tuple[Array, Array | None] | None:
        """The best learner's error at each case, and its variance there, scaled to the full size."""
        full = self._full[self.best[0]] if self.best else None
        errors = full.measured.at_cases(("error", WHOLE)) if full else None
        if full is None or errors is None:
            return None
        variances, half = full.measured.at_cases(("variance", HALF)), full.mean(("variance", HALF))
        if variances is None or half is None or full.variance is None:
            return errors, None
        return errors, variances * (full.variance[0] / half[0] if half[0] else 0)

    def _regions(self) -> list[Region]:
        inputs, weights = self.subject.inputs, self.subject.material.weights
        return (
            regions_of(inputs, *self._at_cases, weights, self.bootstrap) if inputs and self._at_cases else []
        )

    def _worst_rows(self) -> list[WorstRow]:
        if not self._at_cases or not self.subject.source.row_count:
            return []
        (errors, variances), subject, material = self._at_cases, self.subject, self.subject.material
        answers = np.array([one[0] for one in self.learners[self.best[0]].answers.values()])
        predicted = np.nansum(answers, axis=0) / (~np.isnan(answers)).sum(axis=0)
        # Among equal errors, as under the error rate, the most confidently wrong comes first.
        doubt = predicted[np.arange(len(errors)), material.y.astype(int)] if subject.classes else 0 * errors
        worst = np.lexsort((doubt, -np.nan_to_num(errors * material.weights)))[:WORST_ROWS]
        worst = worst[(errors * material.weights)[worst] > 0]
        return [
            WorstRow(
                row=row,
                label=label,
                observed=subject.shown(material.y[case]),
                predicted=subject.shown(predicted[case].argmax() if subject.classes else predicted[case, 0]),
                error=errors[case],
                cause=cause_of(errors[case], 0.0 if variances is None else variances[case]),
            )
            for case, (row, label) in zip(worst, subject.names_of(material.case_rows[worst]), strict=True)
        ]

    def _warnings(self, baseline: Array) -> Iterator[str]:
        for name, full in self._full.items():
            if full.measured.failure:
                yield (
                    f"{name}: some fits failed and are left out. The first: "
                    f"{full.measured.failure.rstrip('.')}."
                )
            if isinstance(full.curve, str) and full.measured.fits + bool(full.measured.failure):
                yield f"{name} has no forecast, and its variance is rough, because {full.curve}."
        if self._forecasts_below_ceiling():
            yield (
                "The best learner's forecast falls below the ceiling on the noise. It holds only if the "
                "noise is less than that."
            )
        if (
            self.best
            and (gap := self.bootstrap.interval(self._full[self.best[0]].error - baseline))
            and gap.high >= 0
        ):
            yield "No learner is clearly better than the best constant, which ignores the inputs."

    def _forecasts_below_ceiling(self) -> bool:
        furthest = self._full[self.best[0]].forecast(MULTIPLES[-1]) if self.best else None
        if furthest is None or self._ceiling is None or self.subject.loss != self.subject.bound_loss:
            return False
        return bool(furthest[0] < 0.9 * self._ceiling[0])
