"""Cross-validation against the truth, which only a generated problem can show."""

from contextlib import suppress

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.refits import EstimatesAndTruths, refit
from bvdesk.errors import InputError
from bvdesk.figures.marks import Axis, Figure, Line, Panel, Points, from_zero, many_lines, span
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.folds import is_validation
from bvdesk.figures.views.parts import row_that
from bvdesk.figures.views.selection import candidates_axis, has_selection
from bvdesk.learning_set import Array

SETS, EARLY_SETS, DRAWN_CURVES = 60, 10, 15
WIDEST = 1000  # times the least true error, that the axis shows
CLEAR = 2.5  # standard errors of a correlation


def _has_truth(row: Row) -> bool:
    return is_validation(row) and row.source.knows_bayes_model


def has_validation(estimate: Estimate) -> bool:
    return has_selection(estimate) and any(map(_has_truth, estimate.rows))


def validation(scene: Scene) -> Figure:
    row, found = row_that(scene, _has_truth), []
    for number in range(min(row.sets, SETS if scene.estimate.share_done >= 1 else EARLY_SETS) if row else 0):
        with suppress(InputError):  # the run has counted and reported it
            found.append(refit(scene.estimate, row or scene.row, EstimatesAndTruths(number)))
    pairs = np.array([one for one in found if np.isfinite(one[0]).any()])
    if row is None or len(pairs) < 2:
        return Figure([], "This needs a validation on two learning sets or more.", heeds=("learner",))
    title = "error rate" if row.source.class_names else "squared error"
    return Figure(
        [
            _curves(row, scene.name_of(row), title, *pairs.swapaxes(0, 1)),
            _own_models(title, *pairs.swapaxes(0, 1)),
        ]
    )


def _curves(row: Row, name: str, title: str, estimates: Array, truths: Array) -> Panel:
    assert row.selection is not None
    places, estimate, truth = (
        np.arange(estimates.shape[1], dtype=float),
        estimates.mean(axis=0),
        truths.mean(axis=0),
    )
    best = int(np.argmin(np.nan_to_num(truth, nan=np.inf)))
    marks = [
        Line(
            *many_lines(places, estimates[:DRAWN_CURVES]),
            1,
            colour=series(0),
            opacity=0.4,
            label="one set's estimate",
        ),
        Line(places, estimate, 2.5, colour=series(0), label="mean estimate"),
        Line(places, truth, 2.5, colour="bayes", label="true error"),
    ]
    shown = np.append(estimate, truth)
    # A candidate that explodes leaves the panel, and does not flatten the rest.
    shown = shown[shown <= WIDEST * (truth[best] or np.inf)]
    if 0 < 8 * shown.min() < shown.max():
        y_axis = span(title, shown, [shown.min() / 2], log=True)
    else:
        y_axis = from_zero(title, np.minimum(estimates[:DRAWN_CURVES], 2 * shown.max()), shown)
    hits = (np.nanargmin(estimates, axis=1) == best).mean()
    return Panel(
        name,
        candidates_axis(row.selection),
        y_axis,
        marks,
        controls=("learner",),
        headline=f"Its least estimate is at the best value for {hits:.0%} of the sets",
    )


def _own_models(title: str, estimates: Array, truths: Array) -> Panel:
    chosen = np.arange(len(estimates)), np.nanargmin(estimates, axis=1)
    said, true = estimates[chosen], truths[chosen]
    both = span("", np.minimum(np.append(said, true), 4 * np.median(true) or np.inf))
    ends, ranks = np.array([both.low, both.high]), [one.argsort().argsort() for one in (said, true)]
    correlation = float(np.corrcoef(ranks)[0, 1]) if np.ptp(said) and np.ptp(true) else 0.0
    headline = "An estimate says little about its own model"
    if correlation * np.sqrt(len(said)) > CLEAR:
        headline = "An estimate follows its own model's error"
    return Panel(
        f"Each set's chosen model; rank correlation {correlation:.2f}".replace("-", "−"),
        Axis(f"true {title}", both.low, both.high),
        Axis(f"estimated {title}", both.low, both.high),
        [Line(ends, ends, 1.5, "dashed", colour="muted"), Points(true, said, colour=series(0), opacity=0.7)],
        headline=headline,
    )


VALIDATION = View(
    "validation", "Validation against the truth", "Inside", validation, has_validation, _has_truth
)
