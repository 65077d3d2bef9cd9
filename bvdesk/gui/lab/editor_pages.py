"""The lesson editor's forms, for the lesson and for a step, and its preview."""

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.theme import length
from bvdesk.gui.common.widgets import MUTED, ShortLine, across, ask, button, clear, down, label, link
from bvdesk.gui.lab.board import LessonImage
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.question_card import QuestionCard
from bvdesk.gui.lab.question_form import QuestionForm, lines_of, text_box
from bvdesk.lessons.images import ENDINGS
from bvdesk.lessons.questions import Question
from bvdesk.lessons.reasons import literal
from bvdesk.state.draft import Draft, sliders_of, unwrapped

_DERIVATION = r"""$$\begin{align}
E(d - \theta)^2 &= E(d - E\,d + E\,d - \theta)^2 \\
&= \textcolor{variance}{\underbrace{E(d - E\,d)^2}_{\text{variance}}}
 + \textcolor{bias}{\underbrace{(E\,d - \theta)^2}_{\text{bias}^2}}
\end{align}$$"""
_MARKUP = (
    r"Markdown: **bold**, *italics*, lists, tables. LaTeX goes between dollar signs: $\frac{\sigma^2}{N}$"
)


class Page(QWidget):
    """A form that edits `data` in place."""

    edited = Signal()
    title: QLineEdit

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__()
        self.data, self.form = data, QFormLayout()

    def _set(self, key: str, value: object) -> None:
        self.data[key] = value
        self.edited.emit()

    def _line(self, title: str, key: str) -> QLineEdit:
        line = QLineEdit(self.data[key])
        line.textChanged.connect(partial(self._set, key))
        self.form.addRow(title, line)
        return line

    def _flag(self, title: str, key: str, text: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(self.data[key])
        box.toggled.connect(partial(self._set, key))
        self.form.addRow(title, box)
        return box

    def _tries(self) -> QPlainTextEdit:
        box = text_box("\n".join(" ".join(one.split()) for one in self.data["tries"]), 3, "One on each line")
        box.textChanged.connect(lambda: self._set("tries", lines_of(box)))
        self.form.addRow("Things to t&ry", box)
        return box

    def _box(self, title: str, key: str, lines: int, hint: str = "") -> QPlainTextEdit:
        box = text_box(unwrapped(self.data[key]), lines, hint)
        box.textChanged.connect(lambda: self._set(key, box.toPlainText()))
        self.form.addRow(title, box)
        return box


class LessonPage(Page):
    """What holds for all the steps."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft.head)
        self.title, self.topic = self._line("&Title", "title"), self._line("Cha&pter", "topic")
        self.question = self._box("&Introduction", "question", 4, "Stands above every step")
        self.assumes = self._box("Assu&mes", "assumes", 2, "What a student should know already")
        self.tries = self._tries()
        self.answer = self._box("Ans&wer", "answer", 5, "Folded away, and left out of the handout")
        self.remember = self._box("Remem&ber", "remember", 2, "One closing sentence, left out of the handout")
        self.source = self._line("S&ource", "source")
        self.personal = self._flag("Personal see&d", "personal_seed", "A name gives its own learning sets")
        self.number = self._flag("Student &number", "student_number", "Ask for it, and put it in the marks")
        self.setLayout(down(self.form, None, margin=4))


class StepPage(Page):
    """A step's text, sliders and questions."""

    added = Signal(QWidget)  # a new question's form
    refused = Signal(str)

    def __init__(self, draft: Draft, at: int) -> None:
        super().__init__(draft.steps[at])
        self._draft, self._at = draft, at
        self.title, self.text = self._line("&Title", "title"), self._box("Te&xt", "text", 9, _MARKUP)
        example = link("Insert a derivation", self._insert_derivation, "Its lines appear one by one.")
        self.form.addRow("", across(example, None))
        self._image, self._no_image = ShortLine(MUTED), button("Remove", partial(self._set, "image", ""))
        self.form.addRow(
            "Picture", row := across(self._image, button("Choose…", self.choose_image), self._no_image)
        )
        row.setStretch(0, 1)
        self.edited.connect(self._show_image)
        self._show_image()
        if experiment := self.data["experiment"]:
            self._offer_sliders(experiment)
        self.questions: list[QuestionForm] = []
        self._forms = down(spacing=8)
        for question in self.data["questions"]:
            self._add_form(question)
        adding = across(button("Add a question", self._add_question), None)
        self.setLayout(down(self.form, self._forms, adding, None, margin=4, spacing=8))

    def _insert_derivation(self) -> None:
        self.text.insertPlainText("\n\n" * bool(self.text.textCursor().position()) + _DERIVATION + "\n\n")
        self.text.setFocus()

    def choose_image(self) -> None:
        if path := file_dialogs.file_to_open(self, "Choose a picture", {"Pictures": ENDINGS}):
            try:
                self._draft.set_image(self._at, path)
            except InputError as error:
                self.refused.emit(str(error))
            self.edited.emit()

    def _show_image(self) -> None:
        self._image.setText(self.data["image"] or "None")
        self._no_image.setEnabled(bool(self.data["image"]))

    def _offer_sliders(self, experiment: Experiment) -> None:
        learners = ", ".join(experiment.learner_names())
        shows = f"{experiment.problem.describe()}; {learners}; the {VIEWS[self.data['view']].title} view"
        self.form.addRow("Shows", label(shows, MUTED))
        self.sliders = QListWidget()
        self.sliders.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 16)
        for name, title in ({name: name for name in self.data["controls"]} | sliders_of(experiment)).items():
            item = QListWidgetItem(title, self.sliders)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(
                Qt.CheckState.Checked if name in self.data["controls"] else Qt.CheckState.Unchecked
            )
        self.sliders.itemChanged.connect(self._on_sliders)
        self.form.addRow("Sli&ders", self.sliders)
        self.tries = self._tries()

    def _on_sliders(self) -> None:
        items = (self.sliders.item(row) for row in range(self.sliders.count()))
        checked = (item for item in items if item.checkState() == Qt.CheckState.Checked)
        self._set("controls", [item.data(Qt.ItemDataRole.UserRole) for item in checked])

    def _add_question(self) -> None:
        self._add_form(self._draft.add_question(self._at))
        self.questions[-1].text.setFocus()
        self.edited.emit()
        self.added.emit(self.questions[-1])

    def _add_form(self, question: dict[str, Any]) -> None:
        form = QuestionForm(question, self.data["experiment"])
        form.edited.connect(self.edited)
        form.removed.connect(partial(self._remove, form))
        self.questions.append(form)
        self._forms.addWidget(form)

    def _remove(self, form: QuestionForm) -> None:
        question = "Remove this question, with its text and key?"
        if (
            form.data["text"]
            and ask(self, "Remove the question?", question, ("Remove", "Cancel")) != "Remove"
        ):
            return
        self.questions.remove(form)
        form.hide()
        form.deleteLater()
        self._set("questions", [one.data for one in self.questions])


