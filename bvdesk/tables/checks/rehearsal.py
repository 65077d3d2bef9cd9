"""Tries a split or a set of inputs on a small forest, to see whether the error moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learning_set import Array, LearningSet
from bvdesk.tables.checks.evidence import Evidence, ranks
from bvdesk.tables.table import Column

ROWS, LEAST_ROWS, FOLDS, TREES = 1500, 30, 5, 8
MOST_TRIED = 10  # inputs at a node
MOST_CLASSES = 6  # rarer ones are pooled
CLEAR = 3.0  # standard errors
LEAST_GAP = 0.005  # of the baseline's error; less is no matter, whatever the ratio


@dataclass(frozen=True, eq=False)
class Losses:
    """Of each rehearsed row, as a share of the baseline's error."""

    misses: Array  # (rows, outputs)

    @cached_property
    def values(self) -> Array:
        return np.asarray((self.misses**2).sum(axis=1))

    def knowing(self, blocks: Array) -> "Losses":
        """With each row corrected by how the others of its block were missed, as a learner of categories
        can.
        """
        which = np.unique(blocks, return_inverse=True)[1]
        sums = np.column_stack([np.bincount(which, one) for one in self.misses.T])
        return Losses(self.misses - (sums[which] - self.misses) / np.bincount(which)[which, None])

    @property
    def error(self) -> float:
        return float(self.values.mean())

    def over(self, other: "Losses") -> float:
        """The ratio of the errors, or 1 if their difference is unclear or tiny."""
        gaps = np.sqrt(self.values) - np.sqrt(other.values)  # a few large errors can neither make nor hide it
        is_clear = gaps.mean() > CLEAR * gaps.std() / np.sqrt(len(gaps))
        return (
            self.error / max(other.error, 1e-4) if is_clear and self.error - other.error > LEAST_GAP else 1.0
        )


def shuffled_folds(blocks: Array) -> Array:
    """Equal blocks share a fold."""
    numbers = np.unique(blocks, return_inverse=True)[1]
    return np.asarray((np.random.default_rng(0).permutation(numbers.max() + 1) % FOLDS)[numbers])


def stretches(evidence: Evidence, at: Array, times: Array) -> Array:
    """Folds of consecutive times. They are taken within each class, as a table may be sorted by class."""
    folds, y = np.zeros(len(at), int), evidence.values(evidence.target, at)
    for part in (y == one for one in np.unique(y)) if evidence.has_classes else [np.ones(len(at), bool)]:
        folds[part] = ranks(times[part]) * FOLDS
    return folds


def usual_folds(evidence: Evidence, at: Array) -> Array:
    """Under the table's own group or time, if it has one."""
    groups, times = evidence.design.structure.groups, evidence.design.structure.times
    if groups is None and times is not None:
        return stretches(evidence, at, times[at])
    return shuffled_folds(at if groups is None else groups[at])


def rehearsed(evidence: Evidence, inputs: Sequence[Column], at: Array, folds: Array) -> Losses:
    """Inputs and a numeric target are taken as ranks, so that no tail decides."""
    x = np.column_stack([ranks(values) for values in evidence.matrix(inputs, at)])
    y, classes = ranks(evidence.values(evidence.target, at)), 0
    if evidence.has_classes:
        _, which, counts = np.unique(y, return_inverse=True, return_counts=True)
        y = np.minimum(np.argsort(-counts, kind="stable").argsort(), MOST_CLASSES - 1)[which]
        classes = int(y.max()) + 1
    data = LearningSet(x, y, classes)
    forest = parse_learner(
        {"kind": "extra_trees", "size": TREES, "inputs_tried": min(len(inputs), MOST_TRIED)}
    )
    forest.load()
    targets = data.targets()
    predicted = np.tile(targets.mean(axis=0), (len(y), 1))
    baseline = float(((predicted - targets) ** 2).sum(axis=1).mean())
    for tested in (folds == fold for fold in range(FOLDS)):
        checkpoint()
        if baseline and tested.any() and not tested.all():
            predicted[tested] = forest.fit(data.take(np.flatnonzero(~tested)), 0).predict(x[tested])[0]
    return Losses((predicted - targets) / np.sqrt(baseline or 1.0))
