"""Asks a lecturer for the text that turns an experiment into a lesson."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from bvdesk.engine.experiment import Experiment
from bvdesk.figures.scene import Focus
from bvdesk.gui.common.widgets import MUTED, label
from bvdesk.gui.document import Place
from bvdesk.gui.forms.form import is_swept
from bvdesk.lessons.lesson import Lesson, find_control


def _control_names(experiment: Experiment) -> list[str]:
    names = [
        "learning_size",
        "learning_sets",
        *(f"problem.{name}" for name in experiment.problem.parameters()),
    ]
    for number, learner in enumerate(experiment.learners, start=1):
        for depth, part in enumerate(learner.parts()):
            names += [f"learners.{number}.{'base.' * depth}{name}" for name in part.parameters()]
    return names


def _unwrapped(text: str) -> str:
    """Without the line breaks that only kept the file's lines short."""
    return re.sub(r"(?<=\S)\n(?!\n|- ) *", " ", text)


class LessonDialog(QDialog):
    """Asks for a lesson's title and text."""

    def __init__(
        self, experiment: Experiment, view: str, focus: Focus, place: Place | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save as lesson")
        self.resize(600, 620)
        self._step = {
            "experiment": experiment.model_copy(update={"title": None}),
            "view": view,
            "focus": focus,
        }
        old = place.lesson if place else None
        self.title = QLineEdit(experiment.title or "")
        self.topic = QLineEdit("My lessons")
        self.question = QLineEdit(old.question if old else "")
        self.text, self.tries, self.answer = (QPlainTextEdit(tabChangesFocus=True) for _ in range(3))
        self.text.setPlainText(_unwrapped(place.step.text) if place else "")
        self.tries.setPlainText("\n".join(" ".join(one.split()) for one in old.tries) if old else "")
        self.tries.setPlaceholderText("One on each line")
        self.answer.setPlainText(_unwrapped(old.answer) if old else "")
        self.controls = QListWidget()
        for name in _control_names(experiment):
            control = find_control(experiment, name)
            if (
                control
                and control.declared.numeric
                and control.declared.slider
                and not is_swept(experiment, control.path)
            ):
                item = QListWidgetItem(
                    ": ".join(filter(None, (control.owner, control.declared.title))), self.controls
                )
                item.setData(Qt.ItemDataRole.UserRole, name)
                is_on = name in place.step.controls if place else name == "learning_size"
                item.setCheckState(Qt.CheckState.Checked if is_on else Qt.CheckState.Unchecked)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        for title, widget in (
            ("&Title", self.title),
            ("To&pic", self.topic),
            ("&Question", self.question),
            ("What to &look at", self.text),
            ("Things to t&ry", self.tries),
            ("&Answer", self.answer),
            ("Sli&ders at hand", self.controls),
        ):
            form.addRow(title, widget)
        form.addRow(
            label(
                "Texts may hold **bold**, *italics* and formulas such as $σ^2 / N$. "
                "The lesson opens on the present view.",
                MUTED,
            )
        )
        form.addRow(buttons)

    def lesson(self) -> Lesson:
        items = (self.controls.item(row) for row in range(self.controls.count()))
        controls = [
            item.data(Qt.ItemDataRole.UserRole)
            for item in items
            if item.checkState() == Qt.CheckState.Checked
        ]
        return Lesson.parse(
            {
                "title": self.title.text().strip() or "Untitled lesson",
                "topic": self.topic.text().strip() or "My lessons",
                "question": self.question.text(),
                "tries": [line for line in self.tries.toPlainText().splitlines() if line.strip()],
                "answer": self.answer.toPlainText(),
                "steps": [{**self._step, "text": self.text.toPlainText(), "controls": controls}],
            }
        )
