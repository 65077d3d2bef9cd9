"""Fits a learner to a fold's nested learning sets, and keeps each case's losses."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.truth import Truth
from bvdesk.diagnosis.folds import Drawer, Fold, Material
from bvdesk.engine.fit import FitFailed, failures_reported, fit_guard
from bvdesk.errors import InputError
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Array, Shape
from bvdesk.problems.base import observed_truth

EIGHTH, QUARTER, HALF, WHOLE = SIZES = (8, 4, 2, 1)  # a fold's rows, divided by so much
KEPT_REPEATS = 5
LARGEST_PREDICTION = 1e76


@dataclass(frozen=True)
class FoldResult:
    """By each size: the answers of one model, or of two from disjoint sets, each (cases, outputs)."""

    predicted: Mapping[int, list[Array]]
    decided: Mapping[int, list[Array]]
    rows: Mapping[int, float]
    failure: str
    seconds: float


@dataclass(frozen=True, eq=False)
class FoldTask:
    """Call it on any thread, process or machine."""

    learner: Learner
    drawer: Drawer
    shape: Shape
    sets: Mapping[int, list[Array]]
    test_rows: Array
    seed: int
    scikit_settings: Mapping[str, Any] | None

    @classmethod
    def sets_of(cls, material: Material, fold: Fold, sizes: tuple[int, ...]) -> dict[int, list[Array]]:
        first, second = fold.halves
        sets = {
            EIGHTH: [first[: max(2, len(first) // 4)]],
            QUARTER: [half[: len(half) // 2] for half in fold.halves],
            HALF: [first, second],
            WHOLE: [np.concatenate(fold.halves)],
        }
        times = material.structure.times
        return {
            size: [rows if times is None else rows[times[rows].argsort()] for rows in sets[size]]
            for size in sizes
        }

    def __call__(self) -> FoldResult:
        predicted, decided, failure = {}, {}, ""
        with fit_guard([self.learner], self.scikit_settings):
            start = perf_counter()
            for size, sets in self.sets.items():
                try:
                    with failures_reported():
                        answers = [
                            self._answers(rows, self.seed + number) for number, rows in enumerate(sets)
                        ]
                except FitFailed as error:
                    failure = " ".join(str(error).split())[:200]
                else:
                    predicted[size], decided[size] = map(list, zip(*answers, strict=True))
        rows = {size: float(np.mean([len(one) for one in sets])) for size, sets in self.sets.items()}
        return FoldResult(predicted, decided, rows, failure, perf_counter() - start)

    def _answers(self, rows: Array, seed: int) -> tuple[Array, Array]:
        checkpoint()
        draw = self.drawer.draw(rows, self.test_rows)
        if refusal := self.learner.refusal(replace(self.shape, learning_size=len(rows))):
            raise InputError(f"on {len(rows):,} rows it {refusal}")
        fit = self.learner.fit(draw.data, seed)
        predicted = fit.predict(draw.test_x)[0]
        if not np.abs(predicted).max() < LARGEST_PREDICTION:
            raise InputError("its predictions are not finite numbers, or are too large to score")
        return predicted, fit.decide(draw.test_x)[0] if draw.data.classes else predicted


class Measured:
    """One learner's sums over the folds so far, of ("error", size), ("variance", size) and "bound" alike."""

    def __init__(self, material: Material, loss: Loss, bound_loss: Loss, classes: int) -> None:
        self._material, self._loss, self._bound_loss = material, loss, bound_loss
        self._truth = observed_truth(material.y, classes).T[:, None, :]
        # Each holds the sums, then the counts.
        self._sums: dict[object, Array] = defaultdict(lambda: np.zeros((2, len(material.y))))
        self.fold_means: dict[object, list[float]] = defaultdict(list)
        self.rows: dict[int, list[float]] = defaultdict(list)
        self.answers: dict[int, Array] = {}  # by repeat: the whole fold's predictions and decisions, or NaN
        self.failure, self.fits, self.seconds = "", 0, 0.0

    def add(self, fold: Fold, result: FoldResult) -> None:
        self.failure, self.seconds = self.failure or result.failure, self.seconds + result.seconds
        truth = self._truth[..., fold.cases]
        for size, predicted in result.predicted.items():
            self.fits += len(predicted)
            self.rows[size].append(result.rows[size])
            error, variance = _terms(
                self._loss, (result.decided[size] if self._loss.scores_decisions else predicted), truth
            )
            self._add(("error", size), fold, error)
            if variance is not None:
                self._add(("variance", size), fold, variance)
            if size == HALF:
                error, variance = _terms(self._bound_loss, predicted, truth)
                self._add("bound", fold, error - (0 if variance is None else variance))
            if size == WHOLE and fold.repeat < KEPT_REPEATS:
                shape = (2, len(self._material.y), len(truth))
                kept = self.answers.setdefault(fold.repeat, np.full(shape, np.nan))
                kept[:, fold.cases] = predicted[0], result.decided[size][0]

    def _add(self, quantity: object, fold: Fold, values: Array) -> None:
        self._sums[quantity][:, fold.cases] += values, np.ones(len(values))
        weights = self._material.weights[fold.cases]
        self.fold_means[quantity].append(float(values @ weights / weights.sum()) if weights.any() else 0.0)

    def at_cases(self, quantity: object) -> Array | None:
        """(cases,), NaN where a case has not been tested; None if none has."""
        if quantity not in self._sums:
            return None
        sums, counts = self._sums[quantity]
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def _terms(loss: Loss, answers: list[Array], truth: Array) -> tuple[Array, Array | None]:
    """At each case: the models' mean loss and, if there are two, their disagreement."""
    error = loss.at_cases(np.stack(answers), Truth(truth, known=False)).mean(axis=0)
    if len(answers) < 2 or not loss.has_disagreement:
        return error, None
    return error, loss.disagreement(*(loss.encode(one[None].copy(), truth) for one in answers))[0]
