"""Gradient boosting on binned inputs, which stops when held-out rows no longer gain."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learners.no_input import Constants
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter

MOST_ROUNDS = 500
PATIENCE, LEAST_GAIN = 15, 1e-3  # it stops after so many rounds that together gain less than this share
HELD_OUT, MOST_HELD_OUT = 0.2, 10_000
REFITTED_ROWS = 5000  # a smaller set cannot spare the held-out rows, and learns again with them
QUICK_ROWS = 30_000  # on more, larger steps lose little
BINNING_ROWS = 20_000
PREDICTED_ROWS = 4096  # at a time, which stay in the processor's cache


class HistogramBoosting(Learner):
    """Boosting as in LightGBM, of the squared error for numbers and of the log loss for classes."""

    title = "Histogram boosting"
    summary = "Fast gradient boosting for large tables, which finds its own number of trees."
    traits = Trait.COMPILED | Trait.MANY_MODELS | Trait.TUNED
    complexity = ("leaves", 1)
    kind: Literal["histogram_boosting"] = "histogram_boosting"
    leaves: int | None = parameter(
        None,
        "Leaves",
        "The most leaves of a tree. If absent: a third of the square root of the rows, from 4 to 40.",
        low=2,
        high=255,
        slider=(2, 64),
        log=True,
        sweep=(2, 4, 8, 16, 32, 64),
        absent="automatic",
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        if not np.ptp(data.y):
            return Constants(data.targets()[:1])
        return _Boosted(data, variants[0]._leaves(len(data)), np.random.default_rng(seed))

    def _leaves(self, rows: int) -> int:
        return self.leaves or int(np.clip(np.sqrt(rows) / 3, 4, 40))

    def quick_rows(self, shape: Shape) -> int:
        """Far more than is quick: it gains most from many rows, so a small sample cannot judge it."""
        return max(5000, 20_000_000 // (max(10, shape.inputs) * _outputs(shape.classes)))

    def working_bytes(self, shape: Shape, cases: int) -> int:
        rows = shape.learning_size
        histograms = 24 * self._leaves(rows) * shape.inputs * _bins(rows, shape.inputs)
        return super().working_bytes(shape, cases) + histograms

    def longest_step(self, shape: Shape, cases: int) -> float:
        """Growing one tree."""
        return 1e-8 * shape.learning_size * shape.inputs

    def load(self) -> None:
        _load_kernels()


def _outputs(classes: int) -> int:
    return classes if classes > 2 else 1


def _bins(rows: int, inputs: int) -> int:
    return int(np.clip(rows // 8, 16, 255 if inputs <= 200 else 32))


class _Boosted(Fit):
    def __init__(self, data: LearningSet, leaves: int, rng: np.random.Generator) -> None:
        self._classes, self._leaves, self._outputs = data.classes, leaves, _outputs(data.classes)
        self._rate = 0.1 if len(data) <= QUICK_ROWS else 0.2
        sample = data.x[rng.permutation(len(data))[:BINNING_ROWS]]
        self._edges = _edges(sample, _bins(*data.x.shape))
        self._centre, self._scale = (
            (0.0, 1.0) if data.classes else (float(data.y.mean()), float(data.y.std()) or 1.0)
        )
        codes, targets = (
            self._binned(data.x),
            (data.targets().T[-self._outputs :] - self._centre) / self._scale,
        )
        shares = (targets.sum(axis=1) + 0.5) / (len(data) + 1)
        self._start = (
            np.log(shares / (1 - shares) if data.classes == 2 else shares) if data.classes else np.zeros(1)
        )
        held = data.held_out(min(HELD_OUT, MOST_HELD_OUT / len(data)), rng)
        rounds = self._until_no_gain(
            self._rounds(codes[~held], targets[:, ~held]), codes[held], targets[:, held]
        )
        if len(data) <= REFITTED_ROWS:
            rounds = list(islice(self._rounds(codes, targets), len(rounds)))
        self._trees = [np.concatenate(part) for part in zip(*rounds, strict=True)]

    def _binned(self, x: Array) -> Array:
        from bvdesk.learners.compiled import kernel_input
        from bvdesk.learners.trees.histograms import binned

        return binned(kernel_input(x), self._edges)

    def _started(self, rows: int) -> Array:
        return np.repeat(self._start[:, None], rows, axis=1)

    def _expected(self, scores: Array) -> Array:
        """From (outputs, rows) scores to standardised numbers or to probabilities."""
        if self._classes == 2:
            return np.asarray((1 + np.tanh(scores / 2)) / 2)
        if not self._classes:
            return scores
        powers = np.exp(scores - scores.max(axis=0))
        return np.asarray(powers / powers.sum(axis=0))

    def _rounds(self, codes: Array, targets: Array) -> Iterator[tuple[Array, Array]]:
        """The nodes and the values of each round's trees, of which there is one for each output."""
        from bvdesk.learners.trees.histograms import grow

        scores, slopes = self._started(len(codes)), np.ones((len(codes), 2))
        histograms = np.empty((self._leaves, codes.shape[1], self._edges.shape[1] + 1, 3))
        least_rows = int(np.clip(len(codes) // 40, 2, 20))
        for _ in range(MOST_ROUNDS):
            trees = []
            for expected, target, own in zip(self._expected(scores), targets, scores, strict=True):
                checkpoint()
                slopes[:, 0] = expected - target
                if self._classes:
                    slopes[:, 1] = expected * (1 - expected)
                trees.append(grow(codes, slopes, least_rows, self._rate, histograms, own))
            yield np.array([nodes for nodes, _ in trees]), np.array([values for _, values in trees])

    def _until_no_gain(
        self, rounds: Iterator[tuple[Array, Array]], codes: Array, targets: Array
    ) -> list[tuple[Array, Array]]:
        """The rounds up to the least loss on these held-out rows, and at least one."""
        from bvdesk.learners.trees.histograms import add_trees

        scores, kept, losses = self._started(len(codes)), [], []
        for trees in rounds:
            add_trees(codes, *trees, scores)
            kept.append(trees)
            misses = np.abs(self._expected(scores) - targets)
            losses.append((-np.log1p(1e-9 - misses) if self._classes else misses**2).sum())
            if len(kept) > PATIENCE and min(losses[-PATIENCE:]) >= (1 - LEAST_GAIN) * min(losses[:-PATIENCE]):
                break
        return kept[: int(np.argmin(losses)) + 1]

    def predict(self, x: Array) -> Array:
        from bvdesk.learners.trees.histograms import add_trees

        values = np.empty((self._outputs, len(x)))
        for first in range(0, len(x), PREDICTED_ROWS):
            checkpoint()
            codes = self._binned(x[first : first + PREDICTED_ROWS])
            scores = self._started(len(codes))
            add_trees(codes, self._trees[0], self._trees[1], scores)
            values[:, first : first + PREDICTED_ROWS] = self._centre + self._scale * self._expected(scores)
        return np.ascontiguousarray(
            (np.vstack([1 - values, values]) if self._classes == 2 else values).T[None]
        )

    def measures(self, variant: int) -> dict[str, float]:
        return {"iterations": len(self._trees[0]) // self._outputs}


def _edges(sample: Array, bins: int) -> Array:
    """(inputs, bins − 1), ascending: halfway between distinct values, and padded with infinity."""
    edges = np.full((sample.shape[1], bins - 1), np.inf)
    for own, values in zip(edges, np.sort(sample.T), strict=True):
        distinct = np.unique(values)
        below = np.arange(len(distinct) - 1)
        if len(distinct) > bins:
            below = np.unique(
                np.searchsorted(distinct[:-2], values[len(values) * np.arange(1, bins) // bins])
            )
        own[: len(below)] = distinct[below] / 2 + distinct[below + 1] / 2
    return edges


@cache
def _load_kernels() -> None:
    data = LearningSet(np.arange(8.0)[:, None], np.arange(8.0))
    HistogramBoosting().fit(data, 0).predict(data.x)
