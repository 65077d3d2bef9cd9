"""The menu: every command, with its keys."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from bvdesk.files import own_folder
from bvdesk.gui.common import file_dialogs, theme
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.widgets import ask, finish_typing
from bvdesk.gui.dialogs.help_dialog import PAGES, HelpDialog
from bvdesk.gui.learn.progress import forget_progress
from bvdesk.gui.places import Places
from bvdesk.gui.presenter import Presenter
from bvdesk.gui.rail import PLACES
from bvdesk.gui.workspace.surface import Surface
from bvdesk.gui.workspace.workspace import AUTOMATIC_KEY, Workspace
from bvdesk.state.desk import Desk
from bvdesk.state.running.runner import RunState
from bvdesk.storage.lectures import Lecture
from bvdesk.version import VERSION

PRESENTING_KEY = "F11"
# On macOS, Qt's Ctrl is the Command key and its Meta is Control. The system keeps these keys for itself.
_MAC_KEYS = {
    "Ctrl+Tab": "Meta+Tab",
    "Ctrl+Shift+Tab": "Meta+Shift+Tab",
    "Ctrl+M": "Meta+M",
    "F11": "Ctrl+Meta+F",
}
Need = Callable[[Desk], object]  # true if the command applies to that work


def _shortcuts(keys: str) -> list[QKeySequence]:
    replaced = _MAC_KEYS if sys.platform == "darwin" else {}
    return [QKeySequence(replaced.get(key, key)) for key in keys.split()]


def key_in_words(key: str) -> str:
    return _shortcuts(key)[0].toString(QKeySequence.SequenceFormat.NativeText)


def _any_work(_desk: Desk) -> bool:
    return True


def _runnable(desk: Desk) -> bool:
    return desk.document.can_run


def _result(desk: Desk) -> bool:
    return desk.shows_result


def _lesson(desk: Desk) -> bool:
    return desk.document.place is not None


class Commands:
    """Builds the menu, and enables the commands that apply to what is in front."""

    def __init__(self, window: Places, presenter: Presenter) -> None:
        self._window, self._presenter = window, presenter
        self.all: dict[str, QAction] = {}  # by title, without its mnemonic
        self._needs: list[tuple[QAction, Need]] = []
        self._states: list[tuple[QAction, Need]] = []
        for title, fill in (
            ("&File", self._file_menu),
            ("&Edit", self._edit_menu),
            ("&Run", self._run_menu),
            ("&Lessons", self._lessons_menu),
            ("&View", self._view_menu),
            ("&Help", self._help_menu),
        ):
            fill(menu := window.menu.addMenu(title))
            if sys.platform == "darwin":  # where a menu bar takes no room
                window.menuBar().addMenu(menu)
        QShortcut(QKeySequence("F10"), window, window.rail.menu.showMenu)
        window.front_changed.connect(self._enable)
        self._enable()

    def _add(self, menu: QMenu, title: str, run: Callable[[], object], keys: str = "") -> QAction:
        action = menu.addAction(title)
        action.setShortcuts(_shortcuts(keys))
        action.triggered.connect(lambda: run())
        self._window.addAction(action)  # so that its keys work while the menu is closed
        self.all[title.replace("&", "")] = action
        return action

    def _on_work(
        self,
        menu: QMenu,
        title: str,
        run: Callable[[Surface], object],
        keys: str = "",
        need: Need = _any_work,
        state: Need | None = None,
    ) -> None:
        """A command on the work in front. It sees a value that is typed but not yet entered.

        With a `state` it is a switch.
        """

        def finish_and_run() -> None:
            finish_typing()
            run(self._window.current)
            self._enable()

        action = self._add(menu, title, finish_and_run, keys)
        self._needs.append((action, need))
        if state:
            action.setCheckable(True)
            self._states.append((action, state))

    def _enable(self) -> None:
        front = self._window.front
        for action, need in self._needs:
            action.setEnabled(bool(front and need(front.desk)))
        for action, state in self._states:
            action.setChecked(bool(front and state(front.desk)))

    def _file_menu(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "&New experiment", window.start_new, "Ctrl+N")
        self._add(menu, "&Open…", window.opener.choose_and_open, "Ctrl+O")
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._fill_recent)
        self.recent.triggered.connect(lambda action: window.opener.open(action.data()))
        menu.addSeparator()
        self._on_work(menu, "&Save", lambda on: on.files.save(), "Ctrl+S")
        self._on_work(menu, "Save &as…", lambda on: on.files.save_as(), "Ctrl+Shift+S")
        menu.addMenu(window.export_menu)
        add = partial(self._on_work, window.export_menu, need=_result)
        add("&Table…", lambda on: on.exports.table(), "Ctrl+T")
        add("&Figure…", lambda on: on.exports.figure(), "Ctrl+G")
        add("&Pointwise data…", lambda on: on.exports.pointwise())
        add("&Report…", self._report, "Ctrl+P")
        window.export_menu.addSeparator()
        add("Copy t&able", lambda on: on.exports.copy_table(), "Ctrl+Shift+T")
        add("Copy table as &Markdown", lambda on: on.exports.copy_table("markdown"))
        add("Copy table as &LaTeX", lambda on: on.exports.copy_table("latex"))
        add("Copy f&igure", lambda on: on.exports.copy_figure(), "Ctrl+Shift+C")
        add("Copy as P&ython", lambda on: on.exports.copy_python())
        window.export_menu.addSeparator()
        window.export_menu.addAction(self.all["Save as…"])
        self._on_work(
            menu, "&Predict new rows…", lambda on: on.exports.predict(), need=lambda desk: desk.has_model
        )
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q")

    def _report(self, on: Surface) -> None:
        document = on.desk.document
        is_filled_in = document.place and (document.place.lesson.is_worksheet or document.record.figures)
        (self._window.lab.report if is_filled_in else on.exports.report)()

    def _fill_recent(self) -> None:
        self.recent.clear()
        for path in file_dialogs.recent_files():
            self.recent.addAction(f"{path.name}   ({path.parent})".replace("&", "&&")).setData(path)
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _edit_menu(self, menu: QMenu) -> None:
        add = partial(self._on_work, menu)
        add("&Undo", lambda on: on.desk.document.undo(), "Ctrl+Z", lambda desk: desk.document.can_undo)
        add(
            "&Redo",
            lambda on: on.desk.document.redo(),
            "Ctrl+Shift+Z Ctrl+Y",
            lambda desk: desk.document.can_redo,
        )
        menu.addSeparator()
        self._add(menu, "&Paste a table", self._window.opener.paste_table, "Ctrl+V")

    def _run_menu(self, menu: QMenu) -> None:
        add = partial(self._on_work, menu, need=_runnable)
        self._needs.append((self._add(menu, "&Run or stop", self._run_or_stop, "F5 Ctrl+R"), _runnable))
        add("&More sets", lambda on: on.desk.double_sets(), "Ctrl+M")
        add("&Back to one learning set", lambda on: on.desk.stepping.rewind(), "Shift+F7")
        add("&Next learning set", lambda on: on.desk.stepping.step(), "F7")
        add(
            "&Play set by set",
            lambda on: on.desk.stepping.play(not on.desk.stepping.is_playing),
            "F8",
            state=lambda desk: desk.stepping.is_playing,
        )
        menu.addSeparator()
        add("Run after every &edit", self._switch_automatic, state=lambda desk: desk.runner.is_automatic)
        add(
            "&Diagnose",
            lambda on: on.desk.set_diagnosing(not on.desk.runner.wants_diagnosis),
            "F9",
            need=lambda desk: (
                desk.document.can_run and not desk.document.is_at_full_size
            ),  # there it comes unasked
            state=lambda desk: desk.runner.wants_diagnosis,
        )

    def _run_or_stop(self) -> None:
        desk = self._window.current.desk
        if desk.can_stop:
            desk.stop()
        elif self._presenter.lecture and not self._presenter.slides and desk.runner.state is RunState.DONE:
            self._presenter.toggle()  # a clicker's button sends Escape and F5 in turn
        else:
            finish_typing()
            desk.run()

    def _switch_automatic(self, on: Surface) -> None:
        is_on = not on.desk.runner.is_automatic
        preferences().setValue(AUTOMATIC_KEY, is_on)
        for surface in {on, *self._window.workspaces.values()}:
            surface.desk.set_automatic(is_on)

    def _lessons_menu(self, menu: QMenu) -> None:
        window, lab, add = self._window, self._window.lab, partial(self._on_work, menu, need=_lesson)
        self._add(menu, "&Find a lesson", self._find_lesson, "Ctrl+L")
        add("&Next step", lambda on: on.turn_lesson(1), "Alt+Right")
        add("&Previous step", lambda on: on.turn_lesson(-1), "Alt+Left")
        add("&Reset this step", lambda on: on.turn_lesson(0), "Ctrl+0")
        self._add(menu, "Test &yourself", window.test_yourself)
        self._add(menu, "For&get my progress", self._forget_progress)
        menu.addSeparator()
        add(
            "&Capture the figure",
            lambda _on: lab.capture(),
            "Ctrl+Shift+K",
            need=lambda desk: _lesson(desk) and _result(desk),
        )
        add("&Worksheet report…", lambda _on: lab.report())
        menu.addSeparator()
        menu.addMenu(teaching := window.teaching_menu)
        self._add(teaching, "Write a &lesson…", self._write_lesson)
        self._on_work(teaching, "&Edit this lesson…", lambda _on: lab.writing.edit(), need=_lesson)
        self._on_work(teaching, "Save this lesson as &PDF…", self._save_slides, need=_lesson)
        self._add(teaching, "Write the &handout…", lab.handout)
        self._add(teaching, "Collect and &mark…", lab.collect)
        teaching.addSeparator()
        self._add(teaching, "&Choose a lesson folder…", self._choose_lesson_folder)
        self._add(teaching, "&Forget the lesson folder", partial(window.library.choose_folder, ""))

    def _save_slides(self, on: Surface) -> None:
        if place := on.desk.document.place:
            self._window.lab.save_slides(Lecture(place.lesson.title, {place.path: place.lesson}))

    def _find_lesson(self) -> None:
        self._window.show_course()
        self._window.course.search.selectAll()
        self._window.course.search.setFocus()

    def _forget_progress(self) -> None:
        question = (
            "Mark every lesson as not yet seen, and forget the questions that you missed? Your saved work "
            "stays."
        )
        if ask(self._window, "Forget my progress", question, ("Forget", "Cancel")) != "Cancel":
            forget_progress()
            self._window.library.changed.emit()

    def _write_lesson(self) -> None:
        """Its first step is the work in front."""
        finish_typing()
        front = self._window.front
        if not (front and front.desk.document.can_run):
            self._window.go_to("experiment")
        self._window.lab.writing.start()

    def _choose_lesson_folder(self) -> None:
        if chosen := file_dialogs.folder_to_use(self._window, "Choose a lesson folder"):
            self._window.library.choose_folder(chosen)
            self._window.course.show_chapters()
            self._window.show_course()

    def _view_menu(self, menu: QMenu) -> None:
        for number, (name, (title, _)) in enumerate(PLACES.items(), 1):
            self._add(menu, title, partial(self._window.go_to, name), f"Ctrl+{number}")
        self._add(
            menu, "&Present, or back to the slide", self._presenter.toggle, f"{PRESENTING_KEY} Shift+F5"
        )
        menu.addSeparator()
        add = partial(self._on_work, menu)
        add("&Next view", lambda on: on.desk.viewpoint.turn_view(1), "Ctrl+Tab Ctrl+PgDown")
        add("Pre&vious view", lambda on: on.desk.viewpoint.turn_view(-1), "Ctrl+Shift+Tab Ctrl+PgUp")
        add(
            "P&in this result",
            lambda on: on.desk.viewpoint.pin(on.desk.viewpoint.pinned is None),
            "F6",
            lambda desk: desk.shows_result or desk.viewpoint.pinned,
            lambda desk: desk.viewpoint.pinned,
        )
        add("&Lesson or settings", self._turn_side, "F2")
        add("Show or hide the n&umbers", lambda on: on.results.set_open(not on.results.is_open), "F3")
        add("Show or hide the &side panel", lambda on: on.toggle_side(), "F4")
        menu.addSeparator()
        themes, group = menu.addMenu("&Theme"), QActionGroup(menu)
        for look in theme.THEMES:
            action = self._add(themes, f"&{look.capitalize()}", partial(theme.choose, look))
            action.setCheckable(True)
            action.setChecked(look == theme.chosen())
            group.addAction(action)

    def _turn_side(self, on: Surface) -> None:
        """Slides have no settings, so this steps out of them."""
        if on is self._presenter.slides:
            self._presenter.step_out()
        if isinstance(front := self._window.front, Workspace):
            front.side.turn()

    def _help_menu(self, menu: QMenu) -> None:
        for page in PAGES:
            self._add(menu, f"&{page}", partial(self._show_help, page), "F1" * (page == PAGES[0]))
        about = (
            f"bvdesk {VERSION} shows how a learner's error splits into noise, bias and variance.\n\n"
            "It makes no use of the network.\n\n"
            "It uses Qt and PySide6, copyright The Qt Company Ltd. and other contributors, under the GNU "
            "Lesser General Public License, version 3. An installed bvdesk has that licence, the GNU General "
            "Public License and the way to their source code in its folder licences.\n\n"
            f"Preferences and the log are in {own_folder()}"
        )
        self._add(menu, "&About", partial(ask, self._window, "About bvdesk", about, ("Close",)))

    def _show_help(self, page: str) -> None:
        HelpDialog(page, self.all.values(), self._window).show()
