"""Reads what the user opens, drops or pastes, off the GUI thread."""

from collections.abc import Callable, Collection
from functools import partial
from hashlib import sha256
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from bvdesk.errors import InputError
from bvdesk.files import own_folder, write_bytes
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.files.file_commands import corrected_table
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.storage.opening import Opened, first_look, is_table, open_file
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work
from bvdesk.tables.reading import TABLE_ENDINGS
from bvdesk.tables.roles import assign_roles
from bvdesk.tables.table import Table


def _opened_table(problem: TableFile, table: Table, tables: TableStore) -> Opened:
    """Its target is written down, so that giving another column a role cannot move it."""
    problem = problem.changed(target=table.names[assign_roles(table, problem).target])
    return Opened(Path(problem.path), Work(first_look(problem, table), tables))


def _read_table(problem: TableFile) -> Opened:
    tables = TableStore()
    return _opened_table(problem, tables.table(problem.path, problem), tables)


class Opener(QObject):
    """A table goes straight on, unless it cannot be read or has no target. Then its columns are shown."""

    opened = Signal(object)  # an `Opened`
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, window: QWidget, allowed_imports: Callable[[], Collection[str]]) -> None:
        super().__init__(window)
        self._window, self._allowed_imports = window, allowed_imports
        self._table: TableFile | None = None  # that is being read
        self.reading = LatestJob(self)
        self.reading.finished.connect(self._on_read)
        self.reading.refused.connect(self._on_refusal)

    def choose_and_open(self) -> None:
        kinds = {"Work, experiments and tables": (ENDING, ".toml", *TABLE_ENDINGS)}
        if path := file_dialogs.file_to_open(self._window, "Open", kinds):
            self.open(path)

    def open(self, path: Path, **table_keys: object) -> None:
        self._table = (
            TableFile.parse({"path": str(path.absolute()), **table_keys}) if is_table(path) else None
        )
        self.told.emit(f"Reading {path.name}…")
        self.reading.submit(
            partial(_read_table, self._table)
            if self._table
            else partial(open_file, path, self._allowed_imports())
        )

    def paste_table(self) -> None:
        """A pasted table becomes a file, so that it is read, saved and recovered like any other."""
        content = QGuiApplication.clipboard().text().encode(errors="replace")
        if len(content.strip().splitlines()) < 2:
            self.failed.emit(
                "The clipboard holds no table. Copy the cells, with their header, and paste again."
            )
            return
        path = own_folder("pasted") / f"pasted-{sha256(content).hexdigest()[:8]}.txt"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, content)
        except (OSError, InputError) as error:
            self.failed.emit(f"The pasted table cannot be kept. {error}")
        else:
            self.open(path, encoding="utf-8")

    def _on_read(self, opened: Opened) -> None:
        self.told.emit("")
        file_dialogs.note_recent(opened.path)
        self.opened.emit(opened)

    def _on_refusal(self, error: InputError) -> None:
        self.told.emit("")
        if self._table is None or not Path(self._table.path).is_file():
            self.failed.emit(str(error))
        elif chosen := corrected_table(self._table, tables := TableStore(), self._window):
            self._on_read(_opened_table(*chosen, tables))
