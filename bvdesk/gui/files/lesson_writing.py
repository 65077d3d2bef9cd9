"""Opens the lesson editor, and saves, checks and safeguards what is written in it."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from bvdesk.engine.experiment import Experiment
from bvdesk.figures.scene import Focus
from bvdesk.files import digest_of, own_folder, shown_name
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import ask
from bvdesk.gui.document import Place
from bvdesk.gui.files.file_commands import FileCommands
from bvdesk.gui.files.safety_copies import lock_for, remove
from bvdesk.lessons.checking import faults_of
from bvdesk.lessons.handout import giveaways
from bvdesk.lessons.lesson import Lesson
from bvdesk.storage.lesson_files import built_in_folder, read_lesson, write_lesson

if TYPE_CHECKING:
    from bvdesk.gui.lab.editor import LessonEditor

COPY_MILLISECONDS = 1500  # after an edit
_DRAFT = Path("<draft>")  # stands for the file of a lesson that has none yet


def _bring_forward(window: QWidget) -> None:
    window.raise_()
    window.activateWindow()


def _review(lesson: Lesson) -> str:
    unmarked = [one.id for one in lesson.questions if one.kind != "text" and one.answer is None]
    found = [*faults_of(lesson), *giveaways(lesson)]
    found += [f"These have no key, and will not be marked: {', '.join(unmarked)}."] * bool(unmarked)
    return "\n".join(found[:8]) or "Every step runs, every formula can be drawn, and every key can be used."


class LessonWriting(QObject):
    """One lesson in the editor, from its opening to its closing."""

    saved = Signal(object)  # the file's path
    handout_wanted = Signal(object)  # the same

    def __init__(self, files: FileCommands, look: Callable[[], tuple[str, Focus]]) -> None:
        super().__init__(files)
        self._files, self._look = files, look
        self.editor: LessonEditor | None = None
        self._path: Path | None = None
        self._digest: str | None = None
        self._saved: Lesson | None = None
        self.copy = own_folder("unsaved-lessons") / f"{uuid.uuid4().hex}.toml"
        self._lock = lock_for(self.copy)
        self._timer = QTimer(self, singleShot=True, interval=COPY_MILLISECONDS)
        self._timer.timeout.connect(self.keep_copy)
        self.checking, self.copying, self._reading = LatestJob(self), LatestJob(self), LatestJob(self)
        self.checking.finished.connect(self._tell)
        self._reading.finished.connect(self._show_restored)
        for job in (self.checking, self.copying, self._reading):
            job.refused.connect(lambda error: self._tell(str(error)))

    def start(self) -> None:
        """A new lesson, whose first step is what the window shows."""
        experiment, view, focus = self._on_screen()
        step: dict[str, object] = {"experiment": experiment, "view": view, "focus": focus}
        title = self._files.document.experiment.title or "Untitled lesson"
        place = self._files.document.state.place
        if place and self._files.document.follows_lesson:
            step |= {"text": place.step.text, "controls": place.step.controls}
        self._open(Lesson.parse({"title": title, "steps": [step]}), None)

    def edit(self) -> None:
        place = self._files.document.state.place
        if self.editor and place and place.path in (self._path, _DRAFT):
            _bring_forward(self.editor)
        elif place:
            is_own = place.path.is_file() and place.path.parent != built_in_folder()
            # The file may be newer than what the window shows.
            lesson = self._files.perform(partial(read_lesson, place.path)) if is_own else place.lesson
            if lesson:
                self._open(lesson, place.path if is_own else None)

    def _on_screen(self) -> tuple[Experiment, str, Focus]:
        document, place = self._files.document, self._files.document.state.place
        changes: dict[str, object] = {"title": None}
        if place and place.lesson.personal_seed:
            changes["seed"] = place.step.experiment.seed
        experiment = document.experiment
        if not document.can_run and self.editor:  # predictions made elsewhere have no experiment to take
            experiment = self.editor.draft.steps[-1]["experiment"]
        return experiment.model_copy(update=changes), *self._look()

    def _open(self, lesson: Lesson, path: Path | None) -> None:
        from bvdesk.gui.lab.editor import LessonEditor

        if self.editor and not self.editor.close():
            return
        self._path, self._digest, self._saved = path, digest_of(path) if path else None, lesson
        self.editor = LessonEditor(lesson, self._on_screen, self._may_close)
        self.destroyed.connect(self.editor.deleteLater)
        self.editor.edited.connect(self._schedule_copy)
        self.editor.step_wanted.connect(self._show_step)
        self.editor.asked.connect(self._on_asked)
        self.editor.finished.connect(self._on_closed)
        self._files.window.installEventFilter(self)
        self.editor.show()
        self._offer_copy()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The main window closes only after the editor."""
        if event.type() == QEvent.Type.Close and self.editor and not self.editor.close():
            event.ignore()
            return True
        return False

    def _on_asked(self, what: str) -> None:
        lesson = self.editor.lesson() if self.editor else None
        if lesson is None:
            self._tell("Mend the fault that is named below first.")
        elif what == "check":
            self._tell("Checking…")
            self.checking.submit(partial(_review, lesson))
        elif what == "handout":
            if (self._path and lesson == self._saved) or self._save(self._path):
                self.handout_wanted.emit(self._path)
        else:
            self._save(self._path if what == "save" else None)

    def _tell(self, text: str) -> None:
        if self.editor:
            self.editor.notice.tell_once(text)

    def _show_step(self, at: int) -> None:
        if self.editor and (lesson := self.editor.lesson()):
            self._files.open_lesson(Place(self._path or _DRAFT, lesson, at))
            _bring_forward(self._files.window)

    def _save(self, path: Path | None) -> bool:
        if self.editor is None or (lesson := self.editor.lesson()) is None:
            return False
        if path and digest_of(path) not in (None, self._digest):
            question = f"{shown_name(path)} has been changed by another program since you opened or saved it."
            answer = ask(self.editor, "Replace the file?", question, ("Save as…", "Replace", "Cancel"))
            if answer != "Replace":
                return answer == "Save as…" and self._save(None)
        path = path or file_dialogs.file_to_save(
            self.editor, "Save as lesson", lesson.title.lower(), {".toml": "Lesson"}
        )
        if path is None:
            return False
        write = partial(write_lesson, path, lesson, self.editor.carries.isChecked(), path == self._path)
        link = self._files.failed.connect(self._tell)  # the main window may be hidden behind the editor
        is_written = self._files.write(write, f"Saved the lesson {shown_name(path)}.")
        QObject.disconnect(link)
        if is_written:
            self._path, self._digest, self._saved = path.absolute(), digest_of(path), lesson
            self._tell(f"Saved {shown_name(path)}.")
            self.keep_copy()
            self.saved.emit(self._path)
        return is_written

    def _may_close(self) -> bool:
        if self.editor is None or self.editor.lesson() == self._saved:
            return True
        answer = ask(self.editor, "Unsaved lesson", "Save the lesson first?", ("Save", "Discard", "Cancel"))
        return self._save(self._path) if answer == "Save" else answer == "Discard"

    def _on_closed(self) -> None:
        if self.editor:
            self.editor.deleteLater()
        self.editor = None
        self._files.window.removeEventFilter(self)
        self._timer.stop()
        self.checking.cancel()
        self.copying.submit_next(partial(remove, self.copy))

    def _schedule_copy(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def keep_copy(self) -> None:
        """Of the draft as it last was without a fault."""
        if self.editor is None or (lesson := self.editor.lesson()) is None:
            return
        if lesson == self._saved:
            self.copying.submit_next(partial(remove, self.copy))
            return
        with suppress(OSError):  # the writing will say so
            self.copy.parent.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        self.copying.submit_next(partial(write_lesson, self.copy, lesson))

    def _offer_copy(self) -> None:
        """One that a dead window left."""
        for path in self.copy.parent.glob("*.toml"):
            if self.editor and path != self.copy and lock_for(path).tryLock(0):
                notice = self.editor.notice
                offers = ("Restore", partial(self._restore, path)), ("Discard", partial(self._discard, path))
                notice.tell("bvdesk did not close properly. An unsaved lesson was kept.", *offers)
                return

    def _restore(self, path: Path) -> None:
        if self._may_close():
            self._reading.submit(lambda: (path, read_lesson(path)))

    def _show_restored(self, read: tuple[Path, Lesson]) -> None:
        if self.editor:
            self._path = self._saved = None
            self.editor.show_lesson(read[1])
            self.editor.notice.hide()
            self._lock.tryLock(0)
            with suppress(OSError):  # it is then offered again
                read[0].replace(self.copy)

    def _discard(self, path: Path) -> None:
        remove(path)
        if self.editor:
            self.editor.notice.hide()
        self._offer_copy()
