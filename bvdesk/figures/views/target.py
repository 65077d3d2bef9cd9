"""The dartboard. Each learning set's model is one throw: its errors at two inputs, across and up."""

from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.headlines import WAITING
from bvdesk.figures.marks import (
    Axis,
    Band,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    Text,
    heeding,
    many_lines,
)
from bvdesk.figures.scene import Scene
from bvdesk.figures.ticks import ticks_of
from bvdesk.figures.views.base import View
from bvdesk.figures.views.fits import fits_panel, of_fits
from bvdesk.figures.wording import number
from bvdesk.learning_set import Array

MOST_BOARDS = 4
MOST_THROWS = 200
WIDEST_BOARD = 2.5  # in standard deviations of the target, so that one wild fit does not shrink the rest


def has_target(estimate: Estimate) -> bool:
    return all(
        cases.knows_bayes_model and cases.has_inputs and not cases.class_names and cases.case_count > 1
        for cases in estimate.case_sets
    )


def _shown_rows(scene: Scene) -> list[Row]:
    return scene.rows if len(scene.rows) <= MOST_BOARDS else [scene.row]


def _shows_fits(scene: Scene) -> bool:
    """A single board has room beside it, to show where its throws come from."""
    return len(_shown_rows(scene)) == 1 and len(scene.row.source.input_names) == 1


def target(scene: Scene) -> Figure:
    rows, rings = _shown_rows(scene), _rings(scene.estimate)
    panels = [_board(scene, row, rings) for row in rows]
    if _shows_fits(scene):
        fits, inputs = fits_panel(scene, rows[0]), rows[0].source.test_inputs[aimed_cases(rows[0]), 0]
        rules = [Rule(float(at), dash="dotted", colour="muted", label="the two inputs") for at in inputs]
        panels = [
            replace(fits, marks=[*rules, *fits.marks]),
            replace(panels[0], title=_scores(throws(rows[0])), headline=_headline(scene, rows)),
        ]
    if len(rows) < len(scene.rows):
        panels[0] = heeding(panels[0], "learner")
    if _shows_fits(scene):
        return of_fits(scene, panels)
    return Figure(panels, per_row=2 if len(rows) == 4 else len(rows), headline=_headline(scene, rows))


def _headline(scene: Scene, rows: list[Row]) -> str:
    landed = [_landed(throws(row)) for row in rows]
    if min(map(len, landed)) < 2:
        return WAITING
    if len(rows) > 1:
        return f"Closest throws: {rows[int(np.argmin([np.square(one).mean() for one in landed]))].learner}"
    is_off = np.square(landed[0].mean(axis=0)).sum() > landed[0].var(axis=0, ddof=1).sum()
    return (
        "The darts miss more by aim than by scatter"
        if is_off
        else "The darts miss more by scatter than by aim"
    )


