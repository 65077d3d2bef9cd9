"""A lesson's text on screen, with formulas that follow the font and the theme."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel

from bvdesk.figures.palette import colour
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.common.widgets import MUTED
from bvdesk.lessons.formulas import Typeface, is_warm
from bvdesk.lessons.text import formula_faults, has_latex, rich_text

_RESTYLING = (QEvent.Type.FontChange, QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange)
_WIDTH_STEP = 20  # pixels, so that dragging a splitter draws few formulas anew


class Prose(QLabel):
    """Shows Markdown, and of HTML only what `rich_text` makes."""

    _has_latex = False  # events come before __init__ has ended

    def __init__(self, source: str = "", inline: bool = False) -> None:
        super().__init__(wordWrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setMinimumWidth(1)  # or a wide formula would widen the panel
        self._is_inline, self._job = inline, LatestJob(self)
        self._job.finished.connect(self.setText)
        self.show_source(source)

    def show_source(self, source: str) -> None:
        self._source, self._has_latex = source, has_latex(source)
        self._job.cancel()
        self.setText(rich_text(source, inline=self._is_inline))
        self.draw_formulas()

    def faults(self) -> list[str]:
        """Of its formulas, once finding them takes no slow import."""
        return formula_faults(self._source) if is_warm() else []

    def draw_formulas(self) -> None:
        if not self._has_latex:
            return
        face = Typeface(
            pixels=self.fontInfo().pixelSize(),
            ink=colour("muted" if self.foregroundRole() == MUTED else "ink", shows_dark()),
            sharpness=self.devicePixelRatioF(),
            middle=self.fontMetrics().xHeight() / 4,
            widest=max(120, self.width() // _WIDTH_STEP * _WIDTH_STEP),
        )
        draw = partial(rich_text, self._source, face, self._is_inline)
        if is_warm():
            self._job.cancel()
            self.setText(draw())
        else:
            self._job.submit(draw)

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if self._has_latex and event.type() in _RESTYLING:
            self.draw_formulas()
        return is_handled

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() // _WIDTH_STEP != event.oldSize().width() // _WIDTH_STEP:
            self.draw_formulas()
