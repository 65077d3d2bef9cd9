"""The few settings that a lesson's step keeps at hand."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from bvdesk.gui.common.widgets import clear
from bvdesk.gui.forms.editors import ChoiceEditor, NumberEditor
from bvdesk.gui.forms.form import Field
from bvdesk.lessons.lesson import find_control
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place


class StepControls(QWidget):
    """It has none while the settings are no longer the step's."""

    def __init__(self, desk: Desk, layout: QBoxLayout) -> None:
        super().__init__()
        self._document, self._runner, self._layout = desk.document, desk.runner, layout
        self.fields: list[Field] = []
        self._built_for: Place | None = None
        self.setLayout(layout)
        desk.document.changed.connect(self._show_document)
        desk.runner.planned.connect(self._show_plan)

    def _show_document(self) -> None:
        experiment = self._document.experiment
        place = self._document.place if self._document.follows_lesson else None
        if place is not self._built_for:
            self._built_for = place
            self._build(place)
        for field in self.fields:
            field.refresh()
            if field.path[0] == "learners" and len(experiment.learners) > 1:
                field.title.setText(
                    f"{experiment.learner_names()[int(field.path[1])]}: {field.declared.title}".replace(
                        "&", "&&"
                    )
                )
        self._show_plan()

    def _build(self, place: Place | None) -> None:
        clear(self._layout)
        found = (
            filter(None, (find_control(place.step.experiment_or_idle, name) for name in place.step.controls))
            if place
            else ()
        )
        controls = sorted(found, key=lambda one: one.path[1] if one.owner else -1)
        self.fields = [Field(self._document, one.path, one.declared) for one in controls]
        for field in self.fields:
            field.may_sweep = False
            field.title.setWordWrap(isinstance(field.editor, ChoiceEditor))
            self._layout.addWidget(field)

    def _show_plan(self) -> None:
        plan = self._runner.plan if self._document.experiment.learning_size is None else None
        for field in self.fields:
            if plan and field.path == ("learning_size",) and isinstance(field.editor, NumberEditor):
                field.editor.show_default(plan.sources[0].shape.learning_size)
