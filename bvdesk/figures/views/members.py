"""Inside one learning set's ensemble: each member's sample, its model, and their average."""

from collections.abc import Iterator

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.refits import MembersOf, refit
from bvdesk.figures.marks import Figure, Line, Map, Mark, Panel, Points
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.fits import has_curves
from bvdesk.figures.views.parts import backdrop, placed_rows, row_that, rows_panel, traced
from bvdesk.figures.views.plane import BOUNDARIES, class_map
from bvdesk.learners.ensembles.bagging import Committee
from bvdesk.learners.ensembles.forests import Forest
from bvdesk.learners.explanations import Members
from bvdesk.learning_set import Array

LISTED_ROWS = 100
# By how often a sample holds a row: its name, the strength of its cell, and the size of its point.
_DRAWS = {1: ("once", 0.3, 6.0), 2: ("twice", 0.65, 8.5), 3: ("more", 1.0, 11.0)}


def is_ensemble(row: Row) -> bool:
    return isinstance(row.settings, Committee | Forest)


def has_members(estimate: Estimate) -> bool:
    ensembles = [row for row in estimate.rows if is_ensemble(row)]
    return bool(ensembles) and all(map(has_curves, ensembles))


def members(scene: Scene) -> Figure:
    if (row := row_that(scene, is_ensemble)) is None:
        return Figure([], f"{scene.row.learner} is no ensemble. Choose another learner.", heeds=("learner",))
    inside = refit(scene.estimate, row, MembersOf(scene.set_number(row)))
    count = len(inside.curves)
    picked = count - 1 if scene.focus.member is None else min(max(scene.focus.member, 0), count - 1)
    own = Line(*traced(scene, row, inside.curves[[picked]]), 2, colour=_colour(row), label="this member")
    panels = [
        _samples_panel(scene, row, inside, picked),
        backdrop(scene, row, f"Member {picked + 1}", [own, *_sample(scene, row, inside.counts[picked])]),
        _average_panel(scene, row, inside, picked + 1 if scene.focus.member is not None else inside.size),
    ]
    note = f"The first {count} of {inside.size:,} members are drawn." * (count < inside.size)
    return Figure(
        panels,
        note,
        "Drag down the samples to add the members one by one.",
        per_row=3,
        headline=f"{inside.size:,} members make one model",
    )


def _colour(row: Row) -> str:
    """Of a member's model. The first class has nearly the members' own."""
    return "ink" if row.source.class_names else "member_error"


def _samples_panel(scene: Scene, row: Row, inside: Members, picked: int) -> Panel:
    data = row.source.learning_set(scene.set_number(row))
    rows = np.arange(min(len(data), LISTED_ROWS))
    label = "rows" if len(rows) == len(data) else f"the first {len(rows)} rows"
    if len(row.source.input_names) == 1:
        rows, label = np.argsort(data.x[rows, 0]), f"{label}, by {row.source.input_names[0]}"
    counts = np.minimum(inside.counts[:, rows].T, 3)
    strengths = np.array([0, *(strength for _, strength, _ in _DRAWS.values())])[counts]
    key = [
        Points(
            np.empty(0),
            np.empty(0),
            "square",
            11,
            colour="member_error",
            opacity=strength,
            label=f"drawn {name}",
        )
        for times, (name, strength, _) in _DRAWS.items()
        if (counts == times).any()
    ]
    title = f"{scene.name_of(row)}: samples of set {scene.set_number(row) + 1}"
    return rows_panel(title, "member", label, Map(strengths[..., None], ("member_error",)), picked, key)


def _sample(scene: Scene, row: Row, counts: Array) -> Iterator[Mark]:
    """A point's area is in proportion to how often it was drawn."""
    scale = 1 if len(counts) <= 150 else 0.6
    for label, own, x, y in placed_rows(scene, row, np.arange(len(counts))):
        colour = "ink" if label is None else series(label)
        if (left_out := own & (counts == 0)).any():
            name = "left out" * (not label)
            yield Points(x[left_out], y[left_out], "ring", 6 * scale, colour=colour, opacity=0.5, label=name)
        for times, (_, _, size) in _DRAWS.items():
            these = own & (np.minimum(counts, 3) == times)
            name = ("in the sample" if label is None else row.source.class_names[label]) * (times == 1)
            yield Points(x[these], y[these], size=size * scale, colour=colour, opacity=0.85, label=name)


def _average_panel(scene: Scene, row: Row, inside: Members, count: int) -> Panel:
    curves = inside.curves[:count]
    drawn = curves[-BOUNDARIES:] if row.source.class_names else curves
    average = inside.combined if count == inside.size else curves.mean(axis=0)
    marks: list[Mark] = [
        Line(*traced(scene, row, drawn), 1, colour=_colour(row), opacity=0.3, label="members"),
        Line(*traced(scene, row, average[None]), 2.6, colour="variance", label="their average"),
    ]
    title = f"The ensemble of {count:,}" if count == inside.size else f"The first {count} of {inside.size:,}"
    return backdrop(scene, row, title, marks, [class_map(average)] if row.source.class_names else [])


MEMBERS = View("members", "Members", "Inside", members, has_members, is_ensemble)
