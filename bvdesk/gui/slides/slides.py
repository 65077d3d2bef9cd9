"""A lecture as slides: a title, the live picture, a few large words, and how far it has come."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import GAP, set_type
from bvdesk.gui.common.widgets import MUTED, ShortLine, across, down, finish_typing, holder, link, of_kind
from bvdesk.gui.learn.library import ALL_LESSONS, LessonLibrary, position_of
from bvdesk.gui.panels.step_controls import StepControls
from bvdesk.gui.slides.jump_list import JumpList
from bvdesk.gui.slides.keys import SlideKeys
from bvdesk.gui.workspace.surface import Surface
from bvdesk.lessons.formulas import Typeface
from bvdesk.lessons.reasons import learner_in_key
from bvdesk.lessons.record import taught_experiment
from bvdesk.lessons.text import has_latex
from bvdesk.state.desk import Bookmark
from bvdesk.state.place import Place
from bvdesk.state.unfolding import Unfolding
from bvdesk.tables.wording import counted

KEYS = "→ next    ← back    J any slide    N set by set    + − move the cursor    Esc step out"
# In pixels of a screen that is 1366 by 768.
TITLE, BOARD, WORDS, PICTURE, FOOT, MARGIN, SIDE, WIDE_SIDE = 36, 31, 22, 17, 15, 48, 370, 690
PREPARING_MILLISECONDS = 150  # after a slide's run has ended


class Slides(Surface):
    """It has a desk of its own, so nothing that is done elsewhere can change it.

    Work that is no lesson has its views for slides.
    """

    left = Signal()

    def __init__(self, window: QWidget, library: LessonLibrary, start: Bookmark | Place) -> None:
        super().__init__(window, is_for_room=True)
        desk, first = self.desk, start if isinstance(start, Place) else start.place
        self.deck = library.steps_around(first) if first else []
        self.position, self._has_side, self._unit = position_of(first, self.deck) if first else 0, True, 1.0
        is_in_lecture = first and any(one.path == first.path for one in library.lectures()[library.lecture])
        self._lecture = library.lecture if is_in_lecture and library.lecture != ALL_LESSONS else ""
        self.unfolding, self.title = Unfolding(desk), ShortLine(bold=True)
        self.words, self.controls = self.board.words, StepControls(desk, down(spacing=8))
        self._lesson, self._sets, self.number = (
            ShortLine(MUTED),
            ShortLine(MUTED),
            link("", self.jump, "Go to any slide (J)."),
        )
        self.progress = QProgressBar(textVisible=False)
        self._left: dict[Path, Bookmark] = {}
        self._blank = QFrame(self)
        self._blank.setStyleSheet("background: black; border: none")
        self._blank.hide()
        self._lay_out()
        self._scale_to(window.screen().size())
        SlideKeys(
            self,
            {
                "Right Down Space PgDown": partial(self.turn, 1),
                "Left Up PgUp Backspace": partial(self.turn, -1),
                "+ =": partial(self._move_cursor, 1),
                "-": partial(self._move_cursor, -1),
                "N": desk.stepping.step,
                "P": lambda: desk.stepping.play(not desk.stepping.is_playing),
                "J": self.jump,
                "B .": self._toggle_blank,
                "Esc": self.left.emit,
                **{str(at + 1): partial(self._guess, at) for at in range(9)},
            },
        )
        self._preparing = QTimer(self, singleShot=True, interval=PREPARING_MILLISECONDS)
        self._preparing.timeout.connect(self._prepare_next)
        desk.runner.ended.connect(self._preparing.start)
        for notifier in (desk.student.changed, desk.viewpoint.changed, self.unfolding.changed):
            notifier.connect(self._show_parts)
        desk.document.record_changed.connect(self._focus_on_answer)
        if isinstance(start, Place):
            self.show_slide(self.position)
        else:
            desk.open_bookmark(start)
            if first:
                self.unfolding.begin()
        self._warming = LatestJob(self)
        if any(has_latex(one.step.text) for one in self.deck):
            self._warming.submit(partial(Typeface().image_of, r"\hat{y}", False))

    def _lay_out(self) -> None:
        of_kind(self, "flat").setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.progress.setAccessibleName("Slides given")
        self._sets.setAlignment(Qt.AlignmentFlag.AlignCenter)
        side = down(self.cover, self.board, self.controls, spacing=GAP)
        for at in (0, 1):
            side.setStretch(at, 1)
        self._side, self._foot = (
            holder(side),
            holder(across(self._lesson, self._sets, across(None, self.number))),
        )
        for at in range(3):
            self._foot.layout().setStretch(at, 1)  # type: ignore[union-attr]
        self._middle = across(self._side, self.stage)
        self._middle.setStretch(1, 1)
        self._page = down(self.title, self.refusal, self._middle, self._foot)
        self._page.setStretch(2, 1)
        self.setLayout(down(self._page, self.progress, spacing=0))

    def _scale_to(self, screen: QSize) -> None:
        self._unit = unit = min(screen.height() / 768, screen.width() / 1180)
        set_type(self.title, TITLE * unit)
        for part in (self.stage, self.controls, self.refusal):
            set_type(part, PICTURE * unit)
        set_type(self._foot, FOOT * unit)
        self._share_room()
        self._middle.setSpacing(round(30 * unit))
        self._page.setSpacing(round(16 * unit))
        self._page.setContentsMargins(*(round(share * MARGIN * unit) for share in (1, 0.65, 0.8, 0.2)))

    def _share_room(self) -> None:
        """A slide's words have all of it, a derivation's half, and any others a column."""
        place = self.desk.document.place
        is_on_slide = bool(place and (place.step.is_slide or self.unfolding.shows_closing))
        is_wide = is_on_slide or bool(place and place.step.needs_room)
        set_type(self.cover, self._unit * (BOARD - 3 if is_on_slide else 0.9 * WORDS))
        self.stage.setHidden(is_on_slide)
        width = round((WIDE_SIDE if is_wide else SIDE) * self._unit)
        self._side.setContentsMargins(0, round(18 * self._unit) * is_wide, 0, 0)
        self._side.setMinimumWidth(width)
        self._side.setMaximumWidth(self.screen().size().width() if is_on_slide else width)
        self.words.set_largest(self._unit * (BOARD if is_on_slide else BOARD - 4 if is_wide else WORDS))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._scale_to(self.screen().size())  # the window may have moved to a projector

    def turn(self, direction: int) -> None:
        """Shows more or less of the slide or, with none of that left, turns it."""
        finish_typing()
        if not self._blank.isHidden():
            self._blank.hide()
        elif not self.deck:
            self.desk.viewpoint.turn_view(direction)
        elif not self.unfolding.turn(direction):
            self.turn_lesson(direction)

    def turn_lesson(self, direction: int) -> None:
        if 0 <= self.position + direction < len(self.deck):
            self.show_slide(self.position + direction, is_going_back=direction < 0)
        elif self.deck:
            self.files.told.emit(f"This is the {'last' if direction > 0 else 'first'} slide. Esc leaves.")

    def show_slide(self, position: int, is_going_back: bool = False) -> None:
        """One that is gone back to is shown as it ends."""
        desk, here, place = self.desk, self.desk.document.place, self.deck[position]
        self.position = position
        if here and here.path == place.path:
            desk.turn_to(place.index)
        else:
            if here:
                self._left[here.path] = desk.bookmark()
            self._enter(place)
        self.unfolding.begin(is_at_end=is_going_back)
        if place.step.is_slide:  # it has no run whose end would start this
            self._preparing.start()
        self.setFocus()

    def _enter(self, place: Place) -> None:
        """A lesson is as it was left."""
        if (mark := self._left.pop(place.path, None)) is None:
            self.desk.open_lesson(place)
        else:
            self.desk.open_bookmark(mark)
            if mark.place and mark.place.index != place.index:
                self.desk.turn_to(place.index)

    def jump(self) -> None:
        if self.deck:
            slides = JumpList(self.deck, self.position, self)
            slides.chosen.connect(lambda at: None if at == self.position else self.show_slide(at))
            slides.open()

    def toggle_side(self) -> None:
        self._has_side = not self._has_side
        self._show_parts()

    def _toggle_blank(self) -> None:
        self._blank.setGeometry(self.rect())
        self._blank.setVisible(self._blank.isHidden())
        self._blank.raise_()

    def _move_cursor(self, direction: int) -> None:
        slider = self.plot_area.controls.cursor_slider
        if slider.isVisible():
            slider.setValue(slider.value() + direction)

    def _guess(self, choice: int) -> None:
        """The room's, for the prediction that is awaited."""
        for radio in list(self.cover.card.radios.values() if self.cover.card else ())[choice : choice + 1]:
            radio.click()

    def _focus_on_answer(self) -> None:
        """If that is a learner, the equation is then about it."""
        desk, place = self.desk, self.desk.document.place
        if place is None or desk.student.is_covered or desk.viewpoint.focus.learner is not None:
            return
        if (learner := learner_in_key(place.step, desk.student.own_run)) is not None:
            desk.viewpoint.refocus(learner=learner)

    def _prepare_next(self) -> None:
        if place := next((one for one in self.deck[self.position + 1 :] if not one.step.is_slide), None):
            self.desk.runner.prepare(taught_experiment(place.lesson, place.index), place.needs_diagnosis)

    def _show_parts(self) -> None:
        desk, place, is_covered = self.desk, self.desk.document.place, self.desk.student.is_covered
        if place:
            has_title = place.step.title and not self.unfolding.shows_closing
            self.title.setText(place.step.title if has_title else place.lesson.title)
            self._lesson.setText(place.lesson.title if has_title else self._lecture or place.lesson.topic)
            self._share_room()
            self.board.show_step(place, *self.unfolding.words)
            position, count = self.position, len(self.deck)
        else:
            experiment, viewpoint = desk.document.experiment, desk.viewpoint
            self.title.setText(experiment.title or experiment.problem.describe())
            self._lesson.setText(VIEWS[viewpoint.view].title)
            views = viewpoint.views or [viewpoint.view]
            position, count = views.index(viewpoint.view), len(views)
        self.number.setText(f"{position + 1} of {count}")
        self.progress.setMaximum(count)
        self.progress.setValue(position + 1)
        self._sets.setText(
            f"{counted(desk.runner.step_sets, 'learning set')} · F5 shows all"
            if desk.runner.step_sets
            else ""
        )
        self._side.setVisible(place is not None and (self._has_side or is_covered or self.stage.isHidden()))
        self.board.setVisible(not is_covered)
        self.controls.setVisible(
            not (is_covered or self.stage.isHidden() or (place and self.unfolding.shows_outcome))
        )
