"""Light and dark. The palette is explicit, since neither pyqtgraph nor bare X follows the system's."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette

from bvdesk.figures.palette import colour

THEMES = ("system", "light", "dark")
_Role = QPalette.ColorRole
# role: (light, dark)
_ROLES = {
    _Role.Window: ("#f3f4f6", "#262a31"),
    _Role.Button: ("#fbfbfc", "#353a43"),
    _Role.AlternateBase: ("#f7f8fa", "#22262c"),
    _Role.Highlight: ("#2563a8", "#3b76b5"),
    _Role.HighlightedText: ("#ffffff", "#ffffff"),
    _Role.Mid: ("#c9cdd3", "#4a505a"),
    _Role.Light: ("#ffffff", "#4a505a"),
    _Role.Midlight: ("#e6e8eb", "#3d434c"),
    _Role.Dark: ("#9aa0a8", "#15171b"),
    _Role.Link: ("#1a5fb4", "#7db7f5"),
    _Role.BrightText: ("#b3261e", "#ff8a80"),  # errors
    _Role.ToolTipBase: ("#fff8e1", "#3f3a28"),  # also behind notices
}


def is_dark(theme: str) -> bool:
    if theme == "system":
        return QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return theme == "dark"


def palette(dark: bool) -> QPalette:
    made = QPalette(QColor(_ROLES[_Role.Button][dark]), QColor(_ROLES[_Role.Window][dark]))
    for role, pair in _ROLES.items():
        made.setColor(role, QColor(pair[dark]))
    made.setColor(_Role.Base, QColor(colour("paper", dark)))
    made.setColor(_Role.PlaceholderText, QColor(colour("muted", dark)))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText):
        made.setColor(role, QColor(colour("ink", dark)))
        made.setColor(QPalette.ColorGroup.Disabled, role, QColor("#7c838d" if dark else "#959ba3"))
    made.setColor(QPalette.ColorGroup.Disabled, _Role.Highlight, QColor(_ROLES[_Role.Mid][dark]))
    return made


def shows_dark() -> bool:
    return QGuiApplication.palette().base().color().lightness() < 128
