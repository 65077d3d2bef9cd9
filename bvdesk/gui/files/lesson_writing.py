"""Opens the lesson editor, and saves, checks and safeguards what is written in it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from bvdesk.engine.experiment import Experiment
from bvdesk.figures.scene import Focus
from bvdesk.files import digest_of, shown_name
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import ask
from bvdesk.gui.files.file_commands import FileCommands
from bvdesk.gui.files.safety_copies import DraftCopy
from bvdesk.lessons.checking import doubts_about, faults_of
from bvdesk.lessons.handout import giveaways
from bvdesk.lessons.lesson import Lesson
from bvdesk.state.draft import Draft
from bvdesk.state.editing.defaults import new_experiment
from bvdesk.state.place import Place
from bvdesk.storage.lesson_files import built_in_folder, read_lesson, write_lesson

if TYPE_CHECKING:
    from bvdesk.gui.lab.editor import LessonEditor

COPY_MILLISECONDS = 1500  # after an edit
_DRAFT = Path("<draft>")  # stands for the file of a lesson that has none yet
_MEND = "Mend the fault that is named below first."


def _bring_forward(window: QWidget) -> None:
    window.raise_()
    window.activateWindow()


def _review(lesson: Lesson) -> str:
    unmarked = [one.id for one in lesson.questions if one.kind != "text" and one.answer is None]
    found = [*faults_of(lesson), *doubts_about(lesson), *giveaways(lesson)]
    found += [f"These have no key, and will not be marked: {', '.join(unmarked)}."] * bool(unmarked)
    return "\n".join(found[:8]) or "Every step runs, every formula can be drawn, and every key can be used."


class LessonWriting(QObject):
    """One lesson in the editor, from its opening to its closing."""

    saved = Signal(object)  # the file's path
    handout_wanted = Signal(object)  # the same

    step_wanted = Signal(object)  # a `Place`

    def __init__(self, in_front: Callable[[], FileCommands], parent: QObject) -> None:
        super().__init__(parent)
        self._in_front = in_front
        self.editor: LessonEditor | None = None
        self._path: Path | None = None
        self._digest: str | None = None
        self._saved: Lesson | None = None
        self._copy = DraftCopy()
        self._timer = QTimer(self, singleShot=True, interval=COPY_MILLISECONDS)
        self._timer.timeout.connect(self.keep_copy)
        self.checking, self.copying = LatestJob(self), LatestJob(self)
        self.checking.finished.connect(self._tell)
        for job in (self.checking, self.copying):
            job.refused.connect(lambda error: self._tell(str(error)))

    @property
    def _files(self) -> FileCommands:
        return self._in_front()

    def start(self) -> None:
        """A new lesson, whose first step is what the window shows."""
        experiment, view, focus = self._on_screen()
        step: dict[str, object] = {"experiment": experiment, "view": view, "focus": focus}
        title = self._files.document.experiment.title or "Untitled lesson"
        place = self._files.document.place
        if place and self._files.document.follows_lesson:
            step |= {"text": place.step.text, "controls": place.step.controls}
        lesson = Lesson.parse({"title": title, "steps": [step]})
        self._open(Draft(lesson), lesson, None)

    def edit(self) -> None:
        place = self._files.document.place
        if self.editor and place and place.path in (self._path, _DRAFT):
            _bring_forward(self.editor)
        elif place:
            is_own = place.path.is_file() and place.path.parent != built_in_folder()
            # The file may be newer than what the window shows.
            lesson = self._files.perform(partial(read_lesson, place.path)) if is_own else place.lesson
            if lesson:
                self._open(Draft(lesson), lesson, place.path if is_own else None)

    def restore(self, draft: Draft) -> bool:
        """Opens a dead window's draft. Returns whether it is now safe in a copy of this window's."""
        return self._open(draft, None, None) and self._files.write(
            partial(self._copy.keep, draft.to_json()), "Restored the lesson."
        )

    def _on_screen(self) -> tuple[Experiment, str, Focus]:
        document, place = self._files.document, self._files.document.place
        changes: dict[str, object] = {"title": None}
        if place and place.lesson.personal_seed:
            changes["seed"] = place.step.experiment_or_idle.seed
        experiment = document.experiment
        if not document.can_run:  # a slide, or predictions made elsewhere, have no experiment to take
            steps = self.editor.draft.steps[::-1] if self.editor else []
            experiment = next(filter(None, (step["experiment"] for step in steps)), new_experiment())
        viewpoint = self._files.desk.viewpoint
        return experiment.model_copy(update=changes), viewpoint.view, viewpoint.focus

    def _open(self, draft: Draft, saved: Lesson | None, path: Path | None) -> bool:
        """`saved` is the lesson that closing the editor would not lose."""
        from bvdesk.gui.lab.editor import LessonEditor

        if self.editor and not self.editor.close():
            return False
        self._path, self._digest, self._saved = path, digest_of(path) if path else None, saved
        self._copy = DraftCopy()
        self.editor = LessonEditor(draft, self._on_screen, self._may_close)
        self.destroyed.connect(self.editor.deleteLater)
        self.editor.edited.connect(self._schedule_copy)
        self.editor.step_wanted.connect(self._show_step)
        self.editor.asked.connect(self._on_asked)
        self.editor.finished.connect(self._on_closed)
        self._files.window.installEventFilter(self)
        self.editor.show()
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The main window closes only after the editor."""
        if event.type() == QEvent.Type.Close and self.editor and not self.editor.close():
            event.ignore()
            return True
        return False

    def _on_asked(self, what: str) -> None:
        lesson = self.editor.lesson() if self.editor else None
        if lesson is None:
            self._tell(_MEND)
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
            self.step_wanted.emit(Place(self._path or _DRAFT, lesson, at))
            _bring_forward(self._files.window)

    def _save(self, path: Path | None) -> bool:
        if self.editor is None or (lesson := self.editor.lesson()) is None:
            self._tell(_MEND)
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

    def _is_saved(self, editor: "LessonEditor") -> bool:
        return self._saved is not None and editor.lesson() == self._saved

    def _may_close(self) -> bool:
        if self.editor is None or self._is_saved(self.editor):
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
        self.copying.cancel()
        self._copy.close()

    def _schedule_copy(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def keep_copy(self) -> None:
        if self.editor is None:
            return
        if self._is_saved(self.editor):
            self.copying.submit_next(self._copy.clear)
        else:
            self.copying.submit_next(partial(self._copy.keep, self.editor.draft.to_json()))
