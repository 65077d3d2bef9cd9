"""Keeps a copy of unsaved work, and offers it back after a kill or a power cut."""

import uuid
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from bvdesk.export.saved_work import ENDING, Work, load_work, save_work
from bvdesk.gui import storage
from bvdesk.gui.background import LatestJob
from bvdesk.gui.document import State
from bvdesk.gui.filing import Filing
from bvdesk.gui.widgets import Notice

DELAY_MILLISECONDS = 1500
MOST_RESULT_BYTES = 300_000_000  # larger results are quicker to compute again than to keep writing


def _lock_for(path: Path) -> QLockFile:
    """Held by the window that writes the copy. Qt sees when that window's process has died."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock


class Recovery(QObject):
    def __init__(self, filing: Filing, notice: Notice) -> None:
        super().__init__(filing)
        self._filing, self._notice = filing, notice
        self._document, self._runner = filing.document, filing.runner
        self.path = storage.folder("unsaved") / f"{uuid.uuid4().hex}{ENDING}"
        self._lock = _lock_for(self.path)
        self._offered: tuple[Path, QLockFile] | None = None
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self.keep_now)
        self.writing, self.reading = LatestJob(self), LatestJob(self)
        self.writing.refused.connect(
            lambda error: filing.told.emit(f"No safety copy of unsaved work is kept. {error}")
        )
        self.reading.finished.connect(self._adopt)
        self.reading.refused.connect(lambda error: notice.tell(str(error), ("Discard", self._discard)))
        self._document.unsaved_changed.connect(self._schedule)
        self._runner.ended.connect(self._schedule)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def keep_now(self) -> None:
        if not self._document.is_unsaved:
            self.writing.submit_next(partial(_remove, self.path))
            return
        with suppress(OSError):  # the writing will say so
            self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        work = self._runner.work()
        is_played_with = not self._document.is_worth_saving  # a lesson's results come back in moments
        if is_played_with or sum(lane.bytes() for lane in work.lanes) > MOST_RESULT_BYTES:
            work = replace(work, plan=None, lanes=())
        self.writing.submit_next(partial(save_work, self.path, work))

    def offer(self) -> None:
        """The newest copy whose window is gone."""
        self._notice.hide()
        with suppress(OSError):
            for path in sorted(self.path.parent.glob(f"*{ENDING}"), key=lambda one: -one.stat().st_mtime):
                lock = _lock_for(path)
                if path != self.path and lock.tryLock(0):
                    self._offered = path, lock
                    when = datetime.fromtimestamp(path.stat().st_mtime).strftime("%d %B, %H:%M")
                    offers = (
                        ("Restore", self.restore),
                        ("Discard", self._discard),
                        ("Later", self._notice.hide),
                    )
                    self._notice.tell(
                        f"bvdesk did not close properly. Unsaved work from {when} was kept.", *offers
                    )
                    return

    def restore(self) -> None:
        if self._offered is not None and self._filing.may_leave():
            self.reading.submit(partial(load_work, self._offered[0]))

    def _adopt(self, work: Work) -> None:
        self._filing.adopt(State(work.experiment, work.tables), work, is_saved=False)
        if self._offered is not None:
            with suppress(OSError):  # it stays safe as this window's own copy
                self._lock.tryLock(0)
                self._offered[0].replace(self.path)
        self._discard()

    def _discard(self) -> None:
        if self._offered is not None:
            _remove(self._offered[0])
            self._offered[1].unlock()
            self._offered = None
        self.offer()

    def forget(self) -> None:
        """At a proper close, once nothing is being written."""
        _remove(self.path)
        self._lock.unlock()
        if self._offered is not None:
            self._offered[1].unlock()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
