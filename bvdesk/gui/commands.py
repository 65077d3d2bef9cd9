"""The menus and the toolbar."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from bvdesk.files import own_folder
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.theme import THEMES
from bvdesk.gui.common.widgets import ask, finish_typing, tool_button, tooltip
from bvdesk.gui.dialogs.help_dialog import PAGES, HelpDialog
from bvdesk.gui.presenter import Presenter
from bvdesk.gui.workspace import Workspace
from bvdesk.version import VERSION

# On macOS, Qt's Ctrl is the Command key and its Meta is Control. The system keeps these keys for itself.
_MAC_KEYS = {
    "Ctrl+Tab": "Meta+Tab",
    "Ctrl+Shift+Tab": "Meta+Shift+Tab",
    "Ctrl+M": "Meta+M",
    "F11": "Ctrl+Meta+F",
}


def _shortcuts(keys: str) -> list[QKeySequence]:
    replaced = _MAC_KEYS if sys.platform == "darwin" else {}
    return [QKeySequence(replaced.get(key, key)) for key in keys.split()]


def _after_typing(run: Callable[..., object]) -> Callable[..., object]:
    """A command that works on the settings must see a value that is typed but not yet entered."""

    def finish_and_run(*arguments: object) -> None:
        finish_typing()
        run(*arguments)

    return finish_and_run


class Commands:
    """Builds the menus and the toolbar, and enables the commands that apply."""

    def __init__(self, window: Workspace, presenter: Presenter) -> None:
        self._window, self._desk, self._presenter = window, window.desk, presenter
        self.all: dict[str, QAction] = {}  # by title, without its mnemonic
        self._file_menu(window.menuBar().addMenu("&File"))
        self._edit_menu(window.menuBar().addMenu("&Edit"))
        self._run_menu(window.menuBar().addMenu("&Run"))
        self._lessons_menu(window.menuBar().addMenu("&Lessons"))
        self._view_menu(window.menuBar().addMenu("&View"))
        self._help_menu(window.menuBar().addMenu("&Help"))
        self._fill_toolbar()
        desk = window.desk
        for notifier in (
            desk.student.changed,
            desk.runner.changed,
            desk.viewpoint.dimming_changed,
        ):
            notifier.connect(self._enable)

    def _add(
        self,
        menu: QMenu,
        title: str,
        run: Callable[[], object],
        keys: str = "",
        help: str = "",
        short: str = "",
    ) -> QAction:
        action = self._action(menu, title, keys, help, short)
        action.triggered.connect(lambda: run())
        return action

    def _switch(
        self,
        menu: QMenu,
        title: str,
        run: Callable[[bool], object],
        keys: str = "",
        help: str = "",
        short: str = "",
    ) -> QAction:
        action = self._action(menu, title, keys, help, short)
        action.setCheckable(True)
        action.triggered.connect(lambda: run(action.isChecked()))
        return action

    def _action(self, menu: QMenu, title: str, keys: str, help: str, short: str) -> QAction:
        action = menu.addAction(title)
        action.setShortcuts(_shortcuts(keys))
        if help:
            shown = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(tooltip(f"{help} ({shown})"))
        if short:
            action.setIconText(short)
        self._window.addAction(action)  # so that its keys work while the menu bar is hidden
        self.all[title.replace("&", "")] = action
        return action

    def _file_menu(self, menu: QMenu) -> None:
        window = self._window
        files, exports = window.files, window.exports
        self._add(menu, "&New", files.start_new, "Ctrl+N")
        self._add(
            menu, "&Open…", files.choose_and_open, "Ctrl+O", "Open a table, an experiment or saved work"
        )
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._fill_recent)
        self.recent.triggered.connect(lambda action: files.open(action.data()))
        menu.addSeparator()
        self._add(menu, "&Save", files.save, "Ctrl+S")
        self._add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        self._add(menu, "Save as &lesson…", _after_typing(window.lab.writing.start))
        self.export = menu.addMenu("&Export")
        self._add(self.export, "&Table…", exports.table, "Ctrl+T")
        self._add(self.export, "&Figure…", exports.figure, "Ctrl+G")
        self._add(self.export, "&Pointwise data…", exports.pointwise)
        self._add(self.export, "&Report…", self._report, "Ctrl+P")
        self.export.addSeparator()
        self._add(self.export, "Copy t&able", exports.copy_table, "Ctrl+Shift+T")
        self._add(self.export, "Copy table as &Markdown", partial(exports.copy_table, "markdown"))
        self._add(self.export, "Copy table as &LaTeX", partial(exports.copy_table, "latex"))
        self._add(self.export, "Copy f&igure", exports.copy_figure, "Ctrl+Shift+C")
        self._add(self.export, "Copy as P&ython", exports.copy_python)
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q")

    def _report(self) -> None:
        window, place = self._window, self._desk.document.place
        is_filled_in = place and (place.lesson.is_worksheet or self._desk.document.record.figures)
        (window.lab.report if is_filled_in else window.exports.report)()

    def _fill_recent(self) -> None:
        self.recent.clear()
        for path in file_dialogs.recent_files():
            self.recent.addAction(f"{path.name}   ({path.parent})".replace("&", "&&")).setData(path)
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _edit_menu(self, menu: QMenu) -> None:
        window = self._window
        self.undo = self._add(menu, "&Undo", _after_typing(self._desk.document.undo), "Ctrl+Z")
        self.redo = self._add(menu, "&Redo", self._desk.document.redo, "Ctrl+Shift+Z Ctrl+Y")
        menu.addSeparator()
        self._add(menu, "&Paste a table", window.files.paste_table, "Ctrl+V")

    def _run_menu(self, menu: QMenu) -> None:
        window, desk = self._window, self._desk
        self.run = self._add(
            menu, "&Run or stop", window.run_or_stop, "F5 Ctrl+R", "Stopping keeps what is done", "Run"
        )
        self.more = self._add(
            menu,
            "&More sets",
            _after_typing(desk.double_sets),
            "Ctrl+M",
            "Go on to twice as many learning sets",
        )
        self.step = self._add(
            menu,
            "&Next learning set",
            _after_typing(desk.stepping.step),
            "F7",
            "Add one learning set at a time",
            "Step",
        )
        self.play = self._switch(
            menu, "&Play", _after_typing(desk.stepping.play), "F8", "Add learning sets slowly"
        )
        desk.stepping.playing_changed.connect(lambda: self.play.setChecked(desk.stepping.is_playing))
        self.automatic = self._switch(menu, "Run after every &edit", window.set_automatic)
        self.automatic.setChecked(desk.runner.is_automatic)
        menu.addSeparator()
        self.diagnose = self._switch(
            menu,
            "&Diagnose",
            _after_typing(window.set_diagnosing),
            "F9",
            "Add how good each learner would be with more rows, and what would help",
        )

    def _lessons_menu(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "&All lessons…", window.browse_lessons, "Ctrl+L", "Browse the lessons", "Lessons")
        self._add(menu, "&Next lesson", partial(window.turn_lesson, 1), "Alt+Right")
        self._add(menu, "&Previous lesson", partial(window.turn_lesson, -1), "Alt+Left")
        self.reset = self._add(menu, "&Reset this lesson", partial(window.turn_lesson, 0), "Ctrl+0")
        menu.addSeparator()
        lab = window.lab
        self.capture = self._add(menu, "Capture the fi&gure", lab.capture, "Ctrl+Shift+K")
        self.sheet_report = self._add(menu, "&Worksheet report…", lab.report)
        menu.addSeparator()
        self.edit_lesson = self._add(menu, "&Edit this lesson…", lab.writing.edit)
        self._add(menu, "Write the &handout…", lab.handout)
        self._add(menu, "Collect and &mark…", lab.collect)
        menu.addSeparator()
        self._add(menu, "&Choose a lesson folder…", self._choose_lesson_folder)
        self._add(menu, "&Forget the lesson folder", partial(window.library.choose_folder, ""))

    def _choose_lesson_folder(self) -> None:
        if chosen := file_dialogs.folder_to_use(self._window, "Choose a lesson folder"):
            self._window.library.choose_folder(chosen)
            self._window.browse_lessons()

    def _view_menu(self, menu: QMenu) -> None:
        window, viewpoint = self._window, self._desk.viewpoint
        self._add(menu, "&Next view", partial(viewpoint.turn_view, 1), "Ctrl+Tab Ctrl+PgDown")
        self._add(menu, "Pre&vious view", partial(viewpoint.turn_view, -1), "Ctrl+Shift+Tab Ctrl+PgUp")
        self.pin = self._switch(
            menu,
            "P&in this result",
            viewpoint.pin,
            "F6",
            "Keep this result on the plots, to compare with the next",
            "Pin",
        )
        menu.addSeparator()
        self.settings = self._switch(menu, "&Side panel", window.side.setVisible, "F4")
        self.settings.setChecked(True)
        self._add(menu, "&Lesson or settings", window.side.turn, "F2")
        self._add(menu, "Ta&bles", window.results.fold.click, "F3")
        self.present = self._switch(
            menu, "&Presenter mode", self._presenter.set_on, "F11", "Full screen, with large type", "Present"
        )
        self._presenter.switched.connect(self.present.setChecked)
        themes, group = menu.addMenu("&Theme"), QActionGroup(menu)
        for theme in THEMES:
            action = self._add(themes, f"&{theme.capitalize()}", partial(window.set_theme, theme))
            action.setCheckable(True)
            action.setChecked(theme == preferences().value("view/theme", "system"))
            group.addAction(action)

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

    def _fill_toolbar(self) -> None:
        bar = self._window.toolbar
        bar.setMovable(False)
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in (
            [self.all["Open…"], self.all["All lessons…"]],
            [self.run, self.more, self.step, self.play],
            [self.pin],
        ):
            bar.addActions(group)
            bar.addSeparator()
        self.export_button = tool_button("Export", self.export, flat=True)
        bar.addWidget(self.export_button)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(gap)
        bar.addAction(self.present)
        if run_button := bar.widgetForAction(self.run):
            run_button.setMinimumWidth(52)

    def _enable(self) -> None:
        desk, document = self._desk, self._desk.document
        can_run, has_result = document.can_run, desk.shows_result
        self.undo.setEnabled(document.can_undo)
        self.redo.setEnabled(document.can_redo)
        for action in (self.reset, self.sheet_report, self.edit_lesson):
            action.setEnabled(document.place is not None)
        self.run.setIconText("Stop" if desk.runner.is_running else "Run")
        for action in (self.run, self.more, self.step, self.play, self.all["Save as lesson…"]):
            action.setEnabled(can_run)
        self.capture.setEnabled(has_result and document.place is not None)
        self.diagnose.setVisible(can_run and not document.is_at_full_size)  # there it comes unasked
        self.diagnose.setChecked(desk.runner.wants_diagnosis)
        self.pin.setChecked(desk.viewpoint.pinned is not None)
        self.pin.setEnabled(has_result or self.pin.isChecked())
        self.export_button.setEnabled(has_result)
        for action in self.export.actions():
            action.setEnabled(has_result)
