"""Line icons, and the buttons that carry one. They follow the theme and the screen's sharpness."""

import tomllib
from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from bvdesk.figures.palette import colour
from bvdesk.gui.common.theme import ICONS, length, shows_dark
from bvdesk.gui.common.widgets import of_kind, tooltip

SIDE = 17


@cache
def _paths() -> dict[str, str]:
    return tomllib.loads((ICONS / "lines.toml").read_text("utf-8"))


def _drawing(name: str, ink: str) -> QSvgRenderer:
    pen = f'stroke="{colour(ink, shows_dark())}" stroke-width="1.7"'
    path = f'<path d="{_paths()[name]}" fill="none" {pen} stroke-linecap="round" stroke-linejoin="round"/>'
    return QSvgRenderer(f'<svg viewBox="0 0 24 24">{path}</svg>'.encode())


def icon(name: str, ink: str, pixels: int) -> QIcon:
    return _icon(name, ink, pixels, shows_dark())


@cache
def _icon(name: str, ink: str, pixels: int, _is_dark: bool) -> QIcon:
    made, mode, state = QIcon(), QIcon.Mode, QIcon.State
    for own, own_mode, own_state in (
        (ink, mode.Normal, state.Off),
        ("accent", mode.Normal, state.On),
        ("faint", mode.Disabled, state.Off),
    ):
        picture = QPixmap(pixels, pixels)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            _drawing(name, own).render(painter)
        made.addPixmap(picture, own_mode, own_state)
    return made


class Symbol(QWidget):
    """An icon beside a text."""

    def __init__(self, name: str, ink: str = "ink") -> None:
        super().__init__()
        self.name, self.ink = name, ink
        self.setFixedSize(length(SIDE), length(SIDE))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            _drawing(self.name, self.ink).render(painter)


class IconButton(QToolButton):
    """`kind` is a look of the theme's. A "bare" or "well" button shows its icon alone."""

    def __init__(
        self,
        name: str,
        title: str,
        action: Callable[[], object] | QMenu | None,
        kind: str = "",
        help: str = "",
    ) -> None:
        self._name, self._drawn = "", ("", False, 0.0)  # before the first event
        super().__init__()
        of_kind(self, kind)
        self._ink = {"link": "accent", "": "ink", "well": "ink"}.get(kind, "muted")
        styles = Qt.ToolButtonStyle
        is_alone = kind in ("bare", "well")
        self.setToolButtonStyle(
            styles.ToolButtonTextUnderIcon
            if kind == "rail"
            else styles.ToolButtonIconOnly
            if is_alone
            else styles.ToolButtonTextBesideIcon
        )
        self.setIconSize(QSize(*[length(21 if kind == "rail" else SIDE)] * 2))
        self._is_alone = is_alone
        self.set_face(name, title, help)
        if isinstance(action, QMenu):
            self.setMenu(action)
            self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        elif action:
            self.clicked.connect(lambda: action())

    def set_face(self, name: str, title: str, help: str = "") -> None:
        if (name, title) != (self._name, self.text()):
            self._name = name
            self.setText(title)
            self.setAccessibleName(title)
            self.setToolTip(tooltip(help or title * self._is_alone))
            self._draw()

    def _draw(self) -> None:
        wanted = self._name, shows_dark(), self.devicePixelRatioF()
        if self._name and wanted != self._drawn:
            self._drawn = wanted
            self.setIcon(icon(self._name, self._ink, round(self.iconSize().width() * wanted[2])))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange):
            self._draw()
        return super().event(event)
