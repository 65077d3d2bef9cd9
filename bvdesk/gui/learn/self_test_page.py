"""Test yourself: a fresh experiment's picture, one question, and then the measured answer with its reason."""

from functools import partial
from random import Random

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bvdesk.errors import InputError
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.theme import GAP, PAD, length, set_type
from bvdesk.gui.common.widgets import (
    MUTED,
    Choice,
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
    title_label,
)
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.lab.question_card import QuestionCard
from bvdesk.gui.learn.progress import keep_owed_answers, owed_answers
from bvdesk.gui.plots.drawing.figure_view import FigureView
from bvdesk.lessons.reasons import VERDICTS, key_in_words, reasons_for
from bvdesk.lessons.self_test import Trial, draw_trial, next_kind, owed_after, tested_chapters

SIDE = 400


class SelfTestPage(QWidget):
    """Its one button checks the answer, and then asks the next question."""

    left = Signal()
    experiment_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.random = Random()
        self.trial: Trial | None = None
        self.card: QuestionCard | None = None
        self._chapter, self._asked, self._results = "", list[str](), list[bool]()
        self._is_checked = False
        self.job = LatestJob(self)
        self.job.finished.connect(self._ask)
        self.job.refused.connect(self._refuse)
        self.chapters = of_kind(Choice("Chapter", 26), "wide")
        self.chapters.on_chosen(self.begin)
        self.picture, self.score = FigureView(is_for_room=False), label(role=MUTED, wrap=False)
        self.picture.has_menus = False
        self._again, self.setting, self.feedback = label(role=MUTED, bold=True), Prose(), Prose()
        self._note = framed(down(self.feedback, margin=10), "note")
        self.go_on = of_kind(button("Check", self._go_on), "primary")
        self.explore = link("Open as an experiment", self._explore)
        self._asking = down()
        self._lay_out()

    def _lay_out(self) -> None:
        column = holder(down(self._again, self.setting, self._asking, self._note, None, spacing=GAP))
        set_type(column, length(15))
        side = framed(
            down(scrolling(column), across(self.go_on, None, self.explore), margin=PAD + 2, spacing=GAP)
        )
        side.setFixedWidth(length(SIDE))
        back, title = IconButton("back", "Course", self.left.emit, "bare"), title_label("Test yourself")
        top, middle = (
            across(back, title, self.score, self.chapters, spacing=PAD),
            across(self.picture, side, spacing=GAP),
        )
        layout = down(top, middle, spacing=PAD)
        for box, at in ((top, 1), (middle, 0), (layout, 1)):
            box.setStretch(at, 1)
        layout.setContentsMargins(2 * PAD, PAD + 4, 2 * PAD, PAD)
        self.setLayout(layout)

    def begin(self, chapter: str) -> None:
        """On all chapters, if this one has no questions."""
        self._chapter = chapter if chapter in tested_chapters() else ""
        self.chapters.offer([("All chapters", ""), *((one, one) for one in tested_chapters())], self._chapter)
        self._draw()

    def _draw(self) -> None:
        owed = owed_answers()
        kind = next_kind(self._chapter, owed, self._asked, self.random)
        self._asked.append(kind.id)
        self.trial, self.card, self._is_checked = None, None, False
        clear(self._asking)
        self._again.setText("Like one that you missed" if kind.id in owed else kind.chapter)
        self.setting.show_source("Drawing a fresh experiment…")
        self.picture.set_dimmed(True)
        self._show_state()
        self.job.submit(partial(draw_trial, kind, Random(self.random.random())))

    def _refuse(self, error: InputError) -> None:
        self.setting.show_source(str(error))
        self._is_checked = True
        self._show_state()

    def _ask(self, trial: Trial) -> None:
        self.trial, self.card = trial, of_kind(QuestionCard(trial.question), "flat")
        self.card.body.setContentsMargins(0, 0, 0, 0)
        self.card.edited.connect(self._show_state)
        self._asking.addWidget(self.card)
        self.setting.show_source(trial.setting)
        self.picture.show_figure(trial.picture)
        self.picture.set_dimmed(False)
        self._show_state()

    def _go_on(self) -> None:
        if self._is_checked:
            self._draw()
        elif self.trial and self.card and self.card.text:
            self._check(self.trial, self.card)

    def _check(self, trial: Trial, card: QuestionCard) -> None:
        is_right = card.text == trial.question.answer
        self._results.append(is_right)
        keep_owed_answers(owed_after(owed_answers(), trial.kind, is_right))
        verdict = f"**{VERDICTS['right' if is_right else 'wrong']}**"
        verdict += f" {key_in_words(trial.question, None)}" * (not is_right)
        self.feedback.show_source("\n\n".join([verdict, *reasons_for(trial.question, card.text)]))
        self.picture.show_figure(trial.outcome)
        card.settle(str(trial.question.answer))
        of_kind(self._note, "note" if is_right else "alarm")
        self._is_checked = True
        self._show_state()
        self.go_on.setFocus()

    def _show_state(self) -> None:
        self.go_on.setText("Next question" if self._is_checked else "Check")
        self.go_on.setShortcut("Return")  # a new text drops it
        self.go_on.setEnabled(self._is_checked or bool(self.card and self.card.text))
        for part in (self._note, self.explore):
            part.setVisible(self._is_checked and self.trial is not None)
        self.score.setText(f"{sum(self._results)} of {len(self._results)} right" * bool(self._results))

    def _explore(self) -> None:
        if self.trial:
            self.experiment_wanted.emit(self.trial.experiment)
