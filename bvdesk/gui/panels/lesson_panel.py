"""A lesson's text, its few controls and its questions."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from bvdesk.gui.common.widgets import MUTED, Choice, across, button, clear, down, holder, label, scrolling
from bvdesk.gui.forms.editors import NumberEditor
from bvdesk.gui.forms.form import Field, Folded
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.worksheet_parts import Answers, NameRow
from bvdesk.lessons.lesson import find_control
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place


class LessonPanel(QWidget):
    """Shows the current lesson's step."""

    turned = Signal(int)
    step_chosen = Signal(int)
    browser_wanted = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.document, self._student, self._runner = desk.document, desk.student, desk.runner
        self.fields: list[Field] = []
        self._owners: list[tuple[QLabel, int]] = []  # the headings that name a learner
        self._place: Place | None = None
        self._follows = True
        self.topic, self.title = label(role=MUTED), Prose()
        self.steps = Choice("Step")
        self.steps.on_chosen(self._on_step)
        self.question, self.text, self.tries, self._answer = Prose(), Prose(), Prose(), Prose()
        self.answer = Folded([self._answer], "Answer")
        self.source = label(role=MUTED)
        self.name, self.answers = NameRow(desk), Answers(desk.student)
        self._controls = down(spacing=3)
        self._sliders = holder(self._controls)
        self.strayed = label(role=MUTED)
        self._way_back = holder(across(self.strayed, button("Reset", lambda: self.turned.emit(0))))
        parts = (
            self.topic,
            self.title,
            self.name,
            self.steps,
            self.question,
            self._sliders,
            self.text,
            self._way_back,
            self.answers,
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
        desk.student.changed.connect(self._show_parts)
        desk.document.changed.connect(self._show_document)
        desk.runner.planned.connect(self._show_plan)

    def _on_step(self, index: int) -> None:
        if self._place and index != self._place.index:
            self.step_chosen.emit(index)

    def _show_document(self) -> None:
        place = self.document.place
        if place is not self._place or self._follows != self.document.follows_lesson:
            self._place, self._follows = place, self.document.follows_lesson
            self._build(place)
        for field in self.fields:
            field.refresh()
        for heading, learner in self._owners:
            heading.setText(self.document.experiment.learner_names()[learner])
        self._show_plan()

    def _show_plan(self) -> None:
        if (plan := self._runner.plan) is None:
            return
        for field in self.fields:
            if (
                field.path == ("learning_size",)
                and isinstance(field.editor, NumberEditor)
                and self.document.experiment.learning_size is None
            ):
                field.editor.show_default(plan.sources[0].shape.learning_size)

    def set_presenting(self, is_on: bool) -> None:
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
            f"{number} of {len(lesson.steps)}: {one.title}".removesuffix(": ")
            for number, one in enumerate(lesson.steps, start=1)
        ]
        self.steps.offer([(title, at) for at, title in enumerate(titles)], place.index)
        self.question.show_source(lesson.question)
        self.text.show_source(step.text)
        self.tries.show_source("\n\n".join(f"**Try.** {one}" for one in lesson.tries))
        self._answer.show_source(lesson.answer)
        self.answer.set_open(False)
        self.source.setText(f"Source: {lesson.source}")
        owner = ""
        controls = filter(
            None, (find_control(step.experiment, name) for name in step.controls * self._follows)
        )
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
        self._page.verticalScrollBar().setValue(0)

    def _show_parts(self) -> None:
        place, student = self.document.place, self._student
        if place is None:
            return
        lesson, is_reading, is_open = place.lesson, not self._is_presenting, not student.is_covered
        self.name.refresh()
        self.answers.refresh()
        self.steps.setVisible(len(lesson.steps) > 1)
        self.question.setVisible(bool(lesson.question))
        self._all.setVisible(is_reading)
        # The text tells what is to be seen, and so would give a prediction away.
        self._sliders.setVisible(is_open)
        self.text.setVisible(is_open and bool(place.step.text))
        for part, content in (
            (self.tries, lesson.tries),
            (self.answer, lesson.answer),
            (self.source, lesson.source),
        ):
            part.setVisible(is_open and is_reading and bool(content))
        has_strayed = not self.document.follows_lesson or (
            bool(self.answers.cards) and student.has_other_settings
        )
        self.strayed.setText(
            "These are not the step's own settings"
            + ", which the questions are about" * bool(self.answers.cards)
            + "."
        )
        self._way_back.setVisible(has_strayed)
