"""Individual fits on the left and their average on the right, a row for each of a few settings."""

from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.headlines import WAITING, setting_of
from bvdesk.figures.layers import Layer
from bvdesk.figures.marks import Figure, Panel
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.fits import fits_panel
from bvdesk.figures.wording import with_interval

MOST_ROWS = 4


def has_paired(estimate: Estimate) -> bool:
    is_drawn = all(cases.display and cases.knows_bayes_model for cases in estimate.case_sets)
    return is_drawn and len(estimate.rows) > 1


def paired_rows(scene: Scene) -> list[Row]:
    """A short sweep whole. Of a long one, its ends and the cursor, or else its middle."""
    rows = scene.estimate.rows_of(scene.learner_index, scene.position.line)
    if len(rows) == 1:
        rows = scene.rows
    if len(rows) <= MOST_ROWS:
        return rows
    return [rows[0], scene.row if scene.row in rows[1:-1] else rows[len(rows) // 2], rows[-1]]


def paired(scene: Scene) -> Figure:
    rows, panels = paired_rows(scene), []
    is_one_learner = len(rows) > 1 and len({row.learner_index for row in rows}) == 1
    for row in rows:
        name = scene.name_of(row)
        short = name.removeprefix(f"{row.learner}, ") if is_one_learner else name
        variance, bias = (
            f"{scene.title_of(term)} {with_interval(row.terms[term])}" for term in ("variance", "bias2")
        )
        panels += [
            _half(scene, row, ("others",), f"{short}: {variance}", f"{name}: {variance}"),
            _half(scene, row, ("bayes", "average", "bias"), f"their average: {bias}", f"{name}: {bias}"),
        ]
    notes = [f"{rows[0].learner}."] * (is_one_learner and len(scene.rows) > 1)
    if len(scene.row.source.input_names) > 1 and not scene.row.source.class_names:
        notes.append("The curves hold the other inputs at their middle; the terms are over all inputs.")
    note = " ".join(notes)
    return Figure(
        panels,
        note,
        per_row=2,
        heeds=("learner",) * (is_one_learner or len(rows) < len(scene.rows)),
        headline=_headline(scene, rows),
    )


def _headline(scene: Scene, rows: list[Row]) -> str:
    if not all(np.isfinite(row.terms["variance"].value) for row in rows):
        return WAITING
    shaky = max(rows, key=lambda row: row.terms["variance"].value)
    stiff = max(rows, key=lambda row: row.terms["bias2"].value)
    return (
        f"Most variance: {setting_of(scene, shaky)}. Most {scene.title_of('bias2')}: "
        f"{setting_of(scene, stiff)}"
    )


def _half(scene: Scene, row: Row, layers: tuple[Layer, ...], title: str, name: str) -> Panel:
    panel = fits_panel(replace(scene, focus=scene.focus.changed(layers=layers), lit=None, pinned=None), row)
    # With nothing in front of them, the individual fits need not be faint.
    marks = [replace(mark, opacity=0.6) for mark in panel.marks] if "others" in layers else panel.marks
    controls = ("input",) * ("input" in panel.controls)
    return replace(panel, title=title, name=name, marks=marks, controls=controls, handles=None)


# A report has the fits, which this repeats.
PAIRED = View("paired", "Paired", "Fits", paired, has_paired, is_in_report=False)
