"""From each lesson step, every sweep and both ends of every control, and what would be nonsense after them.

`python -m tests.gui.every_click` runs and draws them all, which takes some minutes.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np
from PySide6.QtWidgets import QApplication

from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.sweep import Position
from bvdesk.errors import InputError
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Boxes, Line, Points
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import main_view, views_of
from bvdesk.figures.wording import verdict
from bvdesk.gui.forms.editors import ChoiceEditor, FlagEditor
from bvdesk.gui.forms.form import Field
from bvdesk.gui.panels.settings_panel import SweepPanel
from bvdesk.lessons.lesson import Step, find_control
from bvdesk.problems.table_store import TableStore
from bvdesk.state.document import Document, Saved
from bvdesk.state.editing.dependent_edits import value_at
from bvdesk.state.editing.sweeps import offered_sweeps
from bvdesk.state.place import Place
from bvdesk.storage.work import Work
from tests.lessons.runs import LESSONS

TABLES = TableStore()


@dataclass
class Click:
    lesson: str
    step: Step
    what: str
    after: Experiment
    cursor: Position
    fault: str  # that the control itself showed

    @property
    def kind(self):
        """Equal for clicks that do the same to the same kinds of problem and learner, in the same view."""
        learners = sorted({part.kind for learner in self.after.learners for part in learner.parts()})
        return self.what, self.after.problem.kind, self.step.view, *learners


def clicks():
    """Made with the window's own controls."""
    first = LESSONS["tradeoff"].steps[0]
    document = Document(first.experiment, TABLES, monotonic)
    sweeps = SweepPanel(document)
    for name, lesson in LESSONS.items():
        for index, step in enumerate(lesson.steps):
            for what, row, act in (
                _actions(document, sweeps, Place(Path(name), lesson, index)) if step.experiment else ()
            ):
                _open(document, Place(Path(name), lesson, index))
                cursor = document.cursor
                row.refresh()
                act()
                fault = "" if row.fault.isHidden() else row.fault.text()
                yield Click(f"{name} {index + 1}", step, what, document.experiment, cursor, fault)


def _open(document, place):
    document.load(Work(place.step.experiment, TABLES), place, None, Saved())
    sweep = place.step.experiment.sweep
    document.cursor = Position(0, len(sweep.values) // 2) if sweep else Position()


def _actions(document, sweeps, place):
    experiment, along = place.step.experiment, sweeps.along
    _open(document, place)
    sweeps.refresh()
    offered = [*offered_sweeps(experiment), None]
    for at, (_, name) in enumerate(along.parameter._entries):
        assert name in offered or name == experiment.sweep.parameter
        yield f"sweep {name}", along.rows[0], lambda at=at: along.parameter.activated.emit(at)
    for name in place.step.controls:
        control = find_control(experiment, name)
        _open(document, place)
        field = Field(document, control.path, control.declared)
        field.refresh()
        editor = field.editor
        if isinstance(editor, ChoiceEditor):
            ends = editor.entries[0][1], editor.entries[-1][1]
        elif isinstance(editor, FlagEditor):
            ends = False, True
        else:
            slider = getattr(editor, "slider", None)
            ends = (editor._value_at(0), editor._value_at(slider.maximum())) if slider else ()
        for end in ends:
            yield f"{control.path[-1]} = {end}", field, lambda end=end, editor=editor: editor.edited.emit(end)


def faults_of_settings(click):
    taught, after = click.step.experiment, click.after
    if click.fault and click.what.startswith("sweep"):
        yield click.fault
    for then, now in zip(taught.learners, after.learners, strict=True):
        if now.name and now != then:
            swept = {found[0][0] for axis in after.axes if (found := now.locate(axis.swept.parameter))}
            if any(value != dict(then)[key] and key not in swept for key, value in now):
                yield f"a changed learner is still called {now.name}"
    if taught.sweep and taught.sweep.parameter not in (
        "problem",
        *(axis.swept.parameter for axis in after.axes),
    ):
        name, value = taught.sweep.parameter, taught.sweep.values[click.cursor.along]
        places = [
            ("learners", at, *found[0])
            for at, one in enumerate(after.learners)
            if (found := one.locate(name))
        ]
        for path in places or [tuple(name.split("."))]:
            if value_at(after, path) != value and not click.what.startswith(str(path[-1])):
                yield f"{name} is {value_at(after, path)}, but the cursor was at {value}"


def faults_on_screen(click):
    small = click.after.changed(learning_sets=4, test_size=min(60, click.after.test_size))
    if "learning_size" not in click.what and (small.learning_size or 0) > 100:
        small = small.changed(learning_size=100)
    try:
        estimate = finish(Run(make_plan(small, TABLES)), 1, None, remote=False)
    except InputError as refusal:
        # The end of a slider may ask for the impossible, such as more neighbours than cases.
        yield from [f"is refused: {refusal}"] * click.what.startswith("sweep")
        return
    focus = click.step.revealed_focus
    scene = Scene(estimate, focus if small.sweep == click.step.experiment.sweep else focus.at(Position()))
    views = views_of(estimate)
    for view in {click.step.view if click.step.view in views else main_view(estimate), main_view(estimate)}:
        figure = figure_of(scene, view)
        if not figure.panels and not figure.note:
            yield f"{view} is blank"
        for panel in figure.panels:
            yield from (f"{view}: {fault}" for fault in _faults_of_panel(panel))
    headline, row = verdict(scene), scene.row
    if not headline.startswith(scene.name_of(row)) or re.search(r"\bnan\b|\binf\b", headline):
        yield f"the headline is: {headline}"
    if not re.search(
        rf"N = ({row.source.shape.learning_size}|{row.source.shape.learning_size:,})\b", headline
    ):
        yield f"the headline has another N: {headline}"


def _faults_of_panel(panel):
    def shown(x, y):
        return (
            (panel.x.low <= x)
            & (x <= panel.x.high)
            & (y <= panel.y.high)
            & (panel.y.log | (panel.y.low <= y))
        )

    if not np.isfinite([panel.x.low, panel.x.high, panel.y.low, panel.y.high]).all():
        yield "an axis has no end"
    places = [(mark.x, mark.y) for mark in panel.marks if isinstance(mark, Line | Points)]
    places += [(mark.left, mark.bottom) for mark in panel.marks if isinstance(mark, Boxes)]
    if places and not any(shown(x, y).any() for x, y in places):
        yield "nothing lies between the axes"
    for error in (mark for mark in panel.legend if panel.picks == "sweep" and mark.colour == "error"):
        y = error.y[np.isfinite(error.y)]
        if y.size and shown(error.x, error.y).sum() < min(2, y.size):
            yield "the error is off the scale"
        if (
            y.size
            and not panel.y.log
            and 1e-9 < y.min() < panel.y.high / 150
            and np.median(y) < panel.y.high / 50
        ):
            yield "one value flattens the error"


def faults(is_run=lambda click: True):
    """Clicks of one kind are run and drawn once."""
    seen = set()
    for click in clicks():
        found = [*faults_of_settings(click)]
        if click.kind not in seen and is_run(click):
            seen.add(click.kind)
            found += faults_on_screen(click)
        yield from (f"{click.lesson}, {click.what}: {fault}" for fault in found)


if __name__ == "__main__":
    application = QApplication([])
    for line in faults():
        print(line, flush=True)
