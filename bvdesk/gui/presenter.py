"""Takes the window to the slides and back, and holds a lecture during a detour."""

from PySide6.QtCore import QByteArray, QObject

from bvdesk.gui.common.widgets import finish_typing
from bvdesk.gui.places import Places
from bvdesk.gui.slides.slides import KEYS, Slides
from bvdesk.state.place import Place


class Presenter(QObject):
    """Slides that are left stay as they are until the lecture is ended, whatever else is shown meanwhile."""

    def __init__(self, window: Places, key: str) -> None:
        """`key` is the one that presents, and that leads back from a detour."""
        super().__init__(window)
        self._window, self._key = window, key
        self.slides: Slides | None = None  # in front
        self.lecture: Slides | None = None  # to come back to
        self._geometry = QByteArray()
        window.present_wanted.connect(self.present)
        window.pages.currentChanged.connect(self._follow_page)

    def present(self, first: Place | None = None) -> None:
        """A new lecture from `first`; or else what is in front, which may be part of a detour."""
        finish_typing()
        window = self._window
        if first:
            self.end_lecture()
        if start := first or (window.front and window.front.desk.bookmark()):
            slides = Slides(window, window.library, start)
            window.take_on(slides)
            slides.left.connect(self.step_out)
            self.lecture = self.lecture or (slides if slides.deck else None)
            self._show(slides)
            window.toast.tell(KEYS)

    def toggle(self) -> None:
        if self.lecture and self.slides is not self.lecture:
            self._show(self.lecture)
        elif self.slides:
            self.step_out()
        elif self._window.front is None and self._window.place == "learn":
            self._window.course.present_listed()
        else:
            self.present()

    def step_out(self) -> None:
        """To a copy of the slide in Learn, which can be changed at will."""
        window, slides = self._window, self.slides
        if not (slides and (place := slides.desk.document.place)):
            window.go_to(window.place)
            return
        mark, learn = slides.desk.bookmark(), window.show_work("learn")
        here, is_own = (
            learn.desk.document.place,
            learn.desk.document.path or learn.desk.losses.are_worth_a_question,
        )
        is_there = here and (here.path, here.index) == (place.path, place.index)
        if not (is_there and is_own) and learn.files.may_leave():
            learn.desk.open_bookmark(mark)

    def end_lecture(self) -> None:
        lecture, self.lecture = self.lecture, None
        self._window.detour.hide()
        if lecture and lecture is not self.slides:
            self._discard(lecture)

    def _show(self, slides: Slides) -> None:
        self._window.show_page(slides)
        slides.setFocus()

    def _follow_page(self) -> None:
        """Any command that shows another page leaves the slides."""
        window, before, page = self._window, self.slides, self._window.front
        self.slides = page if isinstance(page, Slides) else None
        if before is self.slides:
            return
        window.rail.setVisible(self.slides is None)
        window.toast.tell("")
        if before is None:
            self._geometry = window.saveGeometry()
            for notice in (window.notice, window.offer):
                notice.hide()
            window.showFullScreen()
            window.resize(window.screen().size())  # without a window manager, nobody else does
        elif self.slides is None:
            window.showNormal()
            window.restoreGeometry(self._geometry)
        if before:
            before.desk.stepping.play(False)
            if before is not self.lecture:
                self._discard(before)
        self._offer_way_back()

    def _offer_way_back(self) -> None:
        if self.lecture and not self.slides:
            self._window.detour.tell(
                f"The lecture waits at slide {self.lecture.number.text()}. Nothing that you do here changes "
                "it.",
                (f"Back to the slide ({self._key})", self.toggle),
                ("End the lecture", self.end_lecture),
            )
        else:
            self._window.detour.hide()

    def _discard(self, slides: Slides) -> None:
        slides.shut_down()
        slides.deleteLater()  # which also takes it out of the pages
