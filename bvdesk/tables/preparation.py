"""Turns a dataset's rows into finite, standardised inputs, using what one learning set shows and no more."""

import numpy as np

from bvdesk.learning_set import Array, Scaling
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.roles import MAX_CATEGORIES

_ROUNDING = 4 * np.finfo(np.float64).eps  # a relative spread below this is not a difference in the data
_FARTHEST = 1e12  # standard deviations; keeps the squares of an outlier finite


class Preparation:
    """Fills in, encodes and standardises inputs, as learnt from one learning set.

    A text input becomes one indicator per category; a missing value becomes the learning set's mean.

    An input that is constant in the learning set is zero in every row transformed. So each set yields
    the same number of inputs, yet learns nothing from a category that it has not seen.
    """

    def __init__(self, dataset: Dataset, rows: Array) -> None:
        self._x = dataset.x
        learning = dataset.x[rows]
        names: list[str] = []
        columns: list[int] = []
        codes: list[float] = []
        for column, (name, labels) in enumerate(zip(dataset.input_names, dataset.categories, strict=True)):
            chosen = [] if labels is None else _commonest(learning[:, column], len(labels))
            names += [name] if labels is None else [f"{name} = {labels[code]}" for code in chosen]
            codes += [np.nan] if labels is None else chosen
            columns += [column] * (len(names) - len(columns))
        self._columns = np.array(columns, dtype=np.intp)
        self._codes = np.array(codes, dtype=np.float64)
        self._is_indicator = ~np.isnan(self._codes)

        mean, deviation = _moments(self._encoded(learning))
        self._constant = deviation <= _ROUNDING * np.abs(mean)
        self.scaling = Scaling(tuple(names), self._columns, mean, np.where(self._constant, 1.0, deviation))

    def transform(self, rows: Array) -> Array:
        prepared = self._encoded(self._x[rows])
        with np.errstate(over="ignore"):
            prepared = np.subtract(prepared, self.scaling.offset, order="C")
            prepared /= self.scaling.scale
        np.copyto(prepared, 0.0, where=np.isnan(prepared) | self._constant)
        return np.clip(prepared, -_FARTHEST, _FARTHEST, out=prepared)

    def _encoded(self, x: Array) -> Array:
        """A missing label belongs to no category, so that a blank among ticks still tells rows apart."""
        if len(self._columns) == x.shape[1] and not self._is_indicator.any():
            return x
        encoded = x.take(self._columns, axis=1)
        np.copyto(encoded, encoded == self._codes, where=self._is_indicator)
        return encoded


def _commonest(codes: Array, categories: int) -> list[int]:
    if categories <= MAX_CATEGORIES:
        return list(range(categories))
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=categories)
    return sorted(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES].tolist())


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
