"""The main window."""

from PySide6.QtGui import QCloseEvent

from bvdesk.gui.commands import Commands
from bvdesk.gui.files.file_commands import state_of
from bvdesk.gui.presenter import Presenter
from bvdesk.gui.workspace import Workspace
from bvdesk.storage.opening import Opened


class Window(Workspace):
    """The workspace, with its menus, its toolbar and presenter mode."""

    def __init__(self, opened: Opened, allow_import: bool = False) -> None:
        state = state_of(opened)
        super().__init__(state)
        self.presenter = Presenter(self)
        self.lesson_panel.turned.connect(self.presenter.turn)
        self.commands = Commands(self, self.presenter)
        self.state_changed.connect(self.commands.refresh)
        if allow_import and state.experiment.foreign_imports():
            self.allow_imports()
        self.files.adopt(state, opened.work, opened.digest)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_leave():
            event.ignore()
            return
        self.presenter.set_on(False)
        self.arrangement.remember()
        self.shut_down()
