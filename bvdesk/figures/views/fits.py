"""The Bayes model, one learning set, the individual fits and their average."""

from collections.abc import Iterator, Sequence

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.marks import Axis, Band, Figure, Line, Mark, Panel, Points, heeding, many_lines, span
from bvdesk.figures.scene import Needs, Scene
from bvdesk.figures.views.plane import boundaries_panel
from bvdesk.figures.views.sampling import estimates_panel, votes_panel
from bvdesk.learning_set import Array

MOST_POINTS = 1000
MOST_PANELS = 4
CURVES = 20
CURVE_POINTS = 300


def has_fits(estimate: Estimate) -> bool:
    return all(not (cases.class_names and cases.has_inputs) or cases.display for cases in estimate.case_sets)


def _shown_rows(scene: Scene) -> list[Row]:
    return scene.rows if len(scene.rows) <= MOST_PANELS else [scene.row]


def fits_needs(scene: Scene, rows: Sequence[Row] = ()) -> Needs:
    """The curve of a later learning set was not kept."""
    drawn = [row for row in rows or _shown_rows(scene) if row.cases.display and not row.cases.class_names]
    return Needs([row for row in drawn if row.sets and scene.set_number(row) >= len(row.curves)])


def fits(scene: Scene) -> Figure:
    panels = [fits_panel(scene, row) for row in _shown_rows(scene)]
    return Figure(panels if len(panels) == len(scene.rows) else [heeding(panels[0], "learner")])


def fits_panel(scene: Scene, row: Row) -> Panel:
    cases = row.cases
    if not cases.has_inputs:
        return votes_panel(scene, row) if cases.class_names else estimates_panel(scene, row)
    if cases.class_names:
        return boundaries_panel(scene, row)
    return _slice_panel(scene, row) if cases.knows_bayes_model else _against_observed(scene, row)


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
    x, points = display.axes[along], display.span(along)
    curves = row.curves[:, points, 0]
    number = scene.set_number(row)
    own_curve = row.curves[number] if number < len(row.curves) else None
    if row in scene.models:
        own_curve = scene.models[row].curve

    average_x, average, spread = _average_curve(scene, row, along)
    marks: list[Mark] = [
        Band(
            average_x, average - spread, average + spread, colour="bias2", opacity=0.16, label="± 1 deviation"
        ),
        Line(*many_lines(x, curves[:CURVES]), 1, colour="variance", opacity=0.35, label="individual fits"),
        Line(x, source.bayes_model(display.points[points])[:, 0], 4.5, colour="bayes", label="Bayes model"),
        *_pinned_average(scene, row, along),
        Line(average_x, average, 2.3, colour="bias2", label="average model"),
    ]
    if own_curve is not None:
        marks.append(Line(x, own_curve[points, 0], 2, colour="variance", label=f"fit to set {number + 1}"))
    title = scene.name_of(row)
    if source.shape.inputs == 1:
        data = source.learning_set(number)
        shown = slice(None, None, -(-len(data) // MOST_POINTS))
        marks.append(
            Points(
                data.x[shown, 0],
                data.y[shown],
                "ring",
                7 if len(data) < 200 else 4,
                label=f"set {number + 1}",
            )
        )
    else:
        title += f"; other inputs at {display.axes[0].mean():g}"
    x_axis = span(source.input_names[along], x, margin=0.01)
    return Panel(title, x_axis, _target_axis(row), marks, controls=("input", "set_number"))


def _average_curve(scene: Scene, row: Row, along: int) -> tuple[Array, Array, Array]:
    """With one input the test cases trace it over all sets; a slice has only the sets that were kept."""
    source = row.source
    assert source.display is not None
    if source.shape.inputs == 1 and source.case_count >= CURVE_POINTS and scene.estimate.loss.is_quadratic:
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
    return source.display.axes[along], average, curves.std(axis=0, ddof=1) if len(curves) > 1 else unknown


def _pinned_average(scene: Scene, row: Row, along: int) -> Iterator[Mark]:
    pinned = scene.pinned_row
    if pinned and pinned.cases.knows_bayes_model and pinned.source.shape.inputs == row.source.shape.inputs:
        x, average, _ = _average_curve(scene, pinned, along)
        yield Line(x, average, 2, "dotted", colour="muted", label="pinned average")


def _target_axis(row: Row) -> Axis:
    """From the problem alone, so that a wild fit does not shrink the rest, nor a slider shake the axis."""
    source = row.source
    assert source.noise is not None
    truth, reach = source.truth[:, 0], 2.5 * np.sqrt(source.noise)
    if source.shape.inputs > 1:
        return span(source.target_name, _bulk(truth, 0.01), margin=0.1)
    return span(source.target_name, _bulk(np.append(truth - reach, truth + reach), 0.002), margin=0.08)


def _bulk(values: Array, share: float) -> Array:
    """Without this share at either end. np.quantile would import numpy.ma, and delay the first figure."""
    cut = int(share * len(values))
    return np.sort(values)[[cut, -1 - cut]]


def _against_observed(scene: Scene, row: Row) -> Panel:
    source = row.cases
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
    return Panel(scene.name_of(row), x_axis, y_axis, marks)
