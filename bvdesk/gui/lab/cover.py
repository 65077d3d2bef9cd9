"""Asks for a prediction beside the covered plots, and then shows the guess and the answer above them."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit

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
from bvdesk.gui.forms.form import Folded
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.question_card import QuestionCard
from bvdesk.lessons.questions import Question
from bvdesk.lessons.reasons import evidence_in_words, other_reasons, reasons_for
from bvdesk.lessons.record import MAX_NAME
from bvdesk.state.desk import Desk

_GAP = " " + 3 * "\N{NO-BREAK SPACE}"


class Cover(QFrame):
    """The card that asks. `outcome` is the strip for afterwards, which a workspace places."""

    committed = Signal()

    def __init__(self, desk: Desk, is_for_room: bool) -> None:
        """A room answers with a clicker, so it gets no buttons."""
        super().__init__()
        of_kind(self, "flat" if is_for_room else "card")
        self._desk, self._student, self._is_for_room = desk, desk.student, is_for_room
        self._asked: object = None
        self._shown: tuple[str, ...] = ()
        self.card: QuestionCard | None = None
        self.guess, self.reasons, self.others = Prose(inline=True), Prose(inline=True), Prose()
        self._fold = Folded([self.others], ("About the other choices", "Hide the other choices"))
        self.outcome = framed(down(self.guess, self.reasons, self._fold, margin=9), "note")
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
        if not self._is_for_room:
            self._show_outcome()

    def _show_outcome(self) -> None:
        guesses = self._student.guesses
        texts = (
            _GAP.join(part for question, _ in guesses for part in self._student.outcome_of(question)),
            " ".join(
                part
                for question, guess in guesses
                for part in (
                    *reasons_for(question, guess),
                    evidence_in_words(question, self._student.own_run),
                )
            ).strip(),
            "\n".join(filter(None, (other_reasons(question, guess) for question, guess in guesses))),
        )
        if texts != self._shown:
            self._shown = texts
            for prose, text in zip((self.guess, self.reasons, self.others), texts, strict=True):
                prose.show_source(text)
            self._fold.set_open(False)
            self.reasons.setVisible(bool(texts[1]))
            self._fold.setVisible(bool(texts[2]))
        self.outcome.setVisible(bool(texts[0]))

    def _ask_name(self) -> None:
        self.name = QLineEdit(placeholderText="Your full name", maxLength=MAX_NAME)
        self.name.setAccessibleName("Your full name")
        self.name.returnPressed.connect(self._begin)
        self.number = QLineEdit(placeholderText="Your student number", maxLength=MAX_NAME)
        self.number.setAccessibleName("Your student number")
        self.number.returnPressed.connect(self._begin)
        place = self._student.document.place
        why = label("Your name fixes your learning sets, so your numbers are your own.", MUTED)
        for part in (
            label("Who is working?", bold=True),
            why,
            holder(across(self.name, self.number, button("Begin", self._begin))),
        ):
            self._asking.addWidget(part)
        self.number.setVisible(bool(place and place.lesson.student_number))
        self.name.setFocus(Qt.FocusReason.OtherFocusReason)

    def _begin(self) -> None:
        name, number = self.name.text(), self.number.text()
        if self.number.isVisible() and name.strip() and self.name.hasFocus() and not number:
            self.number.setFocus()  # Enter after the name
        else:
            self._student.set_number(number)
            self._desk.rename_student(name)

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
            self.committed.emit()
