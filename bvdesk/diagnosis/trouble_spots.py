"""Finds where a learner errs most: a small tree is grown on half of the cases, and judged on the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bvdesk.diagnosis.replicates import Bootstrap
from bvdesk.engine.diagnosed import Region
from bvdesk.figures.wording import number
from bvdesk.importing import one_importer
from bvdesk.learning_set import Array
from bvdesk.tables.roles import MAX_CATEGORIES

LEAVES = 4
LEAST_SHARE, LEAST_CASES = 0.08, 15  # of a leaf
LEAST_RATIO = 1.25  # of a region's error to that of all cases
STRICTNESS = 1.25  # times the 95% interval, since several leaves are tried
Bounds = dict[int, tuple[float, float]]  # by feature


@dataclass(frozen=True, eq=False)
class Inputs:
    """The cases' inputs as the user knows them."""

    x: Array  # (cases, inputs), NaN where missing
    names: Sequence[str]
    categories: Sequence[Sequence[str] | None]
    is_date: Sequence[bool]
    rows_per_case: float  # above 1 if the cases are a sample of the table


def regions_of(
    inputs: Inputs, errors: Array, variances: Array | None, weights: Array, bootstrap: Bootstrap
) -> list[Region]:
    """The worst first."""
    with one_importer:
        from sklearn.tree import DecisionTreeRegressor

    known = ~np.isnan(errors) & (weights > 0)
    growing, judging = known & bootstrap.is_first_half, known & ~bootstrap.is_first_half
    if not inputs.names or min(growing.sum(), judging.sum()) < 2 * LEAST_CASES or not errors[growing].any():
        return []
    features = [
        (at, code) for at, labels in enumerate(inputs.categories) for code in _codes(inputs.x[:, at], labels)
    ]
    # Ranks, since the tree rounds its inputs to single precision. A missing value ranks last.
    levels, ranks = zip(
        *(np.unique(_feature(inputs.x[:, at], code), return_inverse=True) for at, code in features),
        strict=True,
    )
    x, least = np.column_stack(ranks), max(LEAST_CASES, int(LEAST_SHARE * growing.sum()))
    tree = DecisionTreeRegressor(max_leaf_nodes=LEAVES, min_samples_leaf=least, random_state=0)
    # Roots, so that one wild case cannot take a leaf for itself.
    tree.fit(x[growing], np.sqrt(errors[growing] / errors[growing].max()), sample_weight=weights[growing])
    paths, regions = tree.decision_path(x).toarray().T.astype(bool), []

    def mean(mask: Array) -> Array:
        return bootstrap.mean(np.where(mask, errors, np.nan))

    def gap_between(first: Array, second: Array) -> float:
        """On the judging half; 0 unless it is clear."""
        gap = bootstrap.interval(mean(judging & first) - mean(judging & second))
        return gap.value if gap and abs(gap.value) > STRICTNESS * gap.half_width else 0.0

    for node, bounds in _leaves(
        tree.tree_, 0, {}, lambda left, right: bool(gap_between(paths[left], paths[right]))
    ):
        inside = paths[node]
        interval = bootstrap.interval(mean(known & inside), is_positive=True)
        is_worse = (
            gap_between(inside, ~inside) > 0 and mean(judging & inside)[0] > LEAST_RATIO * mean(judging)[0]
        )
        if not (interval and is_worse):
            continue
        variance = (
            None
            if variances is None
            else bootstrap.interval(bootstrap.mean(np.where(inside, variances, np.nan)), True)
        )
        words = " and ".join(
            _condition(inputs, *features[at], levels[at], *ends) for at, ends in bounds.items()
        )
        rows = round(np.count_nonzero(inside) * inputs.rows_per_case)
        cause = cause_of(interval.value, variance.value if variance else 0.0)
        regions.append(Region(where=words, rows=rows, error=interval, variance=variance, cause=cause))
    return sorted(regions, key=lambda region: -region.error.value)


def cause_of(error: float, variance: float) -> str:
    return "variance" if variance > error / 2 else "bias or noise"


def _codes(values: Array, labels: Sequence[str] | None) -> list[int | None]:
    if labels is None:
        return [None]
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=1)
    return [int(code) for code in np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]]


def _feature(values: Array, code: int | None) -> Array:
    return values if code is None else 1.0 * (values == code)


def _leaves(
    tree: Any, node: int, bounds: Bounds, differ: Callable[[int, int], bool]
) -> Iterator[tuple[int, Bounds]]:
    """Of the tree cut back to the tests whose two sides `differ`."""
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0 or not differ(left, right):
        yield node, bounds
        return
    feature, threshold = int(tree.feature[node]), float(tree.threshold[node])
    low, high = bounds.get(feature, (-np.inf, np.inf))
    yield from _leaves(tree, left, bounds | {feature: (low, threshold)}, differ)
    yield from _leaves(tree, right, bounds | {feature: (threshold, high)}, differ)


def _condition(inputs: Inputs, at: int, code: int | None, levels: Array, low: float, high: float) -> str:
    """`low` and `high` lie between ranks."""
    name, labels = inputs.names[at], inputs.categories[at]
    if labels is not None and code is not None:
        return f"{name} {'is' if low > -np.inf else 'is not'} {labels[code]}"

    def shown(rank: float) -> str:
        value, following = levels[int(rank)], levels[int(rank) + 1]
        if inputs.is_date[at]:
            return str(np.datetime64(int(np.floor(value)), "D"))
        texts = (f"{value:.{digits}g}" for digits in range(3, 18))  # the shortest that keeps the same rows
        return next(
            (text for text in texts if value <= float(text) and not float(text) >= following), number(value)
        )

    if high < np.inf:
        return (f"{shown(low)} < " if low > -np.inf else "") + f"{name} ≤ {shown(high)}"
    if np.isnan(levels[int(low) + 1]):
        return f"{name} is missing"
    return f"{name} > {shown(low)}" + " or missing" * bool(np.isnan(levels[-1]))
