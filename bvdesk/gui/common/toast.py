"""A passing message at the foot of the window."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel, QWidget

from bvdesk.gui.common.widgets import of_kind

MILLISECONDS = 5000


class Toast(QLabel):
    """It lies over its parent, and takes no clicks."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        of_kind(self, "toast")
        self._over = parent
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._fading = QTimer(self, singleShot=True, interval=MILLISECONDS)
        self._fading.timeout.connect(self.hide)
        self.hide()

    def tell(self, text: str) -> None:
        self.setText(
            self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self._over.width() - 100)
        )
        self.adjustSize()
        self.move((self._over.width() - self.width()) // 2, self._over.height() - self.height() - 10)
        self.setVisible(bool(text))
        self.raise_()
        if text.endswith("…"):  # work under way, whose end will be told
            self._fading.stop()
        else:
            self._fading.start()
