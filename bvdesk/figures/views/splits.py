"""The score of every split that a tree could make at its root."""

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.marks import Axis, Figure, Line, Mark, Panel, Points, from_zero, shortened, span
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.wording import number
from bvdesk.learners.base import Trait
from bvdesk.learning_set import Array, LearningSet

MOST_INPUTS, OTHER_SETS, MOST_THRESHOLDS = 3, 10, 400  # that are drawn
MOST_WORK = 30_000_000  # rows × inputs × classes


def _is_tree(row: Row) -> bool:
    return row.has(Trait.TREE) and row.source.has_inputs


def has_splits(estimate: Estimate) -> bool:
    return estimate.plan.has_inputs and any(map(_is_tree, estimate.rows))


def split_scores(x: Array, data: LearningSet) -> tuple[Array, Array]:
    """The thresholds between the values of one input, and the share of the impurity that each removes.

    The impurity is the squared error about the mean or, for classes, rows × entropy.
    """
    order = np.argsort(x, kind="stable")
    x, targets = x[order], data.targets()[order]
    cuts = np.flatnonzero(x[1:] > x[:-1])
    if data.classes:
        left, total = np.cumsum(targets, axis=0)[cuts], targets.sum(axis=0)
        whole = float(_entropy(total))
        gains = whole - _entropy(left) - _entropy(total - left)
    else:
        gaps = targets[:, 0] - targets.mean()
        whole = float(gaps @ gaps)
        gains = np.cumsum(gaps)[cuts] ** 2 * (1 / (cuts + 1) + 1 / (len(x) - cuts - 1))
    return (x[cuts] + x[cuts + 1]) / 2, gains / (whole or 1)


def _entropy(counts: Array) -> Array:
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.asarray(-(counts * np.log(np.where(counts > 0, shares, 1))).sum(axis=-1))


def splits(scene: Scene) -> Figure:
    row = next(one for one in (scene.row, *scene.rows, *scene.estimate.rows) if _is_tree(one))
    shown = scene.set_number(row)
    data = row.source.learning_set(shown)
    if data.x.size * data.outputs > MOST_WORK:
        return Figure([], "The learning sets are too large to score every split here.")
    scored = [split_scores(column, data) for column in data.unprepared_inputs().T]
    peaks = np.array([scores.max(initial=0) for _, scores in scored])
    if not peaks.any():
        return Figure([], "No split of this learning set gains anything.", heeds=("set_number",))
    ranked = [int(at) for at in np.argsort(-peaks, kind="stable")[:MOST_INPUTS] if peaks[at] > 0]
    best, names = ranked[0], [shortened(name, 16) for name in data.input_names]
    others = [at for at in range(min(row.sets, OTHER_SETS + 1)) if at != shown][:OTHER_SETS]
    rivals = _same_input(row, others, data.input_names[best])
    y_axis = from_zero(
        f"share of the {'entropy' if data.classes else 'squared error'} removed",
        peaks,
        *(scores for _, scores in rivals),
    )
    thresholds, scores = scored[best]
    own = Panel(
        f"Every split of set {shown + 1}, on its best inputs",
        span("threshold", *(scored[at][0] for at in ranked), margin=0.02),
        y_axis,
        [
            *(_curve(*scored[at], series(rank), names[at]) for rank, at in enumerate(ranked)),
            _peaks([scored[best]], "the best"),
        ],
        controls=("set_number",),
        headline=f"The best split is {names[best]} ≤ {number(float(thresholds[scores.argmax()]))}",
    )
    return Figure([own, _over_sets(names[best], [scored[best], *rivals], y_axis)] if rivals else [own])


def _same_input(row: Row, sets: list[int], name: str) -> list[tuple[Array, Array]]:
    """By its name, since each learning set of a table prepares its own inputs."""
    each = (data for data in map(row.source.learning_set, sets) if name in data.input_names)
    scored = (split_scores(data.unprepared_inputs()[:, data.input_names.index(name)], data) for data in each)
    return [one for one in scored if len(one[0])]


def _over_sets(name: str, scored: list[tuple[Array, Array]], y_axis: Axis) -> Panel:
    peaks = _peaks(scored, "each set's best")
    marks: list[Mark] = [_curve(*one, series(0), opacity=0.35) for one in scored]
    return Panel(
        f"The splits on {name}, in {len(scored)} learning sets",
        span(f"threshold on {name}", *(one[0] for one in scored), margin=0.02),
        y_axis,
        [*marks, peaks],
        headline=f"The peak wanders from {number(peaks.x.min(), 2)} to {number(peaks.x.max(), 2)}",
    )


def _curve(thresholds: Array, scores: Array, colour: str, label: str = "", opacity: float = 1) -> Line:
    drawn = np.union1d(np.arange(0, len(scores), -(-len(scores) // MOST_THRESHOLDS)), [scores.argmax()])
    width = 2 if label else 1
    return Line(thresholds[drawn], scores[drawn], width, colour=colour, label=label, opacity=opacity)


def _peaks(scored: list[tuple[Array, Array]], label: str) -> Points:
    x, y = np.array([(thresholds[scores.argmax()], scores.max()) for thresholds, scores in scored]).T
    return Points(x, y, size=9, label=label)


SPLITS = View("splits", "Candidate splits", "Inside", splits, has_splits, _is_tree, is_in_report=False)
