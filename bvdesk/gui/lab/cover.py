"""Asks for a prediction beside the covered plots, and then shows the guess and the answer above them."""

import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit

from bvdesk.errors import InputError
from bvdesk.gui.common.theme import GAP, PAD, length, set_type
from bvdesk.gui.common.widgets import (
    MUTED,
    across,
    button,
    clear,
    down,
    framed,
    holder,
    label,
    link,
    of_kind,
    scrolling,
)
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.question_card import QuestionCard
from bvdesk.lessons.marking import expected_text
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.record import MAX_NAME
from bvdesk.state.desk import Desk
from bvdesk.state.student import Student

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
    if (
        isinstance(question.answer, OwnResult)
        and question.choices
        and question.choices[0].replace(".", "").isdigit()
    ):
        title += " among the choices"  # the plot may have a better value between them
    title += " with the step's own settings" * student.has_other_settings
    return f"{title}: **{expected if question.choices else literal(expected)}**"


class Cover(QFrame):
    """The card that asks. `outcome` is the strip for afterwards, which its owner places."""

    def __init__(self, desk: Desk, is_for_room: bool) -> None:
        """A room answers with a clicker, so it gets no buttons."""
        super().__init__()
        of_kind(self, "flat" if is_for_room else "card")
        self._desk, self._student, self._is_for_room = desk, desk.student, is_for_room
        self._asked: object = None
        self._guesses = ""
        self.card: QuestionCard | None = None
        self.guess = Prose(inline=not is_for_room)
        self.outcome = framed(down(self.guess, margin=9), "note")
        self._asking = down(spacing=GAP)
        column = holder(
            down(self._asking, None) if is_for_room else down(None, self._asking, None, margin=PAD + 4)
        )
        if not is_for_room:
            set_type(column, length(15))
        self.setLayout(down(scrolling(column), margin=0 if is_for_room else 3))
        self.setAccessibleName("The outcome is covered")
        self.outcome.hide()
        self.hide()
        desk.student.changed.connect(self._refresh)

    def _refresh(self) -> None:
        student, is_covered = self._student, self._student.is_covered
        if student.asked != self._asked:
            self._asked, self.card = student.asked, None
            clear(self._asking)
            if student.needs_name:
                self._ask_name()
            elif student.open_prediction:
                self._ask(student.open_prediction)
        self.setVisible(is_covered)
        guesses = "" if is_covered else self._guesses_in_words()
        if guesses != self._guesses:
            self._guesses = guesses
            self.guess.show_source(guesses)
        self.outcome.setVisible(bool(guesses))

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
        of_kind(self.card, "flat")
        self.card.body.setContentsMargins(0, 0, 0, 0)
        self.card.body.setSpacing(10)
        self.commit = of_kind(
            button("Commit to this guess", self._commit, "The guess cannot be changed afterwards."), "primary"
        )
        self.commit.setEnabled(False)
        self.card.edited.connect(self._allow_commit)
        self.card.entered.connect(self._commit)
        buttons = across(self.commit, None, spacing=PAD)
        place = self._student.document.place
        if place and not place.lesson.is_worksheet:
            buttons.insertWidget(1, link("Just show me", self._student.uncover))
        title = "Predict first"
        if place and question not in place.step.questions:
            at = next(at for at, step in enumerate(place.lesson.steps) if question in step.questions)
            title += f": step {at + 1} still waits for your guess"
        for part in (label(title, MUTED, bold=True), self.card, row := holder(buttons)):
            self._asking.addWidget(part)
        row.setHidden(self._is_for_room)

    def _allow_commit(self, text: str) -> None:
        self._student.leaning = text.strip()
        self.commit.setEnabled(bool(text.strip()))

    def _commit(self) -> None:
        if self.card and self.card.text.strip() and not self.card.show_fault():
            self._student.answer(self.card.question, self.card.text)

    def _guesses_in_words(self) -> str:
        place, record, parts = self._student.document.place, self._student.document.record, []
        for question in place.step.questions if place else ():
            if question.predict and question.id in record.answers:
                text = record.answer_to(question.id)
                guess = text if text in question.choices else literal(text[:200])
                key = key_in_words(question, self._student) if question.is_marked else ""
                own = f"Your\N{NO-BREAK SPACE}guess: **{guess}**" * bool(text)
                parts += [" ".join(question.text.split()), own, key] * bool(own or key)
        return ("\n\n" if self._is_for_room else _GAP).join(filter(None, parts))
