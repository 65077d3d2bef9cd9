"""The window's three places, each with its own work, and what is opened into them."""

from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from bvdesk.engine.experiment import Experiment
from bvdesk.files import shown_name
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.toast import Toast
from bvdesk.gui.common.widgets import Notice, across, down, finish_typing, holder
from bvdesk.gui.files.lab_commands import LabCommands
from bvdesk.gui.files.opener import Opener
from bvdesk.gui.files.recovery import Recovery, SafetyKeeper
from bvdesk.gui.learn.course import Course
from bvdesk.gui.learn.library import LessonLibrary
from bvdesk.gui.learn.progress import Progress, keep_guesses, restore_guesses
from bvdesk.gui.learn.self_test_page import SelfTestPage
from bvdesk.gui.panels.no_table import NoTable
from bvdesk.gui.rail import PLACES, Rail
from bvdesk.gui.workspace.surface import Surface
from bvdesk.gui.workspace.workspace import PlaceName, Workspace
from bvdesk.state.editing.defaults import new_experiment, opening_experiment
from bvdesk.state.place import Place
from bvdesk.storage.lesson_files import built_in_folder
from bvdesk.storage.opening import Opened
from bvdesk.storage.work import Work

_PLACE_KEY = "layout/place"
SAMPLE_TABLE = "visits.csv"


def place_for(work: Work) -> PlaceName:
    problem = work.experiment.problem
    if work.worksheet:
        return "learn"
    return "table" if problem.table_path or not problem.origin.is_fitted_here else "experiment"


def last_place() -> PlaceName:
    return next((name for name in PLACES if name == preferences().value(_PLACE_KEY)), "experiment")


def _note_progress(workspace: Workspace) -> None:
    if place := workspace.desk.document.place:
        Progress().note(place)


