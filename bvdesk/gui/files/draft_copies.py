"""The files in which lesson editors keep what is not yet saved."""

import uuid
from contextlib import suppress
from pathlib import Path
from threading import Lock

from bvdesk.errors import InputError
from bvdesk.files import own_folder, read_bytes, write_text
from bvdesk.gui.files.safety_copies import lock_for, remove
from bvdesk.state.draft import Draft
from bvdesk.storage.lesson_files import read_lesson

FOLDER = "unsaved-lessons"
MAX_BYTES = 100_000_000


def draft_copies() -> list[Path]:
    """Of editors both live and dead. Release 1.1 kept its copies as lesson files."""
    return [path for path in own_folder(FOLDER).glob("*") if path.suffix in (".json", ".toml")]


def read_draft(path: Path) -> Draft:
    if path.suffix == ".toml":
        return Draft(read_lesson(path))
    content = read_bytes(path, MAX_BYTES)
    try:
        return Draft.from_json(content)
    except ValueError:
        raise InputError(f"The kept lesson {path} is damaged.") from None


class DraftCopy:
    """One editor's copy of its draft. Any thread may call it."""

    def __init__(self) -> None:
        self.path = own_folder(FOLDER) / f"{uuid.uuid4().hex}.json"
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
