"""The Bayes model, one learning set, the individual fits and their average."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.headlines import WAITING, about_fits
from bvdesk.figures.layers import Layer
from bvdesk.figures.marks import (
    Axis,
    Band,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    heeding,
    many_lines,
    span,
)
from bvdesk.figures.plain_words import PlainWords
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.plane import boundaries_panel
from bvdesk.figures.views.sampling import estimates_panel, votes_panel
from bvdesk.figures.views.shown_set import ShownSet
from bvdesk.learning_set import Array
from bvdesk.problems.base import Cases

MOST_POINTS = 1000
MOST_PANELS = 4
CURVES = 20
CURVE_POINTS = 300
OWN_POINTS = "Your points and their fit count in no estimate: the terms come from random learning sets."


MOST_MARKED = 10  # test points


def has_fits(estimate: Estimate) -> bool:
    return all(not (cases.class_names and cases.has_inputs) or cases.display for cases in estimate.case_sets)


def _shown_rows(scene: Scene) -> list[Row]:
    return scene.rows if len(scene.rows) <= MOST_PANELS else [scene.row]


def has_curves(row: Row) -> bool:
    """Whether its models can be drawn. Some saved work has a display, and no curves on it."""
    return row.source.display is not None and row.curves.shape[1] > 0


def fits(scene: Scene) -> Figure:
    panels = [fits_panel(scene, row) for row in _shown_rows(scene)]
    return of_fits(scene, panels if len(panels) == len(scene.rows) else [heeding(panels[0], "learner")])


def of_fits(scene: Scene, panels: Sequence[Panel]) -> Figure:
    """With a caption if the points are the user's own."""
    is_own = has_curves(scene.row) and scene.own_set(scene.row) and scene.layers & {"points", "fit"}
    hint = "Drag a point. A double click adds one, and a right click deletes one."
    return Figure(panels, OWN_POINTS if is_own else "", hint if panels[0].handles else "")


def fits_panel(scene: Scene, row: Row) -> Panel:
    cases = row.source
    if not cases.has_inputs:
        return votes_panel(scene, row) if cases.class_names else estimates_panel(scene, row)
    if cases.class_names:
        return boundaries_panel(scene, row)
    return _slice_panel(scene, row) if has_curves(row) else _against_observed(scene, row)


def in_input_order(row: Row) -> Array:
    """Enough test cases of a problem with one input to draw a smooth curve through."""
    order = np.argsort(row.source.test_inputs[:, 0])
    return np.asarray(
        order[np.linspace(0, len(order) - 1, min(len(order), CURVE_POINTS)).round().astype(int)]
    )


def _slice_panel(scene: Scene, row: Row) -> Panel:
    source, display = row.source, row.source.display
    assert display is not None
    along = min(scene.focus.input, source.shape.inputs - 1)
    shown, title = ShownSet.of(scene, row), scene.name_of(row)
    if source.shape.inputs > 1:
        title += f"; other inputs at {display.axes[0].mean():g}"
    layered = list(_slice_marks(scene, row, along, shown))
    x_axis = span(source.input_names[along], display.axes[along], margin=0.01)
    y_axis = _target_axis(row)
    return Panel(
        title + shown.remark,
        replace(x_axis, is_date=source.is_date(along)),
        y_axis,
        [
            *learning_range(source, y_axis),
            *_test_points(source, along),
            *(mark for layer, mark in layered if layer is None or layer in scene.layers),
        ],
        controls=("input", "set_number", *(layer for layer, _ in layered if layer)),
        handles=shown.handles(scene, row),
        headline=about_fits(scene, row, min(CURVES, len(row.curves))),
    )


def learning_range(cases: Cases, y_axis: Axis) -> Iterator[Mark]:
    """Its shading, if the test cases have another range."""
    if ends := cases.learning_range:
        reach = 10 * (y_axis.high - y_axis.low)
        low, high = (np.full(2, end) for end in (y_axis.low - reach, y_axis.high + reach))
        yield Band(np.array(ends), low, high, colour="muted", opacity=0.1, label="learning range")


