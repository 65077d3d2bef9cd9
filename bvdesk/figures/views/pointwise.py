"""The terms at each input, and the histogram of predictions at one of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.dates import date_text, in_calendar
from bvdesk.figures.headlines import WAITING, sentence_case
from bvdesk.figures.marks import (
    Axis,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    categories,
    from_zero,
    heeding,
    histogram,
    span,
)
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.compare import Stack, stacked_panel
from bvdesk.figures.views.fits import in_input_order, learning_range
from bvdesk.figures.views.plane import term_maps
from bvdesk.figures.wording import number
from bvdesk.learning_set import Array

BINS = 16


def has_pointwise(estimate: Estimate) -> bool:
    return all(cases.has_inputs for cases in estimate.case_sets)


def pointwise(scene: Scene) -> Figure:
    row, cases = scene.row, scene.row.source
    if cases.class_names:
        return term_maps(scene, row) if cases.display and cases.knows_bayes_model else _by_class(scene, row)
    rows = scene.rows if len(scene.rows) <= 2 else [row]
    panels = [_terms_panel(scene, one) for one in rows]
    tallest = max((panel.y for panel in panels), key=lambda axis: axis.high)
    panels = [*(replace(panel, y=tallest) for panel in panels), _predictions_panel(scene, row)]
    return Figure(panels, hint="Click a point for the predictions there.")


def _abscissa(scene: Scene, row: Row) -> tuple[Array, str]:
    inputs = row.source.plotted_inputs
    if not inputs.shape[1]:
        return row.source.truth[:, 0], f"observed {row.source.target_name}"
    along = min(scene.focus.input, inputs.shape[1] - 1)
    return inputs[:, along], row.source.input_names[along]


def _along(scene: Scene, row: Row) -> tuple[bool, tuple[str, ...]]:
    """Whether the abscissa holds dates, and its categories if it holds those."""
    along = min(scene.focus.input, row.source.plotted_inputs.shape[1] - 1)
    return (False, ()) if along < 0 else (row.source.is_date(along), row.source.categories(along) or ())


def _input_axis(scene: Scene, row: Row) -> Axis:
    (x, name), (is_date, names) = _abscissa(scene, row), _along(scene, row)
    return categories(name, names, most=12) if names else replace(span(name, x, margin=0.01), is_date=is_date)


def _input_text(scene: Scene, row: Row, value: float) -> str:
    is_date, names = _along(scene, row)
    if names and np.isfinite(value):
        return names[int(value)]
    return date_text(value) if is_date and in_calendar(value) else number(value)


def _case(scene: Scene, row: Row) -> int:
    stops = _abscissa(scene, row)[0][: row.watched.shape[1]]
    if scene.focus.case is None:
        return int(np.argsort(stops)[np.isfinite(stops).sum() // 2 % len(stops)])
    return min(scene.focus.case, len(stops) - 1)


def _terms_panel(scene: Scene, row: Row) -> Panel:
    x = _abscissa(scene, row)[0]
    marks: list[Mark] = []
    pinned = scene.pinned_row
    if pinned and pinned.source.input_names == row.source.input_names:
        marks += [
            Line(at, values, 1.5, "dotted", colour=term, opacity=0.7, label="pinned" * (term == "variance"))
            for term, at, values in _term_curves(scene, pinned)
        ]
    heights = []
    for term, at, values in _term_curves(scene, row):
        marks.append(Line(at, values, colour=term, label=f"{scene.title_of(term)}(x)"))
        if len(at) <= BINS:
            marks.append(Points(at, values, size=5, colour=term))
        known = values[np.isfinite(values)]
        # A spike at an end of the range must not flatten all the rest.
        heights.append(np.minimum(known, 4 * np.percentile(known, 90)) if known.size else known)
    stops = x[: row.watched.shape[1]]
    y_axis = from_zero(
        scene.estimate.loss.title + ", mean by bin" * (len(row.source.input_names) != 1), *heights
    )
    cursor = float(stops[_case(scene, row)])
    return Panel(
        scene.name_of(row),
        _input_axis(scene, row),
        y_axis,
        [*learning_range(row.source, y_axis), *marks],
        "case",
        stops,
        cursor,
        weight=3,
        headline=_about_peak(scene, row),
    )


def _about_peak(scene: Scene, row: Row) -> str:
    curves = [one for one in _term_curves(scene, row) if one[0] != "noise" and np.isfinite(one[2]).any()]
    if not curves:
        return WAITING
    term, at, values = max(curves, key=lambda one: np.nanmax(one[2]))
    place = _input_text(scene, row, float(at[np.nanargmax(values)]))
    return f"{sentence_case(scene.title_of(term))} is largest at {_abscissa(scene, row)[1]} = {place}"


def _term_curves(scene: Scene, row: Row) -> Iterator[tuple[str, Array, Array]]:
    x = _abscissa(scene, row)[0]
    for term in row.parts:
        values = row.pointwise[term]
        if row.source.knows_bayes_model and len(row.source.input_names) == 1:
            order = in_input_order(row)
            at, values = x[order], values[order]
        else:
            at, values = _binned(x, values, _weights(row))
        yield term, at, np.maximum(values, 0)


def _weights(row: Row) -> Array:
    return np.ones(row.source.case_count) if row.source.weights is None else row.source.weights


def _binned(x: Array, values: Array, weights: Array) -> tuple[Array, Array]:
    """Means over bins of equal counts; equal inputs share a bin."""
    known = np.isfinite(x) & np.isfinite(values) & (weights > 0)
    x, values, weights = x[known], values[known], weights[known]
    if not x.size:
        return x, values
    edges = np.unique(x)
    if len(edges) > BINS:
        edges = np.quantile(x, np.arange(BINS) / BINS)
    bins = np.unique(np.searchsorted(edges, x, side="right"), return_inverse=True)[1]
    counts = np.bincount(bins, weights)
    return np.bincount(bins, x * weights) / counts, np.bincount(bins, values * weights) / counts


def _predictions_panel(scene: Scene, row: Row) -> Panel:
    case, cases = _case(scene, row), row.source
    x, name = _abscissa(scene, row)
    predictions, truth = row.watched[:, case, 0], float(cases.truth[case, 0])
    x_axis = span("prediction", predictions, [truth], margin=0.15)
    bars = histogram(predictions, x_axis, "variance", "predictions")
    marks = [
        bars,
        Rule(
            truth,
            dash="solid",
            width=2,
            colour="bayes",
            label="truth" if cases.knows_bayes_model else "observed",
        ),
        Rule(float(row.average_model[case, 0]), width=2, colour="bias2", label="average"),
    ]
    place = f"{name} = {_input_text(scene, row, float(x[case]))}"
    title = f"At {place}" if len(cases.input_names) == 1 else f"A case with {place}"
    title += f": {row.learner}" * (len(scene.rows) == 2)  # the panels beside it show both
    return Panel(
        title,
        x_axis,
        from_zero("density", bars.top),
        marks,
        controls=("learner", "input"),
        headline=(f"Mean {number(float(row.average_model[case, 0]), 2)}; truth {number(truth, 2)}"),
    )


def _by_class(scene: Scene, row: Row) -> Figure:
    cases, points, weights = row.source, row.pointwise, _weights(row)
    labels, stacks = cases.truth.argmax(axis=1), []
    for label, name in enumerate(cases.class_names):
        own = (labels == label) & np.isfinite(points["variance"]) & (weights > 0)
        if own.any():
            stacks.append(
                Stack(
                    name,
                    {term: float(np.average(points[term][own], weights=weights[own])) for term in row.parts},
                )
            )
    if not stacks:
        return Figure([], "The terms per class take at least two learning sets.")
    by = "Bayes class" if cases.knows_bayes_model else "class"
    panel, worst = (
        stacked_panel(scene, f"{scene.name_of(row)}: by {by}", stacks),
        max(stacks, key=lambda one: sum(one.parts.values())),
    )
    return Figure([heeding(replace(panel, headline=f"It errs most on {worst.name}"), "learner")])


POINTWISE = View("pointwise", "Pointwise", "Where", pointwise, has_pointwise)
