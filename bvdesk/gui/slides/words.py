"""The text beside a slide's picture, in the largest type that fits."""

from PySide6.QtGui import QFont, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bvdesk.gui.common.theme import points_of
from bvdesk.gui.lab.prose import Prose

SHRINKING = 0.92
SMALLEST_PIXELS = 10


class Words(QWidget):
    """It takes whatever room it is given."""

    def __init__(self) -> None:
        super().__init__()
        self.prose, self.source, self._largest = Prose(), "", 20.0
        self.prose.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_source(self, source: str) -> None:
        if source != self.source:
            self.source = source
            self.prose.show_source(source)
            self._fit()

    def set_largest(self, pixels: float) -> None:
        self._largest = pixels
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.prose.resize(self.size())
        self._fit()

    def _fit(self) -> None:
        pixels, font = self._largest, QFont()
        while True:
            font.setPointSizeF(points_of(pixels))
            self.prose.setFont(font)
            if (
                pixels < SMALLEST_PIXELS
                or not self.isVisible()
                or self.prose.heightForWidth(self.width()) <= self.height()
            ):
                return
            pixels *= SHRINKING