class Places(QMainWindow):
    """A place's widgets are made when it is first visited. `Window` adds the commands and the slides."""

    front_changed = Signal()  # another page is in front, or the work on it has changed
    present_wanted = Signal(object)  # a lesson's first `Place`, or None for what is in front

    def __init__(self) -> None:
        super().__init__()
        self.workspaces: dict[PlaceName, Workspace] = {}
        self.place: PlaceName = "experiment"
        self._last: Surface | None = None
        self._learn_page: QWidget | None = None  # its lesson or a test, in place of the course
        self.menu, self.export_menu, self.teaching_menu = (
            QMenu(self),
            QMenu("&Export", self),
            QMenu("&Teach a class", self),
        )
        self.library, self.rail, self.pages = LessonLibrary(self), Rail(self.menu), QStackedWidget()
        self.detour, self.offer, self.notice = Notice(), Notice(), Notice()
        self.setCentralWidget(
            holder(
                across(
                    self.rail, down(self.detour, self.offer, self.notice, self.pages, spacing=1), spacing=0
                )
            )
        )
        self.toast = Toast(self)
        self.setAcceptDrops(True)
        self.opener = Opener(self, self._allowed_imports)
        self.lab = LabCommands(lambda: self.current.files, self.notice)
        self.recovery = Recovery(self.lab.writing, self.offer, self._keeper_for)
        self.rail.chosen.connect(self._on_rail)
        self.opener.opened.connect(self.show_opened)
        self.opener.told.connect(self.toast.tell)
        self.opener.failed.connect(self.notice.tell_once)
        self.lab.writing.step_wanted.connect(self.open_lesson)
        self.lab.writing.saved.connect(
            lambda path: self.library.choose_folder(self.library.own_folder or str(path.parent))
        )

    @property
    def front(self) -> Surface | None:
        """None on the course's page, and on My table before there is one."""
        page = self.pages.currentWidget()
        return page if isinstance(page, Surface) else None

    @property
    def current(self) -> Surface:
        """The work that commands are about: that in front, or else the last that was."""
        return self.front or self._last or self._experiment()

    @cached_property
    def course(self) -> Course:
        course = Course(self.library, self.teaching_menu)
        course.chosen.connect(self._take_lesson)
        course.presented.connect(self.present_wanted)
        course.pdf_wanted.connect(self.lab.save_slides)
        course.test_wanted.connect(self.test_yourself)
        return course

    @cached_property
    def test_page(self) -> SelfTestPage:
        page = SelfTestPage()
        page.left.connect(self.show_course)
        page.experiment_wanted.connect(self._take_experiment)
        return page

    def test_yourself(self, chapter: str = "") -> None:
        self.test_page.begin(chapter)
        self._learn_page = self.test_page
        self.go_to("learn")

    def _take_experiment(self, experiment: Experiment) -> None:
        if workspace := self.cleared("experiment"):
            workspace.desk.open_experiment(experiment)

    @cached_property
    def _no_table(self) -> NoTable:
        return NoTable(
            self.opener.choose_and_open,
            self.opener.paste_table,
            partial(self.opener.open, built_in_folder() / SAMPLE_TABLE),
        )

    def workspace(self, name: PlaceName) -> Workspace:
        """A new one is empty, so the caller opens work in it."""
        if name not in self.workspaces:
            self.workspaces[name] = made = Workspace(self, name, self.library, self.export_menu)
            self.take_on(made)
            self.recovery.keepers.append(made.keeper)
            made.present_wanted.connect(lambda: self.present_wanted.emit(None))
            made.side.course_wanted.connect(self.show_course)
            if lesson := made.side.lesson:
                lesson.answers.capture_wanted.connect(self.lab.capture)
                lesson.answers.report_wanted.connect(self.lab.report)
                made.desk.replaced.connect(partial(_note_progress, made))
                made.files.lesson_begun.connect(partial(restore_guesses, made.desk.student))
                made.files.step_reset.connect(partial(keep_guesses, made.desk.student))
                made.cover.committed.connect(partial(keep_guesses, made.desk.student))
        return self.workspaces[name]

    def take_on(self, surface: Surface) -> None:
        desk = surface.desk
        self.pages.addWidget(surface)
        surface.files.told.connect(self.toast.tell)
        surface.files.failed.connect(self.notice.tell_once)
        desk.replaced.connect(self.notice.hide)
        desk.document.unsaved_changed.connect(self._show_title)
        for notifier in (
            desk.student.changed,
            desk.runner.changed,
            desk.viewpoint.dimming_changed,
            desk.stepping.playing_changed,
        ):
            notifier.connect(lambda: self.front_changed.emit() if surface is self.front else None)

    def _experiment(self) -> Workspace:
        if "experiment" not in self.workspaces:
            self.workspace("experiment").desk.open_experiment(opening_experiment())
        return self.workspaces["experiment"]

    def go_to(self, name: PlaceName) -> None:
        """As it was left."""
        self.place = name
        self.rail.show_place(name)
        if name == "learn":
            self.show_page(self._learn_page or self.course)
        else:
            self.show_page(
                self._experiment() if name == "experiment" else self.workspaces.get(name) or self._no_table
            )

    def show_page(self, page: QWidget) -> None:
        finish_typing()
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        if page is not self.pages.currentWidget() or not self.isVisible():
            self.pages.setCurrentWidget(page)
            page.setFocus()  # what last had the focus there may since have been hidden
        self._show_title()
        self._last = page if isinstance(page, Workspace) else self._last
        self.front_changed.emit()

    def show_course(self) -> None:
        self._learn_page = None
        self.go_to("learn")

    def show_work(self, name: PlaceName) -> Workspace:
        workspace = self.workspace(name)
        self._learn_page = workspace if name == "learn" else self._learn_page
        self.go_to(name)
        return workspace

    def _on_rail(self, name: PlaceName) -> None:
        """A second click on Learn leads up to the chapters."""
        if name == self.place == "learn":
            self.course.show_chapters()
            self._learn_page = None
        self.go_to(name)

    def cleared(self, name: PlaceName) -> Workspace | None:
        """That place, in front and free for other work, unless the user keeps what it has."""
        workspace = self.show_work(name)
        return workspace if workspace.files.may_leave() else None

    def show_opened(self, opened: Opened, trusts_imports: bool = False) -> None:
        allowed = self._allowed_imports()
        if workspace := self.cleared("learn" if opened.lesson else place_for(opened.work)):
            workspace.desk.runner.allowed_imports |= allowed
            workspace.desk.open_file(opened, trusts_imports)

    def start_new(self) -> None:
        self._take_experiment(new_experiment())

    def open_lesson(self, place: Place) -> None:
        self.show_work("learn").files.open_lesson(place)

    def _take_lesson(self, place: Place) -> None:
        """The step that is open already is not started again."""
        workspace = self.show_work("learn")
        here = workspace.desk.document.place
        if not (here and (here.lesson, here.index) == (place.lesson, place.index)):
            workspace.files.open_lesson(place)

    def _keeper_for(self, work: Work) -> SafetyKeeper | None:
        workspace = self.cleared(place_for(work))
        return workspace.keeper if workspace else None

    def _allowed_imports(self) -> frozenset[str]:
        return frozenset().union(*(one.desk.runner.allowed_imports for one in self.workspaces.values()))

    def _show_title(self) -> None:
        name = PLACES[self.place][0]
        if self.front is not None:
            desk = self.front.desk
            experiment, path = desk.document.experiment, desk.document.path
            name = shown_name(path) if path else experiment.title or experiment.problem.describe()
            name = name.replace("[*]", "[*][*]") + " *" * desk.losses.are_worth_a_question
        self.setWindowTitle(f"{name} – bvdesk")

    def remember_place(self) -> None:
        preferences().setValue(_PLACE_KEY, self.place)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.opener.open(
            next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        )
