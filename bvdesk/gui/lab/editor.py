"""The lesson editor: a window of its own, so that the main one stays free to set up each step."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QListWidget, QSplitter, QWidget

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.figures.scene import Focus
from bvdesk.gui.common.theme import length
from bvdesk.gui.common.widgets import ALARM, Notice, across, ask, button, down, holder, label, scrolling
from bvdesk.gui.lab.editor_pages import LessonPage, Page, Preview, StepPage
from bvdesk.gui.lab.prose import Prose
from bvdesk.lessons.lesson import Lesson
from bvdesk.state.draft import Draft

OnScreen = Callable[[], tuple[Experiment, str, Focus]]


class LessonEditor(QDialog):
    """Edits a draft beside its preview. `may_close` is asked before it closes."""

    edited = Signal()
    step_wanted = Signal(int)  # in the main window
    asked = Signal(str)  # "check", "handout", "save" or "save_as"

    def __init__(self, draft: Draft, on_screen: OnScreen, may_close: Callable[[], bool]) -> None:
        super().__init__(None, Qt.WindowType.Window)  # with a parent, it would always lie over that
        self.resize(length(1120), length(660))
        self._on_screen, self._may_close = on_screen, may_close
        self.draft = draft
        self.page: Page
        self.outline = QListWidget()
        self.outline.setAccessibleName("The lesson and its steps")
        self.outline.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.outline.currentRowChanged.connect(self._show_page)
        self.preview, self.fault, self.notice = Preview(), label(role=ALARM), Notice()
        self.carries = QCheckBox("Carry the table in the lesson's file")
        self.carries.setChecked(True)
        self._form_area = scrolling(QWidget())
        self._lay_out()
        self._list(0)

    def _scroll_to(self, form: QWidget) -> None:
        form.show()
        for _ in range(2):  # the page makes room for it, and then the area for the page
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._form_area.ensureWidgetVisible(form)

    def _lay_out(self) -> None:
        add = button("Add the window as a step", self._add_step, "The main window's experiment and view.")
        slide = button("Add a slide", self._add_slide, "Text, formulas and a picture, with no experiment.")
        self._for_steps = [
            button("Show in the window", lambda: self.step_wanted.emit(self.outline.currentRow() - 1)),
            button("Take from the window", self._retake, "Replaces this step's experiment and view."),
            button("Up", partial(self._move, -1)),
            button("Down", partial(self._move, 1)),
            button("Remove", self._remove),
        ]
        for small in self._for_steps[2:]:
            small.setMinimumWidth(1)
        left = down(self.outline, add, slide, *self._for_steps[:2], across(*self._for_steps[2:], spacing=4))
        preview = scrolling(self.preview)
        preview.setFrameShape(preview.Shape.StyledPanel)
        columns = QSplitter(childrenCollapsible=False)
        for part in (holder(left), self._form_area, preview):
            columns.addWidget(part)
        columns.setStretchFactor(1, 1)
        columns.setSizes([length(one) for one in (220, 540, 340)])
        titles = {
            "check": "Check the lesson",
            "handout": "Write the handout…",
            "save": "Save",
            "save_as": "Save as…",
        }
        check, handout, save, save_as = (
            button(title, partial(self.asked.emit, name)) for name, title in titles.items()
        )
        save.setShortcut("Ctrl+S")
        foot = across(check, handout, self.carries, None, save, save_as, button("Close", self.close))
        layout = down(self.notice, columns, self.fault, foot, margin=10, spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def _at(self) -> int | None:
        row = self.outline.currentRow()
        return row - 1 if row > 0 else None

    def lesson(self) -> Lesson | None:
        """None if it has a fault, which is then on screen."""
        try:
            return self.draft.lesson()
        except InputError as error:
            self.fault.setText(str(error))
            return None

    def _list(self, row: int) -> None:
        with QSignalBlocker(self.outline):
            self.outline.clear()
            self.outline.addItems(["The lesson", *[""] * len(self.draft.steps)])
            self.outline.setCurrentRow(row)
        self._show_page()

    def _show_page(self) -> None:
        at, last = self._at, len(self.draft.steps) - 1
        self.page = LessonPage(self.draft) if at is None else StepPage(self.draft, at)
        self.page.edited.connect(self._refresh)
        if isinstance(self.page, StepPage):
            self.page.added.connect(self._scroll_to)
            self.page.refused.connect(self.notice.tell_once)
        self._form_area.setWidget(self.page)
        allowed = (True, True, at != 0, at != last, last > 0)
        for one, is_allowed in zip(self._for_steps, allowed, strict=True):
            one.setEnabled(at is not None and is_allowed)
        self._refresh()

    def _refresh(self) -> None:
        for number, step in enumerate(self.draft.steps, start=1):
            self.outline.item(number).setText(f"{number}. {step['title'] or 'Untitled step'}")
        self.setWindowTitle(f"{self.draft.head['title']} – lesson editor")
        self.carries.setVisible(
            any(one.problem.files for step in self.draft.steps if (one := step["experiment"]))
        )
        self.preview.show_draft(self.draft, self._at)
        if self.lesson():
            faults = (
                fault
                for prose in self.preview.findChildren(Prose)
                if prose.isVisibleTo(self)
                for fault in prose.faults()
            )
            self.fault.setText(next(faults, ""))
        self.edited.emit()

    def _add_step(self) -> None:
        at = len(self.draft.steps) if self._at is None else self._at + 1
        self.draft.add_step(at, *self._on_screen())
        self._list(at + 1)

    def _add_slide(self) -> None:
        at = len(self.draft.steps) if self._at is None else self._at + 1
        self.draft.add_slide(at)
        self._list(at + 1)
        self.page.title.selectAll()
        self.page.title.setFocus()

    def _retake(self) -> None:
        if self._at is not None:
            self.draft.retake_step(self._at, *self._on_screen())
            self._show_page()

    def _move(self, direction: int) -> None:
        if (at := self._at) is not None:
            self.draft.steps.insert(at + direction, self.draft.steps.pop(at))
            self._list(at + direction + 1)

    def _remove(self) -> None:
        if (at := self._at) is None:
            return
        step, question = self.draft.steps[at], f"Remove step {at + 1}, with its text and questions?"
        is_empty = not (step["title"] or step["text"] or step["image"] or step["questions"])
        if is_empty or ask(self, "Remove the step?", question, ("Remove", "Cancel")) == "Remove":
            del self.draft.steps[at]
            self._list(min(at + 1, len(self.draft.steps)))

    def reject(self) -> None:
        """Escape and the close button both come here."""
        if self._may_close():
            super().reject()
