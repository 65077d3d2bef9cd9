"""The main window."""

from PySide6.QtGui import QCloseEvent

from bvdesk.gui.commands import Commands
from bvdesk.gui.presenter import Presenter
from bvdesk.gui.workspace import Workspace
from bvdesk.storage.opening import Opened


class Window(Workspace):
    """The workspace, with its menus, its toolbar and presenter mode."""

    def __init__(self, opened: Opened, allow_import: bool = False) -> None:
        super().__init__(opened.work.experiment)
        self.presenter = Presenter(self)
        self.lesson_panel.turned.connect(self.presenter.turn)
        self.commands = Commands(self, self.presenter)
        self.desk.open_file(opened, allow_import)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_leave():
            event.ignore()
            return
        self.presenter.set_on(False)
        self.arrangement.remember()
        self.shut_down()
