"""What a student fills in beside a step's text: the name, the answers and the captured figures."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from bvdesk.gui.common.widgets import across, button, clear, down, holder, label, tooltip
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.question_card import QuestionCard
from bvdesk.lessons.marking import mark
from bvdesk.lessons.questions import Question
from bvdesk.lessons.reasons import VERDICTS, key_in_words, literal, reasons_for
from bvdesk.lessons.record import MAX_NAME, Capture
from bvdesk.state.desk import Desk
from bvdesk.state.student import Student

_THUMBNAIL_PIXELS = 190


class NameRow(QWidget):
    """The student's name and number, and how far they have come."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._student = desk, desk.student
        self.line = QLineEdit(placeholderText="Your full name", maxLength=MAX_NAME)
        self.line.setAccessibleName("Your full name")
        self.line.editingFinished.connect(self._rename)
        self.number = QLineEdit(placeholderText="Your student number", maxLength=MAX_NAME)
        self.number.setAccessibleName("Your student number")
        self.number.textEdited.connect(self._student.set_number)
        self.progress = label(wrap=False)
        self.setLayout(down(across(self.line, self.progress), self.number))
        self._shown: object = None

    def _rename(self) -> None:
        self.line.setModified(False)
        self._desk.rename_student(self.line.text())

    def refresh(self) -> None:
        place, record = self._student.document.place, self._student.document.record
        self.setVisible(place is not None and place.lesson.is_worksheet and not self._student.needs_name)
        if self._shown != (record.origin, record.student):
            self._shown = record.origin, record.student
            self.line.setText(record.student)
        if " ".join(self.number.text().split()) != record.student_number:
            self.number.setText(record.student_number)
        if place is not None:
            self.number.setVisible(place.lesson.student_number)
            self.progress.setText(f"{record.answer_count} of {len(place.lesson.questions)} answered")
            self.progress.setVisible(bool(place.lesson.questions))


class Answers(QWidget):
    """The step's questions, but for its predictions, and its captured figures."""

    capture_wanted = Signal()
    report_wanted = Signal()

    def __init__(self, student: Student) -> None:
        super().__init__()
        self._student = student
        self.cards: dict[str, QuestionCard] = {}
        self._step: object = None
        self._figures: list[Capture] = []
        self._questions, self._thumbnails = down(spacing=7), down()
        self.capture = button("Capture figure", self.capture_wanted.emit, "Keeps the plot for your report.")
        report = button("Report…", self.report_wanted.emit, "The worksheet, filled in, as PDF or HTML.")
        self._buttons = holder(across(self.capture, report))
        self.setLayout(down(self._questions, self._thumbnails, self._buttons, spacing=7))

    def refresh(self) -> None:
        place, record = self._student.document.place, self._student.document.record
        if place is None:
            return
        if self._step != (record.origin, place.index):
            self._step, self.cards = (record.origin, place.index), {}
            clear(self._questions)
            for question in place.step.questions:
                if not question.predict:
                    self._add_card(question, record.answer_to(question.id))
        figures = [figure for figure in record.figures if figure.step == place.index]
        if figures != self._figures:
            self._figures = figures
            clear(self._thumbnails)
            for figure in figures:
                self._add_thumbnail(figure)
        self.capture.setEnabled(not place.step.is_slide)
        self._buttons.setVisible(place.lesson.is_worksheet or bool(record.figures))
        self.setVisible(not self._student.is_covered and (place.lesson.is_worksheet or bool(record.figures)))

    def _add_card(self, question: Question, answer: str) -> None:
        card = self.cards[question.id] = QuestionCard(question, answer)
        card.edited.connect(partial(self._student.answer, question))
        if question.answer is not None or question.why or question.whys:  # so not in a handout
            feedback = Prose()
            check = button("Check", partial(self._check, question, feedback))
            card.edited.connect(feedback.hide)
            card.body.addLayout(across(check, None))
            card.body.addWidget(feedback)
            feedback.hide()
        self._questions.addWidget(card)

    def _check(self, question: Question, feedback: Prose) -> None:
        run = self._student.own_run
        found = mark(question, self._student.document.record.answers.get(question.id), run)
        if found.verdict == "blank":
            words = "Answer first."
        elif found.verdict == "read":
            words = found.expected
        else:
            key = key_in_words(question, run, self._student.has_other_settings) * (found.verdict != "check")
            words = f"{VERDICTS[found.verdict]} {literal(found.remark)} {key}"
        if found.verdict != "blank":
            answer = self._student.document.record.answer_to(question.id)
            words = "\n\n".join([words, *reasons_for(question, answer)])
        feedback.show_source(words.strip())
        feedback.show()

    def _add_thumbnail(self, figure: Capture) -> None:
        picture, ratio, image = QLabel(), self.devicePixelRatioF(), QPixmap()
        if image.loadFromData(figure.png):
            side, smoothly = round(_THUMBNAIL_PIXELS * ratio), Qt.TransformationMode.SmoothTransformation
            image = image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio, smoothly)
            image.setDevicePixelRatio(ratio)
        picture.setPixmap(image)
        picture.setToolTip(tooltip(figure.caption))
        picture.setAccessibleName(figure.caption)
        remove = button("Remove", partial(self._student.remove_figure, figure))
        self._thumbnails.addWidget(holder(across(picture, None, remove)))