def _test_points(cases: Cases, along: int) -> Iterator[Mark]:
    if cases.are_named and cases.case_count <= MOST_MARKED:
        for at in np.unique(cases.test_inputs[:, along]).tolist():
            yield Rule(at, dash="dotted", colour="muted", label="test point")


def _slice_marks(scene: Scene, row: Row, along: int, shown: ShownSet) -> Iterator[tuple[Layer | None, Mark]]:
    """From the back to the front."""
    source, display = row.source, row.source.display
    assert display is not None
    x, points = display.axes[along], display.span(along)
    average_x, average, spread = _average_curve(scene, row, along)
    is_whole = source.shape.inputs == 1
    yield (
        "variance",
        Band(
            average_x,
            average - spread,
            average + spread,
            colour="variance",
            opacity=0.14,
            label="± 1 deviation",
        ),
    )
    if source.knows_bayes_model:
        bayes = source.bayes_model(display.points[points])[:, 0]
        gap = np.interp(average_x, x, bayes), average
        yield (
            "bias",
            Band(average_x, np.minimum(*gap), np.maximum(*gap), colour="bias2", opacity=0.28, label="bias"),
        )
        if scene.lit == "noise" and is_whole and source.noise is not None:
            cases = in_input_order(row)
            centre, reach = source.truth[cases, 0], np.sqrt(source.noise[cases])
            yield (
                None,
                Band(
                    source.test_inputs[cases, 0], centre - reach, centre + reach, colour="noise", opacity=0.25
                ),
            )
    else:
        cases = in_input_order(row)
        yield (
            "points",
            Points(
                source.test_inputs[cases, 0],
                source.truth[cases, 0],
                size=3.5,
                colour="noise",
                opacity=0.7,
                label="the table's rows",
            ),
        )
    others = many_lines(x, row.curves[:CURVES, points, 0])
    yield "others", Line(*others, 1, colour="variance", opacity=0.35, label="individual fits")
    if source.knows_bayes_model:
        yield "bayes", Line(x, bayes, 3.5, colour="bayes", label="truth")
    for mark in _pinned_average(scene, row, along):
        yield None, mark
    yield "average", Line(average_x, average, 2.3, colour="bias2", label="average fit")
    curve = np.full(len(x), np.nan) if shown.curve is None else shown.curve[points, 0]
    if is_whole:
        ends = np.column_stack([shown.y, np.interp(shown.x[:, 0], x, curve)])
        yield "residuals", Line(*many_lines(shown.x, ends), 1.4, colour="train_error", label="residuals")
    yield "fit", Line(x, curve, 2, colour="variance", label=shown.fit_label)
    if is_whole:
        yield (
            "points",
            Points(shown.x[:, 0], shown.y, "ring", 8 if len(shown.y) < 200 else 4, label=shown.label),
        )


def _average_curve(scene: Scene, row: Row, along: int) -> tuple[Array, Array, Array]:
    """With one input the test cases trace it over all sets; a slice has only the sets that were kept."""
    source = row.source
    assert source.display is not None
    is_traced = source.knows_bayes_model and source.shape.inputs == 1 and source.case_count >= CURVE_POINTS
    is_traced &= not (source.learning_range or source.are_named)
    if is_traced and scene.estimate.loss.is_quadratic:
        cases = in_input_order(row)
        return (
            source.test_inputs[cases, 0],
            row.average_model[cases, 0],
            np.sqrt(row.pointwise["variance"][cases]),
        )
    curves = row.curves[:, source.display.span(along), 0]
    curves = curves[np.isfinite(curves).all(axis=1)]
    unknown = np.full(curves.shape[1], np.nan)
    average = scene.estimate.loss.average_of(curves[..., None])[:, 0] if len(curves) else unknown
    return source.display.axes[along], average, _deviation(row, along) if len(curves) > 1 else unknown


