"""One question, with the place for its answer."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QLineEdit, QPlainTextEdit, QRadioButton, QWidget

from bvdesk.errors import InputError
from bvdesk.gui.common.widgets import ALARM, across, down, label, of_kind
from bvdesk.gui.lab.prose import Prose
from bvdesk.lessons.questions import Question
from bvdesk.lessons.record import MAX_ANSWER
from bvdesk.lessons.typed_numbers import typed_number


class _ChoiceRow(QFrame):
    """A radio button whose text wraps, and may hold a formula."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.radio, prose = QRadioButton(), Prose(text, inline=True)
        self.radio.setAccessibleName(text)
        prose.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        prose.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = across(self.radio, prose, margin=8, spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.radio.toggled.connect(self._light)
        self._light(False)

    def _light(self, is_chosen: bool) -> None:
        """So that a room can see the choice."""
        of_kind(self, "note" if is_chosen else "card")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.radio.click()


class QuestionCard(QFrame):
    """Shows a question, and reports each change of its answer."""

    edited = Signal(str)
    entered = Signal()

    def __init__(self, question: Question, answer: str = "") -> None:
        super().__init__()
        self.question, self.text = question, answer
        of_kind(self, "card")
        self.fault = label(role=ALARM)
        self.body = down(Prose(question.text), margin=10, spacing=6)
        self.setLayout(self.body)
        self.radios: dict[str, QRadioButton] = {}
        {"choice": self._offer_choices, "number": self._offer_line, "text": self._offer_page}[question.kind]()
        self.body.addWidget(self.fault)
        self.show_fault()

    def show_fault(self) -> bool:
        """Says why a number cannot be read, if so."""
        self.fault.clear()
        try:
            if self.question.kind == "number" and self.text.strip():
                typed_number(self.text)
        except InputError as error:
            self.fault.setText(str(error))
        self.fault.setVisible(bool(self.fault.text()))
        return bool(self.fault.text())

    def settle(self, right: str) -> None:
        """The tick moves to the right choice, and a wrong one turns red. Neither can be changed."""
        self.radios[right].setChecked(True)
        for choice, radio in self.radios.items():
            radio.setEnabled(False)
            if choice == self.text != right and (row := radio.parentWidget()):
                of_kind(row, "alarm")

    def _offer_choices(self) -> None:
        group = QButtonGroup(self)
        for at, choice in enumerate(self.question.choices):
            row = _ChoiceRow(choice)
            row.radio.setChecked(choice == self.text)
            self.radios[choice] = row.radio
            group.addButton(row.radio, at)
            self.body.addWidget(row)
        group.idClicked.connect(self._on_choice)
        self.setFocusProxy(group.button(0))

    def _offer_line(self) -> None:
        self.line = QLineEdit(self.text, placeholderText="A number", maxLength=100)
        self.line.textEdited.connect(self._on_edit)
        self.line.editingFinished.connect(self.show_fault)
        self.line.returnPressed.connect(self.entered)
        self._add_field(self.line)

    def _offer_page(self) -> None:
        self.page = QPlainTextEdit(self.text, tabChangesFocus=True, placeholderText="Your answer")
        self.page.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 10)
        self.page.textChanged.connect(self._on_page)
        self._add_field(self.page)

    def _add_field(self, field: QWidget) -> None:
        field.setAccessibleName(self.question.text)
        self.body.addWidget(field)
        self.setFocusProxy(field)

    def _on_choice(self, at: int) -> None:
        self._on_edit(self.question.choices[at])

    def _on_page(self) -> None:
        text = self.page.toPlainText()
        self._on_edit(text[:MAX_ANSWER])
        if len(text) > MAX_ANSWER:
            self.fault.setText(f"Only the first {MAX_ANSWER:,} characters are kept.")
            self.fault.show()

    def _on_edit(self, text: str) -> None:
        self.text = text
        self.fault.hide()
        self.edited.emit(text)