class Preview(QWidget):
    """The text and the questions, as a student will see them."""

    def __init__(self) -> None:
        super().__init__()
        self.head, self.text, self.foot = Prose(), Prose(), Prose()
        self.cards: list[QuestionCard] = []
        self._cards = down(spacing=7)
        self.image = LessonImage()
        self.image.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.image.setFixedHeight(length(180))
        self.setLayout(
            down(self.head, self.text, self.image, self._cards, self.foot, None, margin=8, spacing=7)
        )

    def show_draft(self, draft: Draft, at: int | None) -> None:
        head, step = draft.head, None if at is None else draft.steps[at]
        self.head.show_source(f"# {literal(head['title'])}\n\n{head['question']}")
        self.text.show_source(f"# {literal(step['title'])}\n\n{step['text']}" if step else "")
        name = step["image"] if step else ""
        self.image.show_image(name, head["images"].get(name, ""))
        answer = [f"**Answer.** {head['answer']}"] * bool(head["answer"] and not step)
        answer += [f"**Remember.** {head['remember']}"] * bool(head["remember"] and not step)
        answer += [f"**Why.** {one['why']}" for one in (step["questions"] if step else ()) if one.get("why")]
        self.foot.show_source(
            "\n\n".join(
                [*(f"**Try.** {one}" for one in (*(step["tries"] if step else ()), *head["tries"])), *answer]
            )
        )
        questions = []
        for data in step["questions"] if step else ():
            with suppress(InputError):  # the editor names the fault
                shown = {key: data[key] for key in ("text", "choices", "predict") if key in data}
                is_number = "choices" not in data and (
                    data.get("number") or not isinstance(data.get("answer"), str | None)
                )
                questions.append(Question.parse(shown | {"id": "preview", "number": bool(is_number)}))
        if questions != [card.question for card in self.cards]:
            clear(self._cards)
            self.cards = [QuestionCard(question) for question in questions]
            for card in self.cards:
                if card.question.predict:
                    card.body.insertWidget(0, label("Predict first", MUTED, bold=True))
                self._cards.addWidget(card)
