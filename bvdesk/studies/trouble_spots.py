"""Finds where a learner errs most: its worst rows, and regions that a small tree picks out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bvdesk.decomposition.full_size.summary import CaseMeans, FullSummary
from bvdesk.decomposition.intervals import Interval, Uncertain, skewed_high
from bvdesk.engine.diagnosed import Region, WorstRow
from bvdesk.engine.estimate import Row
from bvdesk.figures.wording import number
from bvdesk.importing import one_importer
from bvdesk.learning_set import Array
from bvdesk.studies.what_ifs import plain_table
from bvdesk.tables.roles import MAX_CATEGORIES

WORST_ROWS = 10
MOST_CASES = 10_000  # that regions are sought among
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


def worst_rows(row: Row) -> list[WorstRow]:
    source, summary = row.source, row.snapshot.summary
    if not source.row_count or not isinstance(summary, FullSummary):
        return []
    errors, variances, repeats = row.pointwise["error"], _variances(row), summary.predictions[:, row.variant]
    predicted = np.nansum(repeats, axis=0) / (~np.isnan(repeats)).sum(axis=0)
    weighted = np.nan_to_num(errors * (1 if source.weights is None else source.weights))
    # Among equal errors, as under the error rate, the most confidently wrong comes first.
    worst = np.lexsort((np.vecdot(predicted, source.truth) * bool(source.class_names), -weighted))[
        :WORST_ROWS
    ]
    positions, labels = source.case_rows, source.case_labels()

    def shown(outputs: Array) -> str:
        return source.class_names[outputs.argmax()] if source.class_names else number(float(outputs[0]), 4)

    return [
        WorstRow(
            row=positions[case],
            label=str(labels[case]),
            observed=shown(source.truth[case]),
            predicted=shown(predicted[case]),
            error=errors[case],
            cause=cause_of(errors[case], variances[case]),
        )
        for case in worst[weighted[worst] > summary.rounding_error]
    ]


def _variances(row: Row) -> Array:
    return np.asarray(row.snapshot.summary.pointwise[row.group.layout.loss.disagreement_term][row.variant])


def _inputs_of(row: Row) -> Inputs | None:
    source = row.source
    if source.row_count and plain_table(source) is None:
        return None
    places = range(len(source.input_names))
    x, names = source.plotted_inputs[:MOST_CASES], source.input_names
    return Inputs(x, names, list(map(source.categories, places)), list(map(source.is_date, places)))


def regions_of(row: Row) -> list[Region]:
    """The worst first. The tree is grown on half of the cases, and judged on the rest."""
    if (inputs := _inputs_of(row)) is None:
        return []
    errors, variances, truth = (
        row.pointwise["error"][:MOST_CASES],
        _variances(row)[:MOST_CASES],
        row.group.truth,
    )
    first = {
        name: part[..., :MOST_CASES]
        for name in ("values", "weights", "units")
        if (part := getattr(truth, name)) is not None
    }
    cases = CaseMeans(replace(truth, is_balanced=False, **first))
    weights, lots = cases.weights, cases.lots
    is_first_half = (np.random.default_rng(0).permutation(lots.max() + 1) % 2 == 0)[lots]
    with one_importer:
        from sklearn.tree import DecisionTreeRegressor

    known = ~np.isnan(errors) & (weights > 0)
    growing, judging = known & is_first_half, known & ~is_first_half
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
    highest = row.group.layout.loss.highest(row.group.layout.outputs)
    paths, regions = tree.decision_path(x).toarray().T.astype(bool), []

    def mean(mask: Array, values: Array = errors) -> Uncertain:
        return cases.uncertain(np.where(mask, values, np.nan)[None])[0]

    def gap_between(first: Array, second: Array) -> float:
        """On the judging half; 0 unless it is clear."""
        gap = (mean(judging & first) - mean(judging & second)).interval()
        return gap.value if abs(gap.value) > STRICTNESS * gap.half_width else 0.0

    for node, bounds in _leaves(
        tree.tree_, 0, {}, lambda left, right: bool(gap_between(paths[left], paths[right]))
    ):
        inside = paths[node]
        is_worse = (
            gap_between(inside, ~inside) > 0
            and mean(judging & inside).value > LEAST_RATIO * mean(judging).value
        )
        interval, variance = (_positive(mean(known & inside, one), highest) for one in (errors, variances))
        if not (interval and is_worse):
            continue
        words = " and ".join(
            _condition(inputs, *features[at], levels[at], *ends) for at, ends in bounds.items()
        )
        rows = round(inside.mean() * row.source.case_count)
        cause = cause_of(interval.value, variance.value if variance else np.nan)
        regions.append(Region(where=words, rows=rows, error=interval, variance=variance, cause=cause))
    return sorted(regions, key=lambda region: -region.error.value)


def _positive(mean: Uncertain, highest: float) -> Interval | None:
    """That of a positive quantity reaches further up than down."""
    value, reach = float(mean.value), float(mean.half_width())
    high = min(float(skewed_high(value, reach)), highest)
    return Interval(value, max(0.0, value - reach), high) if np.isfinite(reach) else None


def cause_of(error: float, variance: float) -> str:
    if np.isnan(variance):
        return "not measured"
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
