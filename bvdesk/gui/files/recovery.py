"""Keeps a copy of unsaved work, also in mid-run, and offers it back after a kill or a power cut."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QLockFile, QObject, QTimer

from bvdesk.files import own_folder
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import Notice
from bvdesk.gui.files.file_commands import FileCommands
from bvdesk.gui.files.lesson_writing import LessonWriting
from bvdesk.gui.files.safety_copies import EARLIER, FOLDER, SafetyCopies, lock_for, remove
from bvdesk.state.draft import Draft, kept_drafts, read_draft
from bvdesk.state.running.results import FrozenWork
from bvdesk.storage.checkpoints import seconds_to_next
from bvdesk.storage.overwrite_guard import total
from bvdesk.storage.saved_work import ENDING, load_work
from bvdesk.storage.work import Work

DELAY_SECONDS = 1.5  # after an edit, or the end of a run


def _keep(copies: SafetyCopies, frozen: FrozenWork) -> float:
    """Returns how long it took."""
    start = monotonic()
    copies.keep(frozen.with_results())
    return monotonic() - start


def _description(copy: Path) -> str:
    if copy.suffix != ENDING:
        return "An unsaved lesson"
    return "A longer run, with earlier settings," if EARLIER in copy.stem else "Unsaved work"


class SafetyKeeper(QObject):
    """Writes one desk's safety copies."""

    def __init__(self, files: FileCommands) -> None:
        super().__init__(files)
        self._desk = desk = files.desk
        self._copies = SafetyCopies()
        self.path = self._copies.latest
        self._writing_seconds = 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep_now)
        self.writing = LatestJob(self)
        self.writing.finished.connect(self._on_written)
        self.writing.refused.connect(
            lambda error: files.told.emit(f"No safety copy of unsaved work is kept. {error}")
        )
        desk.document.unsaved_changed.connect(partial(self._schedule, DELAY_SECONDS))
        desk.runner.ended.connect(partial(self._schedule, DELAY_SECONDS))
        desk.runner.estimated.connect(self._schedule_checkpoint)

    def _schedule(self, seconds: float) -> None:
        if not self._timer.isActive() or self._timer.remainingTime() > 1000 * seconds:
            self._timer.start(round(1000 * seconds))

    def _schedule_checkpoint(self) -> None:
        fitting = total(self._desk.document.efforts.values()).seconds
        self._schedule(seconds_to_next(fitting, self._writing_seconds))

    def _on_written(self, seconds: float | None) -> None:
        self._writing_seconds = seconds or 0.0

    def keep_now(self) -> None:
        if self._desk.losses.are_worth_a_copy:
            self.writing.submit_next(partial(_keep, self._copies, self._desk.frozen_work()))
        else:
            self.writing.submit_next(self._copies.clear)

    def adopt(self, work: Work, copy: Path) -> bool:
        """Opens a dead window's work. Returns whether its copy is now this desk's."""
        self.writing.cancel()
        self._desk.open_recovered(work)
        return self._copies.take_over(copy, work)

    def forget(self) -> None:
        """At a proper close."""
        self._copies.clear()


class Recovery(QObject):
    """Offers the copies that a dead window or lesson editor left."""

    def __init__(
        self, lessons: LessonWriting, notice: Notice, room_for: Callable[[Work], SafetyKeeper | None]
    ) -> None:
        """`room_for` gives the keeper of the place that the work belongs in, unless the user keeps what is
        there.
        """
        super().__init__(notice)
        self.keepers: list[SafetyKeeper] = []  # this window's own
        self._lessons, self._notice, self._room_for = lessons, notice, room_for
        self._offered: tuple[Path, QLockFile] | None = None
        self.reading = LatestJob(self)
        self.reading.finished.connect(self._on_read)
        self.reading.refused.connect(lambda error: notice.tell(str(error), ("Discard", self._discard)))

    def offer(self) -> None:
        """The newest copy whose window is gone."""
        self._notice.hide()
        with suppress(OSError):
            copies = [*own_folder(FOLDER).glob(f"*{ENDING}"), *kept_drafts()]
            for path in sorted(copies, key=lambda one: -one.stat().st_mtime):
                lock = lock_for(path)
                if not path.stem.startswith(tuple(one.path.stem for one in self.keepers)) and lock.tryLock(0):
                    self._offered = path, lock
                    when = datetime.fromtimestamp(path.stat().st_mtime).strftime("%d %B, %H:%M")
                    what = _description(path)
                    offers = (
                        ("Restore", self.restore),
                        ("Discard", self._discard),
                        ("Later", self._notice.hide),
                    )
                    self._notice.tell(f"bvdesk did not close properly. {what} from {when} was kept.", *offers)
                    return

    def restore(self) -> None:
        if self._offered is not None:
            path = self._offered[0]
            self.reading.submit(partial(load_work if path.suffix == ENDING else read_draft, path))

    def _on_read(self, kept: Work | Draft) -> None:
        if isinstance(kept, Draft):
            if self._lessons.restore(kept):
                self._discard()
        elif (keeper := self._room_for(kept)) and self._offered:
            if keeper.adopt(kept, self._offered[0]):
                self._discard()
            else:  # the copy stays where it is
                self._notice.hide()

    def _discard(self) -> None:
        self.reading.cancel()  # or the next offer would be taken for the one that is being read
        if self._offered is not None:
            remove(self._offered[0])
            self._offered[1].unlock()
            self._offered = None
        self.offer()

    def forget(self) -> None:
        """At a proper close."""
        for keeper in self.keepers:
            keeper.forget()
        if self._offered is not None:
            self._offered[1].unlock()
