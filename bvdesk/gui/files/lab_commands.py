"""A lab class's commands: the student's figures and report, and the lecturer's handout and marks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from bvdesk.export.outputs import figure_file
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.figures.wording import verdict
from bvdesk.files import shown_name, write_bytes
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import Notice, ask, finish_typing
from bvdesk.gui.files.file_commands import FileCommands
from bvdesk.gui.files.lesson_writing import LessonWriting
from bvdesk.lessons.record import MAX_FIGURES, Capture
from bvdesk.state.student import Student
from bvdesk.storage.lectures import Lecture
from bvdesk.storage.lesson_files import read_lesson, write_handout
from bvdesk.storage.work import Worksheet

CAPTURE_DPI = 150


def _captured(scene: Scene, view: str, step: int, changes: tuple[str, ...]) -> Capture:
    if VIEWS[view].needs_diagnosis and (diagnosis := scene.estimate.diagnosis):
        caption = f"{VIEWS[view].title}: learning curves, and the error with all {diagnosis.rows:,} rows."
    else:
        sets = min(row.sets for row in scene.rows)
        caption = f"{VIEWS[view].title}, from {sets:,} learning sets. {verdict(scene)}"
    caption += f" With other settings: {', '.join(changes)}." * bool(changes)
    return Capture(step=step, caption=caption, png=figure_file(scene, view, "png", CAPTURE_DPI))


def _write_report(path: Path, sheet: Worksheet) -> None:
    from bvdesk.export.worksheet_report import worksheet_page
    from bvdesk.gui.lab.pdf_report import worksheet_pdf

    write_bytes(
        path, worksheet_pdf(sheet) if path.suffix.lower() == ".pdf" else worksheet_page(sheet).encode()
    )


def _hand_out(path: Path, source: Path) -> str:
    warnings = write_handout(path, read_lesson(source), source)
    return " ".join([f"Wrote {shown_name(path)}, with no keys in it.", *warnings])


def _collect(
    path: Path, folder: Path, key: Path, feedback: Path | None, report: Callable[[str], object]
) -> str:
    from bvdesk.export.marks_workbook import collect_into, outcome

    return outcome(collect_into(path, folder, key, feedback, report), path, feedback)


class LabCommands(QObject):
    """Outcomes that must not be missed go to `notice`."""

    def __init__(self, in_front: Callable[[], FileCommands], notice: Notice) -> None:
        super().__init__(notice)
        self._in_front, self._notice = in_front, notice
        self.writing = LessonWriting(in_front, self)
        self.writing.handout_wanted.connect(self._hand_out)
        self.job, self.printing = LatestJob(self), LatestJob(self)
        for job in (self.job, self.printing):
            job.reported.connect(lambda text: self._files.told.emit(text))
            job.finished.connect(self._tell)
            job.refused.connect(lambda error: self._tell(str(error)))

    @property
    def _files(self) -> FileCommands:
        return self._in_front()

    @property
    def _student(self) -> Student:
        return self._files.desk.student

    def _tell(self, text: str) -> None:
        self._files.told.emit("")
        (self.writing.editor.notice if self.writing.editor else self._notice).tell_once(text)

    def capture(self) -> None:
        files, viewpoint = self._files, self._files.desk.viewpoint
        scene, place = viewpoint.scene, files.document.place
        if place is None or self._student.is_covered:
            return
        if scene is None or not files.desk.runner.is_current:
            files.told.emit("There is no figure for these settings yet.")
        elif len(files.document.record.figures) >= MAX_FIGURES:
            files.failed.emit(f"A worksheet holds up to {MAX_FIGURES} figures. Remove one first.")
        elif figure := files.perform(
            partial(_captured, scene, viewpoint.view, place.index, self._student.changes)
        ):
            self._student.keep_figure(figure)
            files.told.emit("Captured the figure for your report.")

    def report(self) -> None:
        finish_typing()
        if (sheet := self._student.worksheet()) is None:
            return
        name, kinds = f"{sheet.lesson.title} {sheet.record.student}", {".pdf": "PDF", ".html": "Web page"}
        if path := file_dialogs.file_to_save(self._files.window, "Export the report", name, kinds):
            self._files.write(partial(_write_report, path, sheet), f"Exported {shown_name(path)}.")

    def _lesson_file(self, needs_worksheet: bool) -> Path | None:
        """That of the lesson on screen, if it can serve; otherwise the user is asked."""
        place = self._files.document.place
        is_key = place and place.path.is_file() and not self._files.document.path and not place.lesson.handout
        if place and is_key and (place.lesson.is_worksheet or not needs_worksheet):
            return place.path
        return file_dialogs.file_to_open(
            self._files.window, "Choose the lesson, with its answers", {"Lessons": (".toml",)}
        )

    def handout(self) -> None:
        if source := self._lesson_file(needs_worksheet=False):
            self._hand_out(source)

    def _hand_out(self, source: Path) -> None:
        title, parent = (
            f"Write the handout of {shown_name(source)}",
            self.writing.editor or self._files.window,
        )
        if path := file_dialogs.file_to_save(parent, title, f"{source.stem} handout", {".toml": "Lesson"}):
            self._files.told.emit("Checking the lesson…")
            self.job.submit(partial(_hand_out, path, source))

    def save_slides(self, lecture: Lecture) -> None:
        from bvdesk.gui.files.printed_slides import write_slides

        if path := file_dialogs.file_to_save(
            self._files.window, "Save the slides", lecture.title, {".pdf": "PDF"}
        ):
            self.printing.submit_reporting(partial(write_slides, path, lecture))

    def collect(self) -> None:
        window, key = self._files.window, self._lesson_file(needs_worksheet=True)
        folder = key and file_dialogs.folder_to_use(window, f"Choose the folder of work on {shown_name(key)}")
        if not (key and folder):
            return
        if path := file_dialogs.file_to_save(
            window, "Save the marks", f"{key.stem} marks", {".xlsx": "Workbook"}
        ):
            pages = path.with_name(f"{path.stem} feedback")
            question = (
                "Also write a page for each student, with their marks, the right answers and the reasons? "
                f"Whoever can read this folder will see them all:\n\n{pages}"
            )
            is_wanted = ask(window, "Feedback", question, ("Write the pages", "Marks only")) != "Marks only"
            self._files.told.emit("Reading the folder…")
            self.job.submit_reporting(
                partial(_collect, path, Path(folder), key, pages if is_wanted else None)
            )
