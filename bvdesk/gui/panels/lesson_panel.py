"""A lesson's text, its few controls and its questions."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from bvdesk.gui.common.theme import GAP, PAD
from bvdesk.gui.common.widgets import (
    MUTED,
    Choice,
    across,
    button,
    down,
    embolden,
    framed,
    holder,
    label,
    link,
    of_kind,
    scrolling,
    title_label,
)
from bvdesk.gui.forms.form import ROW_GAP, Folded
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.worksheet_parts import Answers, NameRow
from bvdesk.gui.panels.step_controls import StepControls
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place


class LessonPanel(QWidget):
    """Shows the current lesson's step."""

    turned = Signal(int)
    step_chosen = Signal(int)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.document, self._student = desk.document, desk.student
        self._place: Place | None = None
        self.title = title_label(scale=1.3)
        self.steps = Choice("Step")
        self.steps.on_chosen(self._on_step)
        self.question, self.text, self.tries, self._answer = Prose(), Prose(), Prose(), Prose()
        embolden(self.question)
        self.assumes, self.remember = Prose(), Prose()
        self.assumes.setForegroundRole(MUTED)
        self._closing = framed(down(self.remember, margin=10), "note")
        self.answer = Folded([self._answer], ("Answer the lesson's question", "Hide the answer"))
        self.source = label(role=MUTED)
        self.name, self.answers = NameRow(desk), Answers(desk.student)
        self.controls = StepControls(desk, down(spacing=ROW_GAP))
        self.strayed = label(role=MUTED)
        self._way_back = holder(across(self.strayed, link("Reset", lambda: self.turned.emit(0))))
        parts = (
            self.title,
            self.name,
            self.steps,
            self.question,
            self.assumes,
            self.text,
            self.controls,
            self._way_back,
            self.answers,
            self.tries,
            self._closing,
            self.answer,
            self.source,
        )
        self._page = scrolling(holder(down(*parts, None, margin=PAD, spacing=10)))
        self._page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.previous = button("Previous", lambda: self.turned.emit(-1))
        self.next = of_kind(button("Next", lambda: self.turned.emit(1)), "primary")
        self.setLayout(down(self._page, across(self.previous, self.next, margin=GAP, spacing=8), spacing=0))
        desk.student.changed.connect(self._show_parts)
        desk.document.changed.connect(self._show_document)

    def _on_step(self, index: int) -> None:
        if self._place and index != self._place.index:
            self.step_chosen.emit(index)

    def _show_document(self) -> None:
        if self.document.place is not self._place:
            self._place = self.document.place
            self._build(self._place)

    def _build(self, place: Place | None) -> None:
        if place is None:
            return
        lesson, step = place.lesson, place.step
        self.title.setText(lesson.title)
        titles = [
            f"{number} of {len(lesson.steps)}: {one.title}".removesuffix(": ")
            for number, one in enumerate(lesson.steps, start=1)
        ]
        self.steps.offer([(title, at) for at, title in enumerate(titles)], place.index)
        self.question.show_source(lesson.question)
        self.assumes.show_source(f"**Assumes.** {lesson.assumes}")
        self.remember.show_source(place.closing)
        self.text.show_source("" if step.needs_room else step.text)
        self.tries.show_source("\n\n".join(f"**Try.** {one}" for one in (*step.tries, *lesson.tries)))
        self._answer.show_source(lesson.answer)
        self.answer.set_open(False)
        self.source.setText(f"Source: {lesson.source}")
        self._page.verticalScrollBar().setValue(0)

    def _show_parts(self) -> None:
        place, student = self.document.place, self._student
        if place is None:
            return
        lesson, is_open = place.lesson, not student.is_covered
        is_last = place.index == len(lesson.steps) - 1
        self.name.refresh()
        self.answers.refresh()
        self.steps.setVisible(len(lesson.steps) > 1)
        self.question.setVisible(bool(lesson.question))
        # The text tells what is to be seen, and so would give a prediction away.
        self.controls.setVisible(is_open)
        self.assumes.setVisible(bool(lesson.assumes) and place.index == 0)
        for part, content in (
            (self.text, place.step.text and not place.step.needs_room),
            (self._closing, place.closing),
            (self.tries, place.step.tries or (lesson.tries and not place.step.is_slide)),
            (self.answer, lesson.answer and is_last),
            (self.source, lesson.source and is_last),
        ):
            part.setVisible(is_open and bool(content))
        has_strayed = not self.document.follows_lesson or (
            bool(self.answers.cards) and student.has_other_settings
        )
        self.strayed.setText(
            "These are not the step's own settings"
            + ", which the questions are about" * bool(self.answers.cards)
            + "."
        )
        self._way_back.setVisible(has_strayed)
