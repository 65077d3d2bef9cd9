"""A lesson's text on screen, with formulas that follow the font and the theme."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel

from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.common.widgets import MUTED
from bvdesk.lessons.formulas import Typeface, is_warm
from bvdesk.lessons.text import formula_faults, has_latex, rich_text, stray_latex

_RESTYLING = (QEvent.Type.FontChange, QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange)
_WIDTH_STEP = 20  # pixels, so that dragging a splitter draws few formulas anew


class Prose(QLabel):
    """Shows Markdown, and of HTML only what `rich_text` makes."""

    drawn = Signal()  # formulas that had to wait for the first, slow drawing
    _follows_look = False  # events come before __init__ has ended

    def __init__(self, source: str = "", inline: bool = False) -> None:
        super().__init__(wordWrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setMinimumWidth(1)  # or a wide formula would widen the panel
        self._is_inline, self._job = inline, LatestJob(self)
        self._job.finished.connect(self.setText)
        self._job.finished.connect(self.drawn)
        self.show_source(source)

    @property
    def is_busy(self) -> bool:
        return self._job.busy

    def show_source(self, source: str, pieces: int | None = None) -> None:
        self._source, self._pieces, self._has_latex = source, pieces, has_latex(source)
        self._follows_look = self._has_latex or "\n" in source  # the gaps between paragraphs follow the font
        self._draw()

    def faults(self) -> list[str]:
        """Of its formulas, once finding them takes no slow import."""
        return [*(formula_faults(self._source) if is_warm() else ()), *stray_latex(self._source)]

    def _draw(self) -> None:
        face = Typeface(
            pixels=self.fontInfo().pixelSize(),
            ink="muted" if self.foregroundRole() == MUTED else "ink",
            is_dark=shows_dark(),
            sharpness=self.devicePixelRatioF(),
            middle=self.fontMetrics().xHeight() / 4,
            widest=max(120, self.width() // _WIDTH_STEP * _WIDTH_STEP),
        )
        draw = partial(rich_text, self._source, face, self._is_inline, self._pieces)
        if is_warm() or not self._has_latex:
            self._job.cancel()
            self.setText(draw())
        else:
            self.clear()
            self._job.submit(draw)

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if self._follows_look and event.type() in _RESTYLING:
            self._draw()
        return is_handled

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        steps = {size.width() // _WIDTH_STEP for size in (event.size(), event.oldSize())}
        if self._has_latex and len(steps) > 1:
            self._draw()
