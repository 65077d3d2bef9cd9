"""The model of one learning set: its coefficients, or its tree."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.refits import ModelOf, refit
from bvdesk.figures.arrangement import is_same_quantity, joined
from bvdesk.figures.marks import Figure, Line, Panel, heeding
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.coefficients import MOST_COLUMNS, bars_panel, paths_panel, table_panel
from bvdesk.figures.views.plane import bayes_boundary, boundary, class_map, class_points, plane_panel
from bvdesk.figures.views.trees import diagram_panel, partition
from bvdesk.figures.wording import number
from bvdesk.learners.base import Trait
from bvdesk.learners.explanations import Coefficients, Explanation, RefittedModel, TreeNodes
from bvdesk.learning_set import Array
from bvdesk.problems.base import Cases
from bvdesk.tables.wording import counted

MOST_REFITS = 60


def _is_plane(cases: Cases) -> bool:
    return cases.display is not None and cases.display.is_plane


def has_model(estimate: Estimate) -> bool:
    return any(map(_is_plane, estimate.case_sets)) or any(
        own[0].has(Trait.EXPLAINS) for own in estimate.by_learner
    )


def may_have_model(row: Row) -> bool:
    """Only a fit tells whether a user's estimator has coefficients."""
    may_explain = row.has(Trait.USERS_CODE) and row.source.problem.origin.can_continue
    return row.has(Trait.EXPLAINS) or may_explain or _is_plane(row.source)


def _compared(scene: Scene) -> list[Row]:
    """The focused row, among those whose coefficients stand beside its own: its sweep, or its kind."""
    row = scene.row
    is_tree = any(part.has(Trait.TREE) for part in row.settings.parts())
    if is_tree or row.source.class_names or not row.has(Trait.EXPLAINS):
        return [row]
    rows = scene.estimate.rows_of(row.learner_index, scene.position.line)
    if len(rows) == 1:
        rows = [
            one for one in scene.rows if type(one.settings) is type(row.settings) and one.has(Trait.EXPLAINS)
        ]
    step = -(-len(rows) // MOST_REFITS)
    return [one for place, one in enumerate(rows) if one is row or not (place % step or one.failed)]


def model(scene: Scene) -> Figure:
    row, compared = scene.row, _compared(scene) if may_have_model(scene.row) else []
    models = {one: refit(scene.estimate, one, ModelOf(scene.set_number(one))) for one in compared}
    refitted = models.get(row, RefittedModel(None, None))
    set_number, explanation, curve = scene.set_number(row), refitted.explanation, refitted.curve
    title = f"{scene.name_of(row)}, fitted to set {set_number + 1}"
    panels = []
    if isinstance(explanation, Coefficients):
        panels += _coefficient_panels(scene, title, explanation, models)
    elif isinstance(explanation, TreeNodes):
        panels.append(diagram_panel(title, explanation, row.source.class_names, scene.focus.depth))
    if _is_plane(row.source) and curve is not None:
        panels.append(
            _decision_panel(
                title if not panels else "Its class probabilities", row, set_number, curve, explanation
            )
        )
    if panels and (headline := _headline(explanation)):
        at = len(panels) - 1 if isinstance(explanation, Coefficients) and not _is_plane(row.source) else 0
        panels[at] = replace(panels[at], headline=headline)
    note = "" if panels else f"{row.learner} has no coefficients or single tree to show."
    return Figure([heeding(panel, "set_number") for panel in panels], note, heeds=("learner",))


def _headline(explanation: Explanation | None) -> str:
    if isinstance(explanation, TreeNodes):
        splits = int((explanation.input >= 0).sum())
        return f"This tree has {counted(splits, 'split')}"
    if isinstance(explanation, Coefficients) and explanation.values.size:
        if explanation.about:
            return explanation.about
        largest = explanation.values.flat[np.abs(explanation.values).argmax()]
        return f"This model's largest coefficient is {number(float(largest), 2)}"
    return ""


def _coefficient_panels(
    scene: Scene, title: str, own: Coefficients, refitted: Mapping[Row, RefittedModel]
) -> list[Panel]:
    models = {
        row: one.explanation for row, one in refitted.items() if isinstance(one.explanation, Coefficients)
    }
    bars = bars_panel(title, own, scene.row)
    if len(models) == 1:
        return [bars]
    has_paths = scene.row.position.along is not None and len(own.names) > 1
    has_paths &= all(one.names == own.names for one in models.values())
    table = None if has_paths and len(models) > MOST_COLUMNS else table_panel(scene, models)
    if table or not has_paths:
        return [table or bars]
    paths = paths_panel(scene, models)
    if not is_same_quantity(paths.y, bars.y):
        return [paths, bars]
    return [replace(panel, y=joined([paths.y, bars.y])) for panel in (paths, bars)]


def _decision_panel(
    title: str, row: Row, set_number: int, curve: Array, explanation: Explanation | None
) -> Panel:
    source = row.source
    panel = plane_panel(source, title, [])
    if isinstance(explanation, TreeNodes):
        edges = Line(*partition(explanation, panel.x, panel.y), 1.3, label="the tree's splits")
    else:
        edges = Line(*boundary(source, curve), colour="variance", label="its boundary")
    return replace(
        panel, marks=[class_map(curve), *bayes_boundary(source), edges, *class_points(source, set_number)]
    )


MODEL = View("model", "Model", "Inside", model, has_model, may_have_model)
