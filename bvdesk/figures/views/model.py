"""The model of one learning set: its coefficients, or its tree."""

from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.marks import (
    Axis,
    Boxes,
    Figure,
    Line,
    Mark,
    Panel,
    Text,
    categories,
    columns,
    heeding,
    span,
)
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Needs, Scene
from bvdesk.figures.views.plane import bayes_boundary, boundary, class_map, class_points, plane_panel
from bvdesk.figures.views.trees import diagram_panel, partition
from bvdesk.figures.wording import number
from bvdesk.learners.base import Trait
from bvdesk.learners.explanations import Coefficients, Explanation, TreeNodes
from bvdesk.learning_set import Array
from bvdesk.problems.base import Cases

MOST_LABELLED = 14


def _is_plane(cases: Cases) -> bool:
    return cases.display is not None and cases.display.is_plane


def has_model(estimate: Estimate) -> bool:
    return any(map(_is_plane, estimate.case_sets)) or any(
        own[0].has(Trait.EXPLAINS) for own in estimate.by_learner
    )


def model_needs(scene: Scene) -> Needs:
    explained = (row for row in (scene.row, *scene.rows) if row.has(Trait.EXPLAINS))
    return Needs([scene.row if _is_plane(scene.row.cases) else next(explained, scene.row)])


def model(scene: Scene) -> Figure:
    ((row, refitted),) = scene.models.items()
    set_number, explanation, curve = scene.set_number(row), refitted.explanation, refitted.curve
    title = f"{scene.name_of(row)}, fitted to set {set_number + 1}"
    panels = []
    if isinstance(explanation, Coefficients):
        panels.append(_coefficients_panel(title, explanation, row))
    elif isinstance(explanation, TreeNodes):
        panels.append(diagram_panel(title, explanation, row.source.class_names, scene.focus.depth))
    if _is_plane(row.cases) and curve is not None:
        panels.append(
            _decision_panel(
                title if not panels else "Its class probabilities", row, set_number, curve, explanation
            )
        )
    panels = [heeding(panel, "learner", "set_number") for panel in panels]
    return Figure(panels, "" if panels else f"{row.learner} has no coefficients or single tree to show.")


def _decision_panel(
    title: str, row: Row, set_number: int, curve: Array, explanation: Explanation | None
) -> Panel:
    source = row.source
    panel = plane_panel(source, title, [])
    if isinstance(explanation, TreeNodes):
        edges = Line(*partition(explanation, panel.x, panel.y), 1.3, label="the tree's tests")
    else:
        edges = Line(*boundary(source, curve), colour="variance", label="its boundary")
    return replace(
        panel, marks=[class_map(curve), *bayes_boundary(source), edges, *class_points(source, set_number)]
    )


def _coefficients_panel(title: str, coefficients: Coefficients, row: Row) -> Panel:
    values = coefficients.values
    terms, outputs = values.shape
    is_wide = np.abs(values).max() > 100
    # Coefficients that explode span many powers of ten, in both directions.
    lengths = np.sign(values) * np.log10(1 + np.abs(values)) if is_wide else values
    axis = span("coefficient", [0], lengths, margin=0.25 if terms <= MOST_LABELLED else 0.08)
    if is_wide:
        step = max(1, round((axis.high - axis.low) / 6))
        powers = [power for power in range(int(axis.low), int(axis.high) + 1) if power % step == 0]
        ticks = [(float(power), number(np.sign(power) * 10.0 ** abs(power), 1)) for power in powers]
        axis = Axis("coefficient, on a logarithmic scale", axis.low, axis.high, ticks=ticks)
    places, marks = np.arange(terms, dtype=float), list[Mark]()
    if outputs == 1 and terms <= MOST_LABELLED:
        left, right = np.minimum(lengths[:, 0], 0), np.maximum(lengths[:, 0], 0)
        marks.append(Boxes(left, right, -places - 0.33, -places + 0.33, values[:, 0], colour=series(0)))
        for place, length, value in zip(places, lengths[:, 0], values[:, 0], strict=True):
            text = f"{value:,.2f}".replace("-", "−") if 0.005 <= abs(value) < 1e9 else number(value)
            marks.append(Text(length, -place, f" {text} ", anchor=(float(length < 0), 0.5)))
        return Panel(title, axis, categories("", coefficients.names, downwards=True), marks)
    for output in range(outputs):
        x = places + 0.8 * ((output + 0.5) / outputs - 0.5)
        name = row.source.class_names[output] if outputs > 1 else ""
        marks.append(
            replace(
                columns(x, lengths[:, output], 0.8 / outputs, series(output), name), values=values[:, output]
            )
        )
    return Panel(title, categories("term", coefficients.names, most=8), axis, marks)
