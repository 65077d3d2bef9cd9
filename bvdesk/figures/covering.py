"""What is drawn while a prediction is awaited: the setting, with nothing of the outcome."""

from dataclasses import replace
from textwrap import fill

import numpy as np

from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Axis, Figure, Panel, Text
from bvdesk.figures.scene import Scene, value_text
from bvdesk.figures.views.compare import Stack, compared_rows, stacked_panel
from bvdesk.figures.views.fits import FITS, has_curves
from bvdesk.figures.views.tradeoff import abscissae, is_curve
from bvdesk.problems.generated.formula import Formula
from bvdesk.tables.wording import counted, listed


def covered_figure(scene: Scene, shows_terms: bool = True) -> Figure:
    """The problem and one learning set, if they can be drawn; else the empty axes of the answer.

    A view that shows no terms has other axes, so it gets the problem in words.
    """
    sweep = scene.estimate.sweep
    focus = scene.focus.changed(layers=["points", "bayes"], frames=[])
    if sweep and focus.sweep_index is None:  # left alone, the cursor lies at the least error
        focus = focus.changed(sweep_index=len(sweep.values) // 2, across_index=0)
    scene = Scene(scene.estimate, focus)
    source = scene.row.source
    sizes = {row.source.shape.learning_size for row in scene.estimate.rows}
    setting = source.problem.describe() + f", {counted(max(sizes), 'case')}" * (len(sizes) == 1)
    if sweep and sweep.parameter == "problem":
        setting = listed([value_text(one) for one in sweep.values], 8)
    elif sweep and sweep.parameter == "learning_size":
        setting = f"{source.problem.describe()}, here with {counted(source.shape.learning_size, 'case')}"
    in_words = source.problem.describe() if isinstance(source.problem, Formula) else source.problem.summary
    learners = listed([row.learner for row in scene.rows], 5)
    if has_curves(scene.row) and len(source.input_names) <= 2 and FITS.applies(scene.estimate):
        for panel in figure_of(scene, FITS.name).panels[:1]:
            return Figure(
                [
                    replace(
                        panel, title=f"To be fitted: {learners}", headline=setting, handles=None, controls=()
                    )
                ]
            )
    if not shows_terms:
        bare, summary = (
            Axis("", 0, 1, ticks=()),
            Text(0.5, 0.5, fill(in_words, 44), colour="muted"),
        )
        return Figure([Panel(learners, bare, bare, [summary], headline=setting)])
    if is_curve(scene.estimate):
        x_axis, y_axis = abscissae(scene)[1], Axis(scene.estimate.loss.title, 0, 1, ticks=())
        middle = float(x_axis.value(x_axis.position(np.array([x_axis.low, x_axis.high])).mean()))
        words = f"{fill(in_words, 44)}\n\nThe curves come after your guess."
        marks = [Text(middle, 0.5, words, colour="muted")]
        return Figure([Panel(learners, x_axis, y_axis, marks, headline=setting)])
    rows = compared_rows(scene)
    panel = stacked_panel(scene, in_words, [Stack(scene.name_of(row), {}, remark="?") for row in rows])
    return Figure([replace(panel, x=replace(panel.x, ticks=()), headline=setting)])