def aimed_cases(row: Row) -> Array:
    """Two of the cases whose predictions were kept: at the quartiles of one input, or of the Bayes model."""
    cases, count = row.source, row.watched.shape[1]
    values = cases.test_inputs[:, 0] if len(cases.input_names) == 1 else cases.truth[:, 0]
    quartiles = np.sort(values)[[len(values) // 4, 3 * len(values) // 4]]
    first, seconds = np.argsort(np.abs(values[:count] - quartiles[:, None]), axis=1)[:, :2]
    return np.array([first[0], seconds[int(seconds[0] == first[0])]])


def throws(row: Row, cases: Array | None = None) -> Array:
    """(sets, 2): each model's prediction minus the Bayes model's, at the two cases. NaN if its fit failed."""
    cases = aimed_cases(row) if cases is None else cases
    return np.asarray(row.watched[:MOST_THROWS, cases, 0] - row.source.truth[cases, 0])


def _landed(points: Array) -> Array:
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def _rings(estimate: Estimate) -> list[tuple[float, str]]:
    """Their radii and labels. They are the same for all rows, so that the board holds still."""
    aims = {cases: aimed_cases(row) for cases, row in {row.source: row for row in estimate.rows}.items()}
    distances = (np.sort(np.hypot(*_landed(throws(row, aims[row.source])).T)) for row in estimate.rows)
    reach = max((some[int(0.95 * len(some))] for some in distances if len(some)), default=0.0)
    spread = max(np.sqrt(one.truth.var() + (0 if one.noise is None else one.noise.mean())) for one in aims)
    reach = float(min(reach, WIDEST_BOARD * spread))
    reach = reach if 1e-9 * spread < reach < 1e150 else 1.0
    step = ticks_of(Axis("", 0, reach), 4)[1][0]
    return [(count * step, number(count * step)) for count in range(1, int(np.ceil(reach / step)) + 1)]


def _scores(points: Array) -> str:
    """The distance of the average throw from the centre, and the root mean squared distance from that."""
    points = _landed(points)
    if len(points) < 2:
        return "Too few throws"
    off, scatter = np.hypot(*points.mean(axis=0)), np.sqrt(points.var(axis=0, ddof=1).sum())
    # The average throw is known to within scatter / √n, which sets the last digit.
    decimals = -int(np.floor(np.log10(max(3 * scatter / np.sqrt(len(points)), off / 100, 1e-12))))
    return f"Off centre {number(round(off, decimals))}, scatter {number(scatter, 2)}"


def _board(scene: Scene, row: Row, rings: list[tuple[float, str]]) -> Panel:
    radius, every = rings[-1][0], throws(row)
    turn = np.linspace(0, 2 * np.pi, 121)
    radii = np.array([size for size, _ in rings])[:, None]
    half = turn[:61]
    marks: list[Mark] = [
        Band(size * np.cos(half), -size * np.sin(half), size * np.sin(half), colour="bayes", opacity=0.06)
        for size, _ in rings
    ]
    marks.append(
        Line(*many_lines(radii * np.cos(turn), radii * np.sin(turn)), 1, colour="bayes", opacity=0.5)
    )
    cross = radius * np.array([-1, 1, np.nan, 0, 0])
    marks.append(Line(cross, cross[::-1], 1, colour="bayes", opacity=0.5))
    marks.append(Text(0.7 * radius, -0.7 * radius, rings[-1][1], anchor=(0, 0)))

    def on_board(points: Array) -> tuple[Array, Array]:
        """A throw that misses the board is drawn at its rim."""
        x, y = points.T / np.maximum(1, np.hypot(*points.T) / (1.04 * radius))
        return x, y

    points = _landed(every)
    misses = np.hypot(*points.T) > 1.04 * radius
    marks.append(
        Points(*on_board(points[~misses]), size=6, colour="variance", opacity=0.6, label="one set's model")
    )
    if misses.any():
        marks.append(
            Points(*on_board(points[misses]), "triangle", 8, colour="variance", label="off the board")
        )
    if _shows_fits(scene) and not scene.own_set(row) and (shown := scene.set_number(row)) < len(every):
        marks.append(Points(*on_board(every[[shown]]), "ring", 13, label=f"set {shown + 1}"))
    if len(points):
        x, y = on_board(points.mean(axis=0, keepdims=True))
        marks.append(Line(np.append(0.0, x), np.append(0.0, y), 2.6, colour="bias2"))
        marks.append(Points(x, y, "diamond", 15, colour="bias2", label="average fit"))
    marks.append(Points(np.zeros(1), np.zeros(1), size=9, colour="bayes", label="truth"))
    x_axis, y_axis = (Axis(label, -1.1 * radius, 1.1 * radius, ticks=()) for label in _axis_labels(row))
    return Panel(f"{scene.name_of(row)}: {_scores(every).lower()}", x_axis, y_axis, marks, is_square=True)


def _axis_labels(row: Row) -> list[str]:
    cases = row.source
    if len(cases.input_names) > 1:
        return [f"error at case {case + 1}" for case in aimed_cases(row)]
    return [
        f"error at {cases.input_names[0]} = {number(at, 2)}" for at in cases.test_inputs[aimed_cases(row), 0]
    ]


# A report has the fits, which this repeats.
TARGET = View("target", "Dartboard", "Fits", target, has_target, is_in_report=False)
