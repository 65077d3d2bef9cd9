"""What the views of an ensemble's members and of a validation's folds have in common."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from bvdesk.engine.estimate import Row
from bvdesk.figures.marks import Axis, Line, Map, Mark, Panel, many_lines
from bvdesk.figures.scene import Scene
from bvdesk.figures.ticks import ticks_of
from bvdesk.figures.views.fits import fits_panel
from bvdesk.figures.views.plane import boundary
from bvdesk.learning_set import Array


def row_that(scene: Scene, suits: Callable[[Row], bool]) -> Row | None:
    """The focused row if it suits. If no learner was chosen, the first that does."""
    rows = [scene.row, *(scene.rows if scene.focus.learner is None else ())]
    return next(filter(suits, rows), None)


def rows_panel(
    title: str,
    part: Literal["member", "fold"],
    label: str,
    cells: Map,
    picked: int,
    marks: Sequence[Mark],
    room: float = 0.0,
) -> Panel:
    """A line of cells for each member or fold, with a cell for each row. `room` is left beside them."""
    count = cells.strengths.shape[1]
    numbers = (
        range(1, count + 1) if count <= 12 else [1, *(int(at) for at, _ in ticks_of(Axis("", 3, count)))]
    )
    y_axis = Axis(part, 0.5 - count, 0.5, ticks=[(1.0 - number, str(number)) for number in numbers])
    cells = replace(cells, strengths=cells.strengths[:, ::-1], extent=(0, 1, y_axis.low, y_axis.high))
    spare = max(0, 4 - count) / 2  # so that one or two lines are not huge
    y_axis = replace(y_axis, low=y_axis.low - spare, high=y_axis.high + spare)
    frame = Line(np.array([0, 1, 1, 0, 0]), 0.48 * np.array([-1, -1, 1, 1, -1]) - picked, 1.8)
    x_axis = Axis(label, -0.01, 1.01 + room, ticks=())
    stops, controls = -np.arange(count, dtype=float), ("learner", "set_number", part)
    return Panel(title, x_axis, y_axis, [cells, frame, *marks], part, stops, controls=controls)


def backdrop(scene: Scene, row: Row, title: str, marks: Sequence[Mark], behind: Sequence[Mark] = ()) -> Panel:
    """The axes of the row's fits, with the Bayes model behind these marks."""
    panel = fits_panel(
        replace(scene, focus=scene.focus.changed(layers=["bayes"]), pinned=None, lit=None), row
    )
    along = ("input",) * ("input" in panel.controls)
    if along and len(row.source.input_names) > 1:
        title += panel.title.removeprefix(scene.name_of(row))
    return replace(panel, title=title, marks=[*behind, *panel.marks, *marks], controls=along, handles=None)


def traced(scene: Scene, row: Row, curves: Array) -> tuple[Array, Array]:
    """(models, display points, outputs) as one line: their curves along an input, or their boundaries."""
    display = row.source.display
    assert display is not None
    if display.is_plane:
        each = (boundary(row.source, curve) for curve in curves if np.isfinite(curve).all())
        x, y = np.concatenate([np.empty((2, 0)), *each], axis=1)
        return x, y
    along = min(scene.focus.input, len(display.axes) - 1)
    return many_lines(display.axes[along], curves[:, display.span(along), 0])


def placed_rows(scene: Scene, row: Row, rows: Array) -> Iterator[tuple[int | None, Array, Array, Array]]:
    """For each class, or for None with one input: which of these rows have it, and where they are drawn."""
    data = row.source.learning_set(scene.set_number(row))
    x, y = data.unprepared_inputs()[rows], data.y[rows]
    for label in range(data.classes):
        yield label, y == label, x[:, 0], x[:, 1]
    if not data.classes and x.shape[1] == 1:
        yield None, np.ones(len(y), bool), x[:, 0], y
