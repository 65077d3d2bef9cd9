"""Turns a dataset's rows into finite, standardised inputs, using what one learning set shows and no more."""

from copy import copy
from typing import Self

import numpy as np

from bvdesk.learning_set import Array, Scaling
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.target_encoding import TargetEncoding

_ROUNDING = 4 * np.finfo(np.float64).eps  # a relative spread below this is not a difference in the data
_FARTHEST = 1e12  # standard deviations; keeps the squares of an outlier finite


class Preparation:
    """Fills in, encodes and standardises inputs, as learnt from one learning set.

    A text input becomes one indicator per category or, if it has many, its categories' mean targets. A
    missing number becomes the learning set's mean, and an indicator marks it.

    An input that is constant in the learning set is zero in every row transformed. So each set yields
    the same number of inputs, yet learns nothing from a category that it has not seen.
    """

    def __init__(self, dataset: Dataset, rows: Array) -> None:
        self._x, self._layout = dataset.x, dataset.input_layout
        self._encodings = {
            first: TargetEncoding(dataset, at, rows) for first, at in self._layout.encoded.items()
        }
        self._learnt = self._encoded(dataset.x[rows])
        for first, encoding in self._encodings.items():
            self._learnt[:, first : first + encoding.outputs] = encoding.cross_fitted()
        mean, deviation = _moments(self._learnt)
        self._constant = deviation <= _ROUNDING * np.abs(mean)
        scale, layout = np.where(self._constant, 1.0, deviation), self._layout
        self.scaling = Scaling(layout.names, layout.columns, mean, scale, layout.gap_marks)

    def learning_inputs(self) -> Array:
        """Of the learning set itself, where no row's encoding has seen that row's target."""
        return self._standardised(self._learnt)

    def transform(self, rows: Array) -> Array:
        """Of other rows."""
        return self.of_inputs(self._x[rows])

    def of_inputs(self, x: Array) -> Array:
        """Of rows like the dataset's. `UNSEEN` stands for a category that it lacks."""
        return self._standardised(self._encoded(x))

    def without_rows(self) -> Self:
        """All that `of_inputs` needs, and none of the table."""
        light = copy(self)
        light._x = light._learnt = np.empty(0)
        light._encodings = {first: one.without_rows() for first, one in self._encodings.items()}
        return light

    def _standardised(self, encoded: Array) -> Array:
        with np.errstate(over="ignore"):
            prepared = np.subtract(encoded, self.scaling.offset, order="C")
            prepared /= self.scaling.scale
        np.copyto(prepared, 0.0, where=np.isnan(prepared) | self._constant)
        return np.asarray(np.clip(prepared, -_FARTHEST, _FARTHEST, out=prepared))

    def _encoded(self, x: Array) -> Array:
        """A missing label belongs to no category, so that a blank among ticks still tells rows apart."""
        columns, codes = self._layout.columns, self._layout.codes
        if len(columns) == x.shape[1] and np.isnan(codes).all() and not self._encodings:
            return x
        encoded = x.take(columns, axis=1)
        np.copyto(encoded, encoded == codes, where=~np.isnan(codes))
        marks = encoded[:, len(columns) - self._layout.gap_marks :]
        marks[:] = np.isnan(marks)
        for first, encoding in self._encodings.items():
            means = encoding.of(x[:, columns[first]])
            encoded[:, first : first + means.shape[1]] = means
        return encoded


def _moments(x: Array) -> tuple[Array, Array]:
    """Each column's mean, and its standard deviation once that mean fills the gaps."""
    absent = np.isnan(x)
    count = np.maximum(1, len(x) - absent.sum(axis=0))
    work = np.where(absent, 0.0, x)
    # Dividing by a power of two is exact, and keeps the sums of any finite numbers finite.
    unit = np.ldexp(1.0, np.frexp(np.abs(work).max(axis=0, initial=0.0))[1] - 1)
    work /= unit
    mean = np.zeros(x.shape[1])
    for _ in range(2):  # the second pass removes the rounding of the first, so that a constant leaves zeros
        shift = work.sum(axis=0) / count
        mean += shift
        work -= shift
        np.copyto(work, 0.0, where=absent)
    return mean * unit, np.sqrt(np.einsum("ij,ij->j", work, work) / max(1, len(x))) * unit
