"""The left-hand side: the problem, the learners and the sweep."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bvdesk.engine.sweep import Sweep, SweptParameter
from bvdesk.errors import InputError
from bvdesk.gui.common.theme import PAD, length
from bvdesk.gui.common.widgets import Choice, down, section
from bvdesk.gui.forms.editors import ListEditor
from bvdesk.gui.forms.form import ROW_GAP, Row, show_fault_in
from bvdesk.gui.panels.learner_panel import LearnerPanel
from bvdesk.gui.panels.problem_panel import ProblemPanel
from bvdesk.parameters import Parameter
from bvdesk.state.desk import Desk
from bvdesk.state.document import Document
from bvdesk.state.editing.sweeps import offered_sweeps, starting_sweep


class SweptRows:
    """The two rows of one swept parameter: which it is, and its values."""

    def __init__(self, document: Document, path: tuple[str, ...], title: str, help: str) -> None:
        self.document, self._path = document, path
        self._swept: SweptParameter | None = None
        self.parameter = Choice("Swept parameter" if len(path) == 1 else "Second swept parameter")
        self.parameter.on_chosen(self._choose)
        self.values = ListEditor(Sweep.parameters()["values"])
        self.rows = [
            Row(title, self.parameter, path, help, subject="Sweep"),
            Row("Values", self.values, (*path, "values"), 'Such as "1, 2, 5", "1..50" or "-4..3 by 0.5".'),
        ]
        for row in self.rows:
            row.title.setMinimumWidth(length(58))
        self.values.edited.connect(self._set_values)
        self.values.refused.connect(self.rows[1].show_fault)

    def show(self, swept: SweptParameter | None) -> None:
        self._swept = swept
        experiment = self.document.experiment
        taken = {axis.swept.parameter for axis in experiment.axes if axis.path != self._path}
        titles = {
            name: _title(name, one) for name, one in offered_sweeps(experiment).items() if name not in taken
        }
        if swept is not None:
            titles.setdefault(swept.parameter, swept.parameter)
            self.values.show_value(swept.values)
        self.parameter.offer(
            [("nothing", None), *((title, name) for name, title in titles.items())], swept and swept.parameter
        )
        self.rows[1].setVisible(swept is not None)
        for row in self.rows:
            row.refresh()

    def _choose(self, name: str | None) -> None:
        if name != (self._swept and self._swept.parameter):
            kept = dict(self._swept or {})  # a second parameter stays
            experiment, tables = self.document.experiment, self.document.tables
            values = name and starting_sweep(experiment, tables, name, offered_sweeps(experiment)[name])
            swept = name and kept | {"parameter": name, "values": values}
            self.rows[0].attempt(lambda: self.document.edit(self._path, swept))

    def _set_values(self, values: object) -> None:
        if self._swept is not None:
            self.rows[1].attempt(lambda: self.document.edit((*self._path, "values"), values))


class SweepPanel(QWidget):
    """The sweep. A second parameter is offered once there is a first."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.along = SweptRows(
            document, ("sweep",), "Over", "Tries many values of one parameter on the same learning sets."
        )
        self.across = SweptRows(
            document,
            ("sweep", "across"),
            "And over",
            "Repeats the sweep at each value of a second parameter, for a map.",
        )
        self.rows = [*self.along.rows, *self.across.rows]
        self.setLayout(down(section("Sweep"), *self.rows, spacing=ROW_GAP))

    def refresh(self) -> None:
        sweep = self.document.experiment.sweep
        self.along.show(sweep)
        self.across.show(sweep.across if sweep else None)
        self.across.rows[0].setVisible(sweep is not None)


def _title(name: str, declared: Parameter) -> str:
    return f"Problem: {declared.title.lower()}" if name.startswith("problem.") else declared.title


class SettingsPanel(QWidget):
    """The problem, learner and sweep panels, one above the other. Out of sight, they do no work."""

    def __init__(self, desk: Desk, offers_kinds: bool) -> None:
        super().__init__()
        self._desk = desk
        self.document = document = desk.document
        self._shape = document.shape
        self._is_behind = True
        self.problem, self.learners, self.sweep = (
            ProblemPanel(document, offers_kinds),
            LearnerPanel(document),
            SweepPanel(document),
        )
        self.setLayout(down(self.problem, self.learners, self.sweep, None, margin=PAD, spacing=PAD + 4))
        self.learners.selected.connect(lambda index: desk.viewpoint.refocus(learner=index))
        desk.replaced.connect(self._begin_work)
        document.changed.connect(self._follow_document)
        desk.runner.planned.connect(self._follow_plan)
        desk.viewpoint.changed.connect(self._follow_focus)

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _begin_work(self) -> None:
        self.learners.index = self._desk.viewpoint.focus.learner or 0

    def _follow_document(self) -> None:
        self._is_behind = not self.isVisible()
        if not self._is_behind:
            self._show_document()

    def _follow_plan(self) -> None:
        if self.document.shape != self._shape:  # the table has only now been read
            self._follow_document()
        elif not self._is_behind:
            self._show_plan()

    def _catch_up(self) -> None:
        if self._is_behind:
            self._is_behind = False
            self._show_document()
            self._show_focus()

    def _show_document(self) -> None:
        self._shape = self.document.shape
        self.setEnabled(self.document.can_run)
        for panel in (self.problem, self.learners, self.sweep):
            panel.refresh()
        self._show_plan()

    def _show_plan(self) -> None:
        if plan := self._desk.runner.plan:
            self.problem.show_plan(plan)

    def _follow_focus(self) -> None:
        self._is_behind |= not self.isVisible()
        if not self._is_behind:
            self._show_focus()

    def _show_focus(self) -> None:
        if self._desk.runner.is_current and (scene := self._desk.viewpoint.scene):
            self.learners.select(scene.learner_index)
            if scene.estimate.origin.is_fitted_here:
                self.problem.picture.show_source(scene.row.source)

    def show_fault(self, error: InputError) -> str:
        """Returns the fault in the panel's words."""
        self._catch_up()
        if error.field[:1] == ("learners",) and len(error.field) > 1:
            self.learners.list.setCurrentRow(int(error.field[1]))
        row = show_fault_in([*self.problem.rows, *self.learners.rows, *self.sweep.rows], error)
        return error.about(row.subject) if row else str(error)
