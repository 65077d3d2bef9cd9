"""A lesson's text and its few controls."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from bvdesk.engine.plan import Plan
from bvdesk.gui.common.widgets import MUTED, Choice, across, button, clear, down, holder, label, scrolling
from bvdesk.gui.document import Document, Place
from bvdesk.gui.forms.editors import NumberEditor
from bvdesk.gui.forms.form import Field, Folded
from bvdesk.lessons.lesson import find_control
from bvdesk.lessons.text import rich_text


def _prose() -> QLabel:
    """Shows only the markup that `rich_text` makes."""
    prose = QLabel(wordWrap=True)
    prose.setTextFormat(Qt.TextFormat.RichText)
    prose.setAlignment(Qt.AlignmentFlag.AlignTop)
    return prose


class LessonPanel(QWidget):
    """Shows the current lesson's step."""

    turned = Signal(int)
    step_chosen = Signal(int)
    browser_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.fields: list[Field] = []
        self._owners: list[tuple[QLabel, int]] = []  # the headings that name a learner
        self._place: Place | None = None
        self.topic, self.title = label(role=MUTED), _prose()
        self.steps = Choice("Step")
        self.steps.on_chosen(self.step_chosen.emit)
        self.question, self.text, self.tries, self._answer = _prose(), _prose(), _prose(), _prose()
        self.answer = Folded([self._answer], "Answer")
        self.source = label(role=MUTED)
        self._controls = down(spacing=3)
        parts = (
            self.topic,
            self.title,
            self.steps,
            self.question,
            self._controls,
            self.text,
            self.tries,
            self.answer,
            self.source,
        )
        self._page = scrolling(holder(down(*parts, None, margin=8, spacing=7)))
        self._page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.previous = button("‹ Previous", lambda: self.turned.emit(-1))
        self.next = button("Next ›", lambda: self.turned.emit(1))
        self._all = button("All lessons", self.browser_wanted.emit)
        self.setLayout(
            down(self._page, across(self.previous, self._all, self.next, margin=6, spacing=4), spacing=0)
        )
        self._is_presenting = False

    def refresh(self) -> None:
        place = self.document.state.place
        if place is not self._place:
            self._place = place
            self._build(place)
        for field in self.fields:
            field.refresh()
        for heading, learner in self._owners:
            heading.setText(self.document.experiment.learner_names()[learner])

    def show_plan(self, plan: Plan) -> None:
        for field in self.fields:
            if (
                field.path == ("learning_size",)
                and isinstance(field.editor, NumberEditor)
                and self.document.experiment.learning_size is None
            ):
                field.editor.show_default(plan.sources[0].shape.learning_size)

    def set_presenting(self, is_on: bool) -> None:
        """The lecturer does the talking."""
        self._is_presenting = is_on
        self._show_parts()

    def _build(self, place: Place | None) -> None:
        clear(self._controls)
        self.fields, self._owners = [], []
        if place is None:
            return
        lesson, step = place.lesson, place.step
        self.topic.setText(lesson.topic)
        self.title.setText(f"<big><b>{escape(lesson.title)}</b></big>")
        titles = [
            f"{number} of {len(lesson.steps)}: {one.title}"
            for number, one in enumerate(lesson.steps, start=1)
        ]
        self.steps.offer([(title, at) for at, title in enumerate(titles)], place.index)
        self.question.setText(rich_text(lesson.question))
        self.text.setText(rich_text(step.text))
        self.tries.setText("".join(rich_text(f"**Try.** {one}") for one in lesson.tries))
        self._answer.setText(rich_text(lesson.answer))
        self.answer.set_open(False)
        self.source.setText(f"Source: {lesson.source}")
        owner = ""
        controls = filter(None, (find_control(step.experiment, name) for name in step.controls))
        for control in sorted(controls, key=lambda one: one.path[1] if one.owner else -1):
            if control.owner not in ("", owner) and len(step.experiment.learners) > 1:
                self._owners.append((label(role=MUTED), int(control.path[1])))
                self._controls.addWidget(self._owners[-1][0])
            owner = control.owner
            field = Field(self.document, control.path, control.declared)
            field.line.removeWidget(field.sweep)
            field.sweep.hide()
            self.fields.append(field)
            self._controls.addWidget(field)
        self._show_parts()
        self._page.verticalScrollBar().setValue(0)

    def _show_parts(self) -> None:
        if self._place is None:
            return
        lesson, is_reading = self._place.lesson, not self._is_presenting
        self.steps.setVisible(len(lesson.steps) > 1)
        self.question.setVisible(bool(lesson.question))
        self._all.setVisible(is_reading)
        for part, content in (
            (self.text, self._place.step.text),
            (self.tries, lesson.tries),
            (self.answer, lesson.answer),
            (self.source, lesson.source),
        ):
            part.setVisible(is_reading and bool(content))
