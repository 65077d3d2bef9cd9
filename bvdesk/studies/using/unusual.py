"""Tells new rows that are far outside those that were learnt from."""

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.roles import MAX_CATEGORIES
from bvdesk.tables.target_encoding import UNSEEN

BEYOND = 1.0  # standard deviations past either end of an input
FARTHER = 2.0  # times the distance within which 99% of the table's rows have a neighbour
LANDMARKS = 1000
_CELLS = 2_000_000


class Outskirts:
    """A row is unusual if an input lies well past the table's, its category is new, or no row is near it."""

    def __init__(self, dataset: Dataset, rows: Array) -> None:
        x = dataset.x[rows]
        self._has_few = np.array(
            [one is not None and len(one) <= MAX_CATEGORIES for one in dataset.categories]
        )
        self._is_number = np.array([one is None for one in dataset.categories]) & ~np.isnan(x).all(axis=0)
        numbers = x[:, self._is_number]
        self._mean, deviation = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0)
        self._unit = np.where(deviation > 0, deviation, 1.0)
        self._low, self._high = (
            np.nanmin(numbers, axis=0) - BEYOND * deviation,
            np.nanmax(numbers, axis=0) + BEYOND * deviation,
        )
        sample = np.unique(
            self._standard(np.random.default_rng(0).permutation(numbers)[: 2 * LANDMARKS]), axis=0
        )
        self._landmarks = np.random.default_rng(0).permutation(sample)[:LANDMARKS]
        own = self._squared_distances(self._landmarks)
        np.fill_diagonal(own, np.inf)
        # One standard deviation is never far, however closely the rows lie.
        self._reach = max(FARTHER**2 * np.quantile(own.min(axis=1), 0.99), 1.0) if len(own) > 1 else np.inf

    def _standard(self, numbers: Array) -> Array:
        return np.asarray(np.nan_to_num((numbers - self._mean) / self._unit).clip(-1e9, 1e9))

    def _squared_distances(self, points: Array) -> Array:
        marks = self._landmarks
        return np.asarray((points**2).sum(axis=1)[:, None] + (marks**2).sum(axis=1) - 2 * points @ marks.T)

    def of(self, x: Array) -> Array:
        """(rows,) flags. A row with a gap is not judged by its distance."""
        numbers = x[:, self._is_number]
        parts = np.array_split(self._standard(numbers), 1 + len(x) * len(self._landmarks) // _CELLS)
        is_far = np.concatenate([self._squared_distances(part).min(axis=1) > self._reach for part in parts])
        is_past = ((numbers < self._low) | (numbers > self._high)).any(axis=1)
        return np.asarray(
            is_past | (x[:, self._has_few] == UNSEEN).any(axis=1) | (is_far & ~np.isnan(numbers).any(axis=1))
        )
