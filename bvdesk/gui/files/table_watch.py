"""Says when the file of the table in use has changed, and lets the user choose between the two."""

from PySide6.QtCore import QObject, QTimer

from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import Notice
from bvdesk.state.desk import Desk

LOOK_MILLISECONDS = 2000


class TableWatch(QObject):
    """Looks at the table's file every two seconds."""

    def __init__(self, desk: Desk, notice: Notice) -> None:
        super().__init__(notice)
        self._document, self._notice = desk.document, notice
        self._told: object = None
        self._job = LatestJob(self)
        self._job.finished.connect(self.refresh)
        self._timer = QTimer(self, interval=LOOK_MILLISECONDS)
        self._timer.timeout.connect(self._look)
        self._timer.start()
        desk.document.changed.connect(self.refresh)
        desk.runner.planned.connect(self.refresh)  # a run looks at the file too
        desk.runner.failed.connect(self.refresh)

    def _look(self) -> None:
        if self._document.experiment.problem.table_path:
            self._job.submit_next(self._document.tables.look_for_changes)

    def refresh(self) -> None:
        problem, tables = self._document.experiment.problem, self._document.tables
        change = tables.change_of(*problem.files.values()) if problem.files else None
        if change is None:
            self._told = None
            self._notice.hide()
        elif (tables, change) != self._told:
            self._told = tables, change
            self._offer(change.describe(problem.describe_files()))

    def _offer(self, change: str) -> None:
        self._notice.tell(
            f"{change} The results are for the table as it was.",
            ("Use the new table", self._document.reread_table),
            ("Keep the old one", self._notice.hide),
        )
