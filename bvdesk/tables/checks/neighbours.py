"""Measures how much a row's nearest neighbour gains from being related to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence, number
from bvdesk.tables.roles import MAX_CATEGORIES
from bvdesk.tables.table import Column

QUERIES = 600  # the first rows of a sample are predicted
MOST_INPUTS = 60
NEAR_IN_TIME = 0.05  # of the rows: how far ahead a forward test lies, on average
LEAST_GAIN = 0.01  # of the loss of a random neighbour; less is no matter, whatever the ratio
LEAST_STANDARD_ERRORS = 3.5


@dataclass(frozen=True, eq=False)
class Gain:
    """The loss of predicting a row by its nearest neighbour, and by its nearest unrelated one."""

    related: float
    unrelated: float
    has_classes: bool
    pairs: Array  # (2, queries): in the sample, each row and its nearest unrelated one

    @property
    def ratio(self) -> float:
        return self.unrelated / self.related if self.related else np.inf

    def sentence(self, otherwise: str) -> str:
        related, unrelated = (
            f"{loss:.1%}" if self.has_classes else number(loss) for loss in (self.related, self.unrelated)
        )
        loss = "an error rate" if self.has_classes else "a squared error"
        return (
            f"Predicting a row by its nearest neighbour gives {loss} of {related}, but {unrelated} "
            f"{otherwise}"
        )


def gain(evidence: Evidence, inputs: Sequence[Column], sample: Array, is_related: Array) -> Gain | None:
    """None unless it is clear and of some size. `is_related` is (queries, rows of the sample).

    Rows that the present group or time already keeps apart are nobody's neighbours.
    """
    checkpoint()
    distances, y = _distances(evidence, inputs, sample), evidence.values(evidence.target, sample)
    groups, times = evidence.design.structure.groups, evidence.design.structure.times
    if groups is not None:
        distances[same(groups[sample])] = np.inf
    if times is not None:
        distances[near_in_time(times[sample])] = np.inf
    nearest = distances.argmin(axis=1)
    distances[is_related] = np.inf
    outside = distances.argmin(axis=1)
    queries = np.flatnonzero(np.isfinite(distances[np.arange(len(outside)), outside]))
    if len(queries) < 20:
        return None

    def losses(neighbours: Array) -> Array:
        own, theirs = y[queries], y[neighbours[queries]]
        return np.asarray(1.0 * (own != theirs) if evidence.has_classes else (own - theirs) ** 2)

    related, unrelated, chance = (
        losses(nearest),
        losses(outside),
        losses(np.roll(np.arange(len(y)), 1)).mean(),
    )
    # Roots, so that a few large errors can neither make nor hide an effect.
    gaps = np.sqrt(unrelated) - np.sqrt(related)
    is_clear = gaps.mean() > LEAST_STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps))
    if not is_clear or unrelated.mean() - related.mean() < LEAST_GAIN * chance:
        return None
    pairs = np.stack([queries, outside[queries]])
    return Gain(float(related.mean()), float(unrelated.mean()), evidence.has_classes, pairs)


def same(values: Array) -> Array:
    return np.asarray(values[:QUERIES, None] == values)


def near_in_time(times: Array) -> Array:
    ranks = np.searchsorted(np.sort(times), times).astype(np.int16)
    return np.asarray(np.abs(ranks[:QUERIES, None] - ranks) <= int(NEAR_IN_TIME * len(times)))


def _distances(evidence: Evidence, inputs: Sequence[Column], sample: Array) -> Array:
    """(queries, rows): squared, less a constant for each query. No row is its own neighbour."""
    some = inputs[:: -(-len(inputs) // MOST_INPUTS)]
    x = np.hstack(
        [_standardised(column, evidence.values(column, sample)) for column in some], dtype=np.float32
    )
    distances = x[:QUERIES] @ (-2 * x.T)
    distances += np.vecdot(x, x)
    np.fill_diagonal(distances, np.inf)
    return np.asarray(distances)


def _standardised(column: Column, values: Array) -> Array:
    present = values[~np.isnan(values)]
    if column.type == "text":
        codes, counts = np.unique(present, return_counts=True)
        return np.asarray(values[:, None] == codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]])
    if not len(present) or present.min() == present.max():
        return np.zeros((len(values), 1))
    largest = np.abs(present).max()  # keeps the squares finite
    values, present = values / largest, present / largest
    return np.asarray(np.nan_to_num((values - present.mean()) / present.std())[:, None])