def _deviation(row: Row, along: int) -> Array:
    """On a table only the two sets of a round are independent, and the spread over all is too low."""
    assert row.source.display is not None
    curves = row.curves[:, row.source.display.span(along), 0]
    if row.source.sets_per_round == 2:
        curves = (curves[1::2] - curves[: len(curves) - 1 : 2]) / np.sqrt(2)
        curves = curves[np.isfinite(curves).all(axis=1)]
        return np.asarray(np.sqrt(np.square(curves).sum(axis=0) / len(curves)))
    deviation = np.asarray(curves[np.isfinite(curves).all(axis=1)].std(axis=0, ddof=1))
    if not row.source.folds:
        return deviation
    # Folds share most of their rows. They show where the variance lies, and the terms how large it is.
    at_cases = np.interp(row.source.test_inputs[:, along], row.source.display.axes[along], deviation**2)
    variance = row.terms["variance"].value if row.group.layout.loss.is_quadratic else np.nan
    return np.asarray(deviation * np.sqrt(variance / np.nanmean(at_cases)))


def _pinned_average(scene: Scene, row: Row, along: int) -> Iterator[Mark]:
    pinned = scene.pinned_row
    if (
        pinned
        and has_curves(pinned)
        and not pinned.source.class_names
        and pinned.source.shape.inputs == row.source.shape.inputs
    ):
        x, average, _ = _average_curve(scene, pinned, along)
        yield Line(x, average, 2, "dotted", colour="muted", label="pinned average")


def _target_axis(row: Row) -> Axis:
    """From the problem alone, so that a wild fit does not shrink the rest, nor a slider shake the axis."""
    source = row.source
    if source.noise is None:
        return span(source.target_name, source.truth[:, 0], margin=0.1)
    truth, reach = source.truth[:, 0], 2.5 * np.sqrt(source.noise)
    if source.display and (source.learning_range or source.are_named):
        truth, reach = (
            source.bayes_model(source.display.points)[:, 0],
            np.full(source.display.size, reach.mean()),
        )
    if source.shape.inputs > 1:
        return span(source.target_name, _bulk(truth, 0.01), margin=0.1)
    return span(source.target_name, _bulk(np.append(truth - reach, truth + reach), 0.002), margin=0.08)


def _bulk(values: Array, share: float) -> Array:
    """Without this share at either end. np.quantile would import numpy.ma, and delay the first figure."""
    cut = int(share * len(values))
    return np.sort(values)[[cut, -1 - cut]]


def _against_observed(scene: Scene, row: Row) -> Panel:
    source = row.source
    observed, average = source.truth[:MOST_POINTS, 0], row.average_model[:MOST_POINTS, 0]
    spread = np.sqrt(row.pointwise["variance"][:MOST_POINTS])
    x_axis = span(f"observed {source.target_name}", observed)
    y_axis = span(f"predicted {source.target_name}", observed, margin=0.12)
    ends = np.array([x_axis.low, x_axis.high])
    whiskers = many_lines(observed[:, None], np.column_stack([average - spread, average + spread]))
    marks: list[Mark] = [
        Line(ends, ends, 2, "dashed", colour="bayes", label="perfect prediction"),
        Points(observed, average, size=4.5, colour="bias2", opacity=0.8, label="average prediction"),
    ]
    if scene.estimate.loss.is_quadratic:  # only then is the variance in the target's own units, squared
        marks.insert(0, Line(*whiskers, 1, colour="variance", opacity=0.5, label="± 1 deviation over sets"))
    words, error = PlainWords(scene.estimate.loss), row.terms["error"].value
    headline = f"The {words.noun} is {words.amount(error)}" if np.isfinite(error) else WAITING
    return Panel(scene.name_of(row), x_axis, y_axis, marks, headline=headline)


FITS = View("fits", "Fits", "Fits", fits, has_fits)
