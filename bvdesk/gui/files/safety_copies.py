"""The files in which one window keeps its unsaved work, and a lesson editor its draft."""

import uuid
from contextlib import suppress
from pathlib import Path
from threading import Lock

from PySide6.QtCore import QLockFile

from bvdesk.files import own_folder, write_text
from bvdesk.state.draft import new_draft_path
from bvdesk.storage.overwrite_guard import Efforts, efforts_of, is_more_work
from bvdesk.storage.saved_work import ENDING, save_work
from bvdesk.storage.work import Work

FOLDER, EARLIER = "unsaved", "-earlier"


def lock_for(path: Path) -> QLockFile:
    """Held by the window that writes the copy, and free once that window has died, on whatever machine."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    # Qt can look up only this machine's processes. It removes any other lock that is older than this,
    # unless the system's own file lock is still held, as it is by a live window, even across a share.
    lock.setStaleLockTime(1)
    return lock


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


class SafetyCopies:
    """The latest work and, beside it, the earlier copy whose results cost most. Any thread may call it."""

    def __init__(self) -> None:
        self.latest = own_folder(FOLDER) / f"{uuid.uuid4().hex}{ENDING}"
        self.earlier = self.latest.with_stem(self.latest.stem + EARLIER)
        self._in_latest: Efforts = {}
        self._in_earlier: Efforts = {}
        self._locks = [lock_for(self.latest), lock_for(self.earlier)]
        self._turn = Lock()

    def keep(self, work: Work) -> None:
        efforts = efforts_of(work)
        with self._turn:
            self._claim()
            if is_more_work(self._in_latest, efforts) and not is_more_work(self._in_earlier, self._in_latest):
                with suppress(OSError):
                    self.latest.replace(self.earlier)
                self._in_earlier, self._in_latest = self._in_latest, {}
            save_work(self.latest, work, keeps_full_path=True)
            self._in_latest = efforts
            if self._in_earlier and not is_more_work(self._in_earlier, efforts):
                remove(self.earlier)
                self._in_earlier = {}

    def take_over(self, path: Path, work: Work) -> bool:
        """Makes a dead window's copy this one's latest."""
        with self._turn, suppress(OSError):
            self._claim()
            path.replace(self.latest)
            self._in_latest = efforts_of(work)
            return True
        return False

    def clear(self) -> None:
        with self._turn:
            remove(self.latest)
            remove(self.earlier)
            self._in_latest = self._in_earlier = {}
            for lock in self._locks:
                lock.unlock()

    def _claim(self) -> None:
        with suppress(OSError):  # the writing will say so
            self.latest.parent.mkdir(parents=True, exist_ok=True)
        for lock in self._locks:
            if not lock.isLocked():
                lock.tryLock(0)


class DraftCopy:
    """One editor's copy of its draft. Any thread may call it."""

    def __init__(self) -> None:
        self.path = new_draft_path()
        self._lock = lock_for(self.path)
        self._turn = Lock()
        self._is_closed = False

    def keep(self, text: str) -> None:
        with self._turn:
            if self._is_closed:
                return
            with suppress(OSError):  # the writing will say so
                self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            write_text(self.path, [text])

    def clear(self) -> None:
        with self._turn:
            remove(self.path)
            self._lock.unlock()

    def close(self) -> None:
        """Clears it for good: a write that is still on its way does nothing."""
        self._is_closed = True
        self.clear()
