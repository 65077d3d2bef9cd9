"""A slide's own content: its text in the largest type that fits, and the lecturer's picture."""

from base64 import b64decode

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QFont, QImage, QImageReader, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from bvdesk.gui.common.theme import GAP, points_of
from bvdesk.gui.common.widgets import across
from bvdesk.gui.lab.prose import Prose
from bvdesk.state.place import Place

SHRINKING = 0.92
SMALLEST_PIXELS = 10
MOST_ENLARGED = 3  # times; beyond that a small image is only a blur


class Words(QWidget):
    """It takes whatever room it is given. Its type suits the whole text, however little of that is shown."""

    def __init__(self) -> None:
        super().__init__()
        self.prose, self.source, self._largest = Prose(), "", 20.0
        self.pieces: int | None = None
        self.prose.setParent(self)
        self.prose.drawn.connect(self._fit)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_source(self, source: str, pieces: int | None = None) -> None:
        before, self.source, self.pieces = (self.source, self.pieces), source, pieces
        if source != before[0]:
            self._fit()
        elif pieces != before[1]:
            self.prose.show_source(source, pieces)

    def set_largest(self, pixels: float) -> None:
        if pixels != self._largest:
            self._largest = pixels
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.prose.resize(self.size())
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        pixels, font = self._largest, QFont()
        self.prose.show_source(self.source)
        while self.isVisible():
            font.setPointSizeF(points_of(pixels))
            self.prose.setFont(font)
            if pixels < SMALLEST_PIXELS or self.prose.heightForWidth(self.width()) <= self.height():
                break
            pixels *= SHRINKING
        if self.pieces is not None:
            self.prose.show_source(self.source, self.pieces)


def decoded_image(encoded: str) -> QImage:
    """Upright, as the camera was held, and on white, which a drawing with no background expects."""
    content = QBuffer()
    content.setData(b64decode(encoded))
    reader = QImageReader(content)
    reader.setAutoTransform(True)
    if not (image := reader.read()).hasAlphaChannel():
        return image
    backed = QImage(image.size(), QImage.Format.Format_RGB32)
    backed.fill(Qt.GlobalColor.white)
    with QPainter(backed) as painter:
        painter.drawImage(backed.rect(), image)
    return backed


class LessonImage(QWidget):
    """One of a lesson's images, as large as fits."""

    def __init__(self) -> None:
        super().__init__()
        self.image, self._encoded = QImage(), ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.hide()

    def show_image(self, name: str, encoded: str) -> None:
        if encoded != self._encoded:
            self._encoded, self.image = encoded, decoded_image(encoded) if encoded else QImage()
            self.update()
        self.setAccessibleName(name)
        self.setVisible(bool(encoded))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        ratio, smoothly = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        room = self.size().boundedTo(self.image.size() * MOST_ENLARGED)
        scaled = self.image.scaled(room * ratio, Qt.AspectRatioMode.KeepAspectRatio, smoothly)
        scaled.setDevicePixelRatio(ratio)
        with QPainter(self) as painter:
            painter.drawImage(round((self.width() - scaled.width() / ratio) / 2), 0, scaled)


class Board(QWidget):
    """A step's words and its image: side by side on a slide, and one above the other beside a plot."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.image = Words(), LessonImage()
        self._layout = across(self.words, self.image, spacing=2 * GAP)
        for at in (0, 1):
            self._layout.setStretch(at, 1)
        self.setLayout(self._layout)

    def show_step(self, place: Place, source: str, pieces: int | None = None) -> None:
        step, direction = place.step, QBoxLayout.Direction
        self._layout.setDirection(direction.LeftToRight if step.is_slide else direction.TopToBottom)
        self.image.show_image(step.image, place.lesson.images.get(step.image, ""))
        self.words.show_source(source, pieces)
        self.words.setVisible(bool(source.strip()) or not step.image)
