"""Inside one learning set's validation: what each fold holds out, and what it scores."""

from collections.abc import Iterator

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.refits import FoldsOf, refit
from bvdesk.figures.marks import (
    Axis,
    Figure,
    Line,
    Map,
    Mark,
    Panel,
    Points,
    Text,
    from_zero,
    many_lines,
    span,
)
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene, value_text
from bvdesk.figures.views.base import View
from bvdesk.figures.views.fits import has_curves
from bvdesk.figures.views.parts import backdrop, placed_rows, row_that, rows_panel, traced
from bvdesk.figures.views.selection import candidates_axis, has_selection
from bvdesk.figures.wording import number
from bvdesk.learners.explanations import Folds
from bvdesk.learning_set import Array

MOST_WRITTEN = 12  # of more folds, only the picked one has its score written
RANGE = 30  # a score further than this factor from the chosen one leaves the plot
HELD_OUT = "train_error"


def is_validation(row: Row) -> bool:
    return row.selection is not None and row.selection.by in ("holdout", "kfold", "loo")


def has_folds(estimate: Estimate) -> bool:
    return has_selection(estimate) and any(map(is_validation, estimate.rows))


def folds(scene: Scene) -> Figure:
    row = row_that(scene, is_validation)
    inside = refit(scene.estimate, row, FoldsOf(scene.set_number(row))) if row else None
    if row is None or row.selection is None or inside is None or not inside.count:
        name = scene.name_of(row or scene.row)
        return Figure([], f"{name} holds no rows out. Choose another learner.", heeds=("learner",))
    count, select = len(inside.scores), row.selection
    picked, candidates = min(max(scene.focus.fold, 0), count - 1), candidates_axis(select)
    chosen = f"{candidates.label} = {value_text(select.values[inside.criterion.chosen])}"
    panels = [
        _split_panel(scene, row, inside, picked),
        _scores_panel(row, inside, picked, candidates, chosen),
    ]
    if inside.curves is not None and has_curves(row):
        marks = list(_fold_marks(scene, row, inside, picked, inside.curves[[picked]]))
        panels.insert(1, backdrop(scene, row, f"Fold {picked + 1}: {chosen}", marks))
    note = f"The first {count} of {inside.count:,} folds are drawn; the mean is over all." * (
        count < inside.count
    )
    hint = f"Beside each fold stands its error at {chosen}. Click a fold to follow it."
    return Figure(
        panels, note, hint, per_row=len(panels), headline=f"On this learning set, validation chooses {chosen}"
    )


def _split_panel(scene: Scene, row: Row, inside: Folds, picked: int) -> Panel:
    # By the fold that holds each row out. With times, the earliest rows are only ever learned from.
    never = -1 if inside.count > 1 and len(inside.scores) == inside.count else len(inside.scores)
    order = np.argsort(
        np.where(inside.held_out.any(axis=0), inside.held_out.argmax(axis=0), never), kind="stable"
    )
    strengths = np.stack([0.3 * inside.learning, 1.0 * inside.held_out], axis=2).transpose(1, 0, 2)[order]
    scores = inside.scores[:, inside.criterion.chosen]
    marks: list[Mark] = [
        Points(np.empty(0), np.empty(0), "square", 11, colour="noise", opacity=0.4, label="learned from"),
        Points(np.empty(0), np.empty(0), "square", 11, colour=HELD_OUT, label="held out"),
    ]
    for fold in range(len(scores)) if len(scores) <= MOST_WRITTEN else [picked]:
        edge = 0.5 if len(scores) <= MOST_WRITTEN else fold / (len(scores) - 1)  # so that it stays inside
        marks.append(Text(1.02, -fold, number(scores[fold], 2), anchor=(0, edge)))
    title = f"{scene.name_of(row)}, on set {scene.set_number(row) + 1}"
    return rows_panel(title, "fold", "rows, by fold", Map(strengths, ("noise", HELD_OUT)), picked, marks, 0.5)


def _fold_marks(scene: Scene, row: Row, inside: Folds, picked: int, curve: Array) -> Iterator[Mark]:
    curve_x, curve_y = traced(scene, row, curve)
    yield Line(curve_x, curve_y, 2, colour="variance", label="this fold's fit")
    scale = 1 if len(inside.rows) <= 150 else 0.6
    for label, own, x, y in placed_rows(scene, row, inside.rows):
        learned, held = own & inside.learning[picked], own & inside.held_out[picked]
        yield Points(
            x[learned], y[learned], "ring", 6 * scale, colour="muted" if label is None else series(label)
        )
        if label is None:
            ends = np.column_stack([y[held], np.interp(x[held], curve_x[:-1], curve_y[:-1])])
            yield Line(*many_lines(x[held, None], ends), 1.6, colour=HELD_OUT)
        name = "" if label is None else f"held out: {row.source.class_names[label]}"
        yield Points(
            x[held],
            y[held],
            "square",
            9 * scale,
            colour=HELD_OUT if label is None else series(label),
            label=name,
        )


def _scores_panel(row: Row, inside: Folds, picked: int, x_axis: Axis, chosen: str) -> Panel:
    mean, best = inside.criterion.scores, [inside.criterion.chosen]
    scores, mean = (np.where(np.isfinite(some), some, np.nan) for some in (inside.scores, mean))
    places = np.arange(len(mean), dtype=float)
    marks: list[Mark] = [
        Line(*many_lines(places, scores), 1, colour=HELD_OUT, opacity=0.4, label="each fold's error"),
        Line(places, scores[picked], 2, colour=HELD_OUT),
        Line(places, mean, 2.8, label="over all folds"),
        Points(places[best], mean[best], "ring", 15),
    ]
    if row.source.class_names or not mean[best] > 0:
        y_axis = from_zero("held-out error" + " rate" * bool(row.source.class_names), scores, mean)
    else:
        near = np.clip(np.append(scores, mean), mean[best] / RANGE, mean[best] * RANGE)
        y_axis = span("held-out squared error", near, log=True)
    return Panel(f"It chooses {chosen}", x_axis, y_axis, marks)


FOLDS = View("folds", "Folds", "Inside", folds, has_folds, is_validation)
