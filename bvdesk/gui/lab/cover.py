"""Stands in for the results until a prediction is made, and then shows the guess above them."""

import re

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QLineEdit, QWidget

from bvdesk.errors import InputError
from bvdesk.gui.common.widgets import MUTED, across, button, clear, down, holder, label, scrolling
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.question_card import QuestionCard
from bvdesk.lessons.marking import expected_text
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.record import MAX_NAME
from bvdesk.state.desk import Desk
from bvdesk.state.student import Student

_TYPE_SCALE = 1.25
_LINE_LETTERS = 62
_GAP = " " + 3 * "\N{NO-BREAK SPACE}"


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    return re.sub(r"([\\`*_$#|+.-])", r"\\\1", " ".join(text.split()))


def key_in_words(question: Question, student: Student) -> str:
    """As Markdown. Empty while the run that it is read from goes on."""
    run = student.own_run
    try:
        expected = expected_text(question, run)
    except InputError as error:
        return literal(str(error)) if run else ""
    title = "Result" if isinstance(question.answer, OwnResult) else "Answer"
    title += " with the step's own settings" * student.has_other_settings
    return f"{title}: **{expected if question.choices else literal(expected)}**"


class CoveredArea(QWidget):
    """Holds `content`, the plots and all else that shows a result."""

    def __init__(self, desk: Desk, content: QWidget) -> None:
        super().__init__()
        self._desk, self._student, self._content = desk, desk.student, content
        self._asked: object = None
        self._guesses = ""
        self.card: QuestionCard | None = None
        self.guess = Prose(inline=True)
        self.guess.setMargin(6)
        self.guess.setAutoFillBackground(True)
        self.guess.setBackgroundRole(QPalette.ColorRole.Midlight)
        self._asking = down(spacing=12)
        self._column = holder(self._asking)
        middle = across(None, self._column, None)
        middle.setStretch(1, 100)
        self.cover = scrolling(holder(down(None, middle, None, margin=16)))
        self.cover.setAccessibleName("The results are covered")
        layout = down(self.guess, content, self.cover, spacing=0)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.guess.hide()
        self.cover.hide()
        self._scale_type()
        desk.student.changed.connect(self._refresh)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._scale_type()

    def _scale_type(self) -> None:
        font = QFont()
        font.setPointSizeF(self.fontInfo().pointSizeF() * _TYPE_SCALE)
        self._column.setFont(font)
        self._column.setMaximumWidth(_LINE_LETTERS * self._column.fontMetrics().averageCharWidth())

    def _refresh(self) -> None:
        student, is_covered = self._student, self._student.is_covered
        if student.asked != self._asked:
            self._asked, self.card = student.asked, None
            clear(self._asking)
            if student.needs_name:
                self._ask_name()
            elif student.open_prediction:
                self._ask(student.open_prediction)
        self._content.setVisible(not is_covered)
        self.cover.setVisible(is_covered)
        guesses = "" if is_covered else self._guesses_in_words()
        if guesses != self._guesses:
            self._guesses = guesses
            self.guess.show_source(guesses)
        self.guess.setVisible(bool(guesses))

    def _ask_name(self) -> None:
        self.name = QLineEdit(placeholderText="Your full name", maxLength=MAX_NAME)
        self.name.setAccessibleName("Your full name")
        self.name.returnPressed.connect(self._begin)
        why = label("Your name fixes your learning sets, so your numbers are your own.", MUTED)
        for part in (
            label("Who is working?", bold=True),
            why,
            holder(across(self.name, button("Begin", self._begin))),
        ):
            self._asking.addWidget(part)
        self.name.setFocus(Qt.FocusReason.OtherFocusReason)

    def _begin(self) -> None:
        self._desk.rename_student(self.name.text())

    def _ask(self, question: Question) -> None:
        self.card = QuestionCard(question)
        self.card.setFrameShape(QuestionCard.Shape.NoFrame)
        self.card.body.setContentsMargins(0, 0, 0, 0)
        self.card.body.setSpacing(10)
        self.commit = button("Commit to this guess", self._commit, "The guess cannot be changed afterwards.")
        self.commit.setEnabled(False)
        self.card.edited.connect(self._allow_commit)
        self.card.entered.connect(self._commit)
        buttons = across(self.commit, None)
        place = self._student.document.place
        if place and not place.lesson.is_worksheet:
            skip = button("Just show me", self._student.uncover)
            skip.setFlat(True)
            buttons.insertWidget(1, skip)
        title = "Predict first"
        if place and question not in place.step.questions:
            at = next(at for at, step in enumerate(place.lesson.steps) if question in step.questions)
            title += f": step {at + 1} still waits for your guess"
        for part in (label(title, MUTED, bold=True), self.card, holder(buttons)):
            self._asking.addWidget(part)

    def _allow_commit(self, text: str) -> None:
        self._student.leaning = text.strip()
        self.commit.setEnabled(bool(text.strip()))

    def _commit(self) -> None:
        if self.card and self.card.text.strip() and not self.card.show_fault():
            self._student.answer(self.card.question, self.card.text)

    def _guesses_in_words(self) -> str:
        place, record, parts = self._student.document.place, self._student.document.record, []
        for question in place.step.questions if place else ():
            if question.predict and (text := record.answer_to(question.id)):
                guess = text if text in question.choices else literal(text[:200])
                key = key_in_words(question, self._student) if question.is_marked else ""
                parts += [" ".join(question.text.split()), f"Your\N{NO-BREAK SPACE}guess: **{guess}**", key]
        return _GAP.join(filter(None, parts))
