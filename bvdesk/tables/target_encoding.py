"""Turns a text input of many categories into the categories' mean targets."""

from copy import copy
from typing import Self

import numpy as np

from bvdesk.learning_set import Array, LearningSet
from bvdesk.tables.dataset import Dataset

FOLDS = 5
UNSEEN = -1  # the code of a category that the table lacks


class TargetEncoding:
    """Each mean is shrunk towards the overall one, the more so the fewer and noisier its rows.

    scikit-learn's `TargetEncoder` does the like, but its folds respect neither groups nor time.
    """

    def __init__(self, dataset: Dataset, column: int, rows: Array) -> None:
        classes, self._count = len(dataset.classes or ()), len(dataset.categories[column] or ())
        structure = dataset.design.structure.take(rows)
        self._set = LearningSet(dataset.x[rows, column], dataset.y[rows], classes, rows, structure=structure)
        self._codes = self._numbered(self._set.x)
        self._targets = self._set.targets()[:, classes == 2 :]
        self.outputs = self._targets.shape[1]
        self._means = np.vstack(
            [self._fitted(np.ones(len(rows), bool)), self._targets.mean(axis=0)]
        )  # last: UNSEEN

    def of(self, codes: Array) -> Array:
        """(rows, outputs), for rows that were not learnt from."""
        return np.asarray(self._means[self._numbered(codes)])

    def without_rows(self) -> Self:
        """All that `of` needs."""
        light = copy(self)
        del light._set, light._codes, light._targets
        return light

    def cross_fitted(self) -> Array:
        """For the learning set's own rows, each from other folds. With time, the first get the overall
        mean.
        """
        encoded = np.tile(self._targets.mean(axis=0), (len(self._codes), 1))
        for learning, tested in self._set.folds(FOLDS, np.random.default_rng(0)):
            encoded[tested] = self._fitted(learning)[self._codes[tested]]
        return encoded

    def _numbered(self, codes: Array) -> Array:
        """A gap is a category of its own."""
        return np.nan_to_num(codes, nan=self._count).astype(np.intp)

    def _fitted(self, learning: Array) -> Array:
        """(categories, outputs). A fold's own overall mean would tell a little of the targets that it
        lacks.
        """
        codes, overall = self._codes[learning], self._targets.mean(axis=0)
        counts, means = np.bincount(codes, minlength=self._count + 1), []
        for targets in (self._targets[learning] - overall).T:
            own = np.bincount(codes, targets, len(counts)) / np.maximum(counts, 1)
            within = ((targets - own[codes]) ** 2).sum() / max(1, len(codes) - np.count_nonzero(counts))
            between = counts * max(targets.var() - within, targets.var() / 100)
            means.append(own * np.divide(between, between + within, np.zeros(len(counts)), where=between > 0))
        return np.asarray(overall + np.column_stack(means))
