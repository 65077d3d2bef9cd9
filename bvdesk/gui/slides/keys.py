"""Keys that work on a slide whichever control has the focus."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QWidget

from bvdesk.gui.forms.editors import NumberEditor

_Key = Qt.Key
_CLICKER = _Key.Key_PageDown, _Key.Key_PageUp, _Key.Key_Escape
_UNLESS_WRITING = (
    _Key.Key_Left,
    _Key.Key_Right,
    _Key.Key_Up,
    _Key.Key_Down,
    _Key.Key_Space,
    _Key.Key_N,
    _Key.Key_P,
    _Key.Key_J,
)


def _takes_words(widget: QObject) -> bool:
    is_number = isinstance(widget, QAbstractSpinBox) or isinstance(widget.parent(), NumberEditor)
    return isinstance(widget, QLineEdit | QPlainTextEdit) and not is_number


class SlideKeys(QObject):
    """Each key of `actions` names one or more keys, with spaces between them."""

    def __init__(self, slide: QWidget, actions: Mapping[str, Callable[[], object]]) -> None:
        super().__init__(slide)
        self._slide = slide
        for keys, action in actions.items():
            for key in keys.split():
                QShortcut(QKeySequence(key), slide, action)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _old: QWidget | None, focused: QWidget | None) -> None:
        if focused is not None and self._slide.isAncestorOf(focused):
            focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)):
            return False
        is_ours = event.key() in _CLICKER or (event.key() in _UNLESS_WRITING and not _takes_words(watched))
        if is_ours:
            event.ignore()
        return is_ours
