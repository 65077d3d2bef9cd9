"""One place's work: the side panel, the bar of tabs and commands, and the stage."""

from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QSplitter, QWidget

from bvdesk.errors import InputError
from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.theme import GAP, PAD, length
from bvdesk.gui.common.widgets import Notice, across, button, down, framed, holder, of_kind, title_label
from bvdesk.gui.files.recovery import SafetyKeeper
from bvdesk.gui.files.table_watch import TableWatch
from bvdesk.gui.learn.library import LessonLibrary
from bvdesk.gui.workspace.side_panel import SidePanel
from bvdesk.gui.workspace.surface import Surface
from bvdesk.gui.workspace.transport import Transport
from bvdesk.gui.workspace.view_tabs import ViewTabs
from bvdesk.state.place import Place

PlaceName = Literal["learn", "experiment", "table"]
SIDE_WIDTHS: dict[PlaceName, int] = {"learn": 340, "experiment": 276, "table": 276}
BOARD_PIXELS = 19
AUTOMATIC_KEY = "run/automatic"


class Workspace(Surface):
    """It keeps its work, and runs on, while another place is in front."""

    present_wanted = Signal()

    def __init__(self, window: QWidget, name: PlaceName, library: LessonLibrary, export_menu: QMenu) -> None:
        super().__init__(window, is_for_room=False)
        self.name, self._library, desk = name, library, self.desk
        desk.runner.is_automatic = bool(preferences().value(AUTOMATIC_KEY, True, bool))
        self.side = SidePanel(desk, teaches=name == "learn", offers_kinds=name != "table")
        self.settings, self.table_notice = self.side.settings, Notice()
        self.tabs, self.transport = ViewTabs(desk), Transport(desk)
        self.keeper, self.table_watch = SafetyKeeper(self.files), TableWatch(desk, self.table_notice)
        self._lay_out(IconButton("export", "Export", export_menu))
        problem = self.settings.problem
        problem.table_wanted.connect(self.files.choose_table)
        problem.import_wanted.connect(self.files.revise_table)
        problem.test_wanted.connect(self.files.choose_test_table)
        for notifier in (desk.runner.changed, desk.viewpoint.dimming_changed):
            notifier.connect(lambda: self.predict.setEnabled(desk.has_model))
        if lesson := self.side.lesson:
            lesson.turned.connect(self.turn_lesson)
            lesson.step_chosen.connect(self._open_step)
            desk.student.changed.connect(self._show_board)

    def _lay_out(self, export: IconButton) -> None:
        present = IconButton("present", "Present", self.present_wanted.emit, help="Full screen, as slides.")
        self.predict = of_kind(button("Predict new rows", self.exports.predict), "primary")
        # Both are laid out: without a parent, a button would keep this work alive for ever.
        bar = across(self.tabs, self.transport, export, self.predict, present, spacing=10)
        (present if self.name == "table" else self.predict).hide()
        bar.setStretch(1, 1)
        self._run_bar, self._heading = (self.tabs, self.transport, export), title_label(scale=1.7)
        bar.insertStretch(2, 0)
        self._slide = framed(down(self._heading, self.board, margin=PAD + 6, spacing=PAD))
        self._slide.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self._slide.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._slide.hide()
        self.board.words.set_largest(length(BOARD_PIXELS))
        middle = across(self._slide, self.stage, self.cover, spacing=GAP)
        for at, share in enumerate((5, 4, 3)):
            middle.setStretch(at, share)
        column = down(bar, self.table_notice, self.refusal, self.cover.outcome, middle, spacing=GAP)
        column.setStretch(4, 1)
        column.setContentsMargins(PAD - 4, GAP, PAD, GAP)
        self.columns = QSplitter(childrenCollapsible=False, handleWidth=4)
        self.columns.addWidget(self.side)
        self.columns.addWidget(holder(column))
        self.columns.setStretchFactor(1, 1)
        key = f"layout/{self.name}"
        width = preferences().value(key, length(SIDE_WIDTHS[self.name]), int)
        self.columns.setSizes([width if isinstance(width, int) else 0, 1])
        self.columns.splitterMoved.connect(lambda: preferences().setValue(key, self.side.width()))
        self.setLayout(across(self.columns))

    def _show_board(self) -> None:
        """A derivation, an image or a whole slide would not fit the side panel."""
        document, place = self.desk.document, self.desk.document.place
        is_shown = place is not None and place.step.needs_room and not self.desk.student.is_covered
        for part in (self.stage, *self._run_bar):
            part.setHidden(document.is_on_slide)
        self._slide.setVisible(is_shown)
        if place and is_shown:
            self._heading.setText(place.step.title or place.lesson.title)
            self.board.show_step(place, place.step.text)

    def toggle_side(self) -> None:
        self.side.setVisible(self.side.isHidden())

    def turn_lesson(self, direction: int) -> None:
        here, end = self.desk.document.place, "last" if direction > 0 else "first"
        if here is None:
            return
        if here.lesson.is_worksheet and not 0 <= here.index + direction < len(here.lesson.steps):
            self.files.told.emit(f"This is the worksheet's {end} step.")
        elif place := self._library.neighbour(here, direction):
            self.files.open_lesson(place)
        else:
            self.files.told.emit(f"This is the {end} lesson.")

    def _open_step(self, index: int) -> None:
        if (place := self.desk.document.place) is not None:
            self.files.open_lesson(Place(place.path, place.lesson, index))

    def _refuse(self, error: InputError) -> None:
        is_about_table = (
            error.field[:1] in ((), ("problem",)) and self.desk.document.experiment.problem.table_path
        )
        self.refusal.tell(
            self.settings.show_fault(error),
            *[("See the columns", self.files.revise_table)] * bool(is_about_table),
        )
