"""Classes over two inputs: boundaries, and maps of the terms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bvdesk.decomposition.accumulator import Accumulator
from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.predictions import Predictions, score
from bvdesk.decomposition.summary import summarise
from bvdesk.decomposition.terms import Terms
from bvdesk.decomposition.truth import Truth
from bvdesk.engine.estimate import Row
from bvdesk.figures.headlines import about_fits, about_terms
from bvdesk.figures.marks import Axis, Figure, Line, Map, Mark, Panel, Points, Symbol, heeding, many_lines
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.shown_set import ShownSet
from bvdesk.figures.wording import number
from bvdesk.learning_set import Array
from bvdesk.problems.base import Source
from bvdesk.problems.display import PLANE_SIDE

BOUNDARIES = 10
MOST_POINTS = 500
_SYMBOLS: tuple[Symbol, ...] = ("circle", "triangle", "square", "diamond")


def plane_panel(source: Source, title: str, marks: list[Mark]) -> Panel:
    assert source.display is not None
    x_axis, y_axis = (
        Axis(
            name,
            centres[0] - (centres[1] - centres[0]) / 2,
            centres[-1] + (centres[1] - centres[0]) / 2,
            is_date=source.is_date(at),
        )
        for at, (name, centres) in enumerate(zip(source.input_names, source.display.axes, strict=True))
    )
    return Panel(title, x_axis, y_axis, marks)


def class_map(scores: Array) -> Map:
    """Each class's colour, as strong as its score. `scores` is (points, classes)."""
    colours = tuple(map(series, range(scores.shape[1])))
    return Map(0.26 * scores.reshape(PLANE_SIDE, PLANE_SIDE, -1) ** 2, colours)


def class_points(source: Source, set_number: int) -> Iterator[Mark]:
    data = source.learning_set(set_number)
    return _by_class(source, data.unprepared_inputs()[:MOST_POINTS], data.y[:MOST_POINTS])


def _by_class(source: Source, x: Array, y: Array) -> Iterator[Mark]:
    for label, name in enumerate(source.class_names):
        own, symbol = x[y == label], _SYMBOLS[label % len(_SYMBOLS)]
        yield Points(
            own[:, 0], own[:, 1], symbol, 7 if len(y) <= 150 else 5, colour=series(label), label=name
        )


def bayes_boundary(source: Source) -> Iterator[Mark]:
    if source.knows_bayes_model and source.display is not None:
        probabilities = source.bayes_model(source.display.points)
        yield Line(*boundary(source, probabilities), 2.6, colour="bayes", label="Bayes boundary")


def boundaries_panel(scene: Scene, row: Row) -> Panel:
    source, layers = row.source, scene.layers
    curves, shown = _fitted(row), ShownSet.of(scene, row)
    marks: list[Mark] = []
    if len(curves) and "average" in layers:
        average = scene.estimate.loss.average_of(curves)
        marks += [
            class_map(average),
            Line(*boundary(source, average), 2.6, colour="bias2", label="average model"),
        ]
    if len(curves) and "others" in layers:
        x, y = np.concatenate([boundary(source, curve) for curve in curves[:BOUNDARIES]], axis=1)
        marks.insert(
            len(marks) // 2, Line(x, y, 1, colour="variance", opacity=0.4, label="individual boundaries")
        )
    if "bayes" in layers:
        marks += bayes_boundary(source)
    if "fit" in layers and shown.curve is not None and np.isfinite(shown.curve).all():
        marks.append(Line(*boundary(source, shown.curve), 2, colour="variance", label=shown.fit_label))
    if "points" in layers:
        marks += _by_class(source, shown.x, shown.y)
    panel = replace(
        plane_panel(source, scene.name_of(row) + shown.remark, marks),
        handles=shown.handles(scene, row),
        headline=about_fits(scene, row, min(BOUNDARIES, len(curves)), "boundary"),
    )
    return heeding(
        panel, "set_number", "points", "fit", "others", "average", *["bayes"] * source.knows_bayes_model
    )


def term_maps(scene: Scene, row: Row) -> Figure:
    """The same sums as over the test cases, taken over the grid for the sets whose predictions were kept."""
    source, curves = row.source, _fitted(row)
    assert source.display is not None
    if len(curves) < 2:
        return Figure([], "Maps take at least two learning sets.")
    loss, truth = (
        scene.estimate.loss,
        Truth(source.bayes_model(source.display.points).T[:, None, :], known=True),
    )
    layout = Layout(loss, 1, *curves.shape[1:])
    accumulator = Accumulator(layout, truth)
    for curve in curves:
        accumulator.add(0, [score(Predictions(curve[None].copy()), layout, truth)])
    terms = Terms(summarise(accumulator), loss, scene.estimate.decomposition).pointwise
    panels = []
    for term in ("noise", "bias2", "variance"):
        values = terms[term].reshape(PLANE_SIDE, PLANE_SIDE)
        most = max(float(np.abs(values).max()), 1e-12)
        helps = np.maximum(-values, 0) * (term == "variance")
        marks: list[Mark] = [
            Map(np.stack([np.maximum(values, 0), helps], axis=2) / most, (term, "helpful_variance"), values),
            *bayes_boundary(source),
        ]
        if helps.any():
            marks.append(
                Points(
                    np.empty(0), np.empty(0), "square", colour="helpful_variance", label="negative: it helps"
                )
            )
        title = f"{scene.title_of(term)}: up to {number(most, 2)}"
        panels.append(heeding(plane_panel(source, title, marks), "learner"))
    return Figure(
        panels,
        f"{scene.name_of(row)}, from the first {len(curves)} learning sets. Stronger colour means more.",
        headline=about_terms(scene, row),
    )


def _fitted(row: Row) -> Array:
    return row.curves[np.isfinite(row.curves).all(axis=(1, 2))]


def boundary(source: Source, scores: Array) -> tuple[Array, Array]:
    """Where the winning class changes, as a broken line."""
    assert source.display is not None
    scores = scores.reshape(PLANE_SIDE, PLANE_SIDE, -1)
    winners = np.unique(scores.argmax(axis=2))
    # The last winner's border consists of the others' borders.
    leads = (scores[..., label] - np.delete(scores, label, axis=2).max(axis=2) for label in winners[:-1])
    segments = np.concatenate(
        [np.empty((0, 2, 2)), *(_zero_crossings(lead, source.display.axes) for lead in leads)]
    )
    return many_lines(segments[..., 0], segments[..., 1])


def _zero_crossings(field: Array, axes: Array) -> Array:
    """Marching squares: (segments, 2 ends, 2 coordinates)."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    side = len(field) - 1
    start = np.stack([field[i : i + side, j : j + side] for i, j in corners], axis=2)
    end = np.roll(start, -1, axis=2)
    # Each cell's sides are crossed an even number of times, so consecutive crossings pair up.
    i, j, edge = np.nonzero((start >= 0) != (end >= 0))
    share = start[i, j, edge] / (start[i, j, edge] - end[i, j, edge])
    place = (
        np.column_stack([i, j]) + corners[edge] + share[:, None] * (corners[(edge + 1) % 4] - corners[edge])
    )
    return np.asarray((axes[:, 0] + place * (axes[:, 1] - axes[:, 0])).reshape(-1, 2, 2))
