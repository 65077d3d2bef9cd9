"""The window's type, spacing and style, light and dark. Its colours are those of `figures/palette.py`."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from bvdesk.figures.palette import FONT, colour, font_files
from bvdesk.gui.common.preferences import preferences

THEMES = ("system", "light", "dark")
_KEY = "view/theme"
GAP, PAD = 12, 16  # between cards, and inside one
RADIUS, CARD_RADIUS = 7, 10
TYPE_PIXELS, TALL_TYPE_PIXELS = 13, 15  # the second for screens of 1,000 pixels or more
ICONS = Path(str(files("bvdesk.resources"))) / "icons"
_Role = QPalette.ColorRole
_ROLES = {
    "page": (_Role.Window, _Role.AlternateBase),
    "paper": (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.HighlightedText),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText, _Role.LinkVisited),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "line": (_Role.Mid, _Role.Dark),
    "well": (_Role.Midlight, _Role.Light),
    "alarm": (_Role.BrightText,),
}
# Widgets choose among these looks by their property "kind". A word after a dollar sign is a colour.
_SHEET = f"""
QFrame[kind=card], QPushButton[kind=card] {{
    background: $paper; border: 1px solid $line; border-radius: {CARD_RADIUS}px }}
QPushButton[kind=card]:hover, QPushButton[kind=card]:focus {{ border-color: $accent }}
QFrame[kind=side] {{ background: $paper; border: none; border-right: 1px solid $line }}
QFrame[kind=flat] {{ background: $paper; border: none }}
QFrame[kind=note] {{ background: $wash; border: none; border-radius: {RADIUS}px }}
QFrame[kind=alarm] {{ background: $alarm_wash; border: none; border-radius: {RADIUS}px }}
QFrame[kind=well], QTabBar[kind=well] {{ background: $well; border: none; border-radius: {RADIUS + 1}px }}
QLabel[kind=toast] {{ background: $ink; color: $paper; border-radius: {RADIUS}px; padding: 8px 14px }}
QToolTip {{ background: $paper; color: $ink; border: 1px solid $line; padding: 6px }}
QSplitter::handle {{ background: transparent }}

QPushButton, QToolButton {{
    background: $paper; color: $ink; border: 1px solid $line; border-radius: {RADIUS}px; padding: 7px 12px }}
QToolButton {{ padding: 6px 8px }}
QPushButton:hover, QToolButton:hover {{ background: $well }}
QPushButton:focus, QToolButton:focus {{ border-color: $accent }}
QPushButton:disabled, QToolButton:disabled {{ color: $faint }}
QPushButton::menu-indicator, QToolButton::menu-indicator {{ image: none; width: 0 }}
QPushButton[kind=card], QPushButton[kind=card]:hover {{ background: $paper; padding: 0 }}
QPushButton[kind=primary], QPushButton:default {{
    background: $accent; color: $paper; border-color: $accent; font-weight: 600 }}
QPushButton[kind=primary]:focus {{ border-color: $ink }}
QPushButton[kind=primary]:disabled, QPushButton:default:disabled {{
    background: $well; color: $faint; border-color: $well }}
QToolButton[kind=bare], QToolButton[kind=rail], QToolButton[kind=link], QToolButton[kind=well] {{
    background: transparent; border-color: transparent; padding: 2px }}
QToolButton[kind=bare]:hover, QToolButton[kind=rail]:hover {{ background: $well }}
QToolButton[kind=link] {{ color: $accent; padding: 1px 0 }}
QToolButton[kind=link]:hover {{ color: $ink }}
QToolButton[kind=link]:disabled {{ color: $faint }}
QToolButton[kind=well] {{ padding: 4px 11px }}
QToolButton[kind=well]:hover, QToolButton[kind=well]:checked {{ background: $paper }}
QToolButton[kind=rail] {{ color: $muted; padding: 7px 0 5px 0 }}
QToolButton[kind=rail]:checked, QToolButton[kind=bare]:checked {{ background: $wash; color: $accent }}
QToolButton[kind=bare]:focus, QToolButton[kind=rail]:focus, QToolButton[kind=link]:focus,
QToolButton[kind=well]:focus {{ border-color: $accent }}

QLineEdit, QComboBox, QAbstractSpinBox, QPlainTextEdit {{
    background: $paper; color: $ink; border: 1px solid $line; border-radius: {RADIUS}px; padding: 4px 7px;
    selection-background-color: $accent; selection-color: $paper }}
QComboBox {{ combobox-popup: 0 }}
QComboBox[kind=wide], QLineEdit[kind=wide] {{ padding: 7px 9px }}
QLineEdit[kind=value], QComboBox[kind=value] {{
    border-color: transparent; padding: 0 2px; border-radius: 4px }}
QLineEdit[kind=value]:hover, QComboBox[kind=value]:hover {{ border-color: $line }}
QLineEdit:focus, QComboBox:focus, QAbstractSpinBox:focus, QPlainTextEdit:focus,
QLineEdit[kind=value]:focus, QComboBox[kind=value]:focus {{ border-color: $accent }}
QLineEdit:disabled, QComboBox:disabled, QAbstractSpinBox:disabled {{ color: $faint }}
QComboBox::drop-down {{ border: none; width: 22px }}
QComboBox[kind=value]::drop-down {{ width: 12px }}
QComboBox::down-arrow {{ image: url("{ICONS.as_posix()}/down.svg"); width: 12px; height: 12px }}
QComboBox[kind=value]::down-arrow {{ width: 9px; height: 9px }}
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: none; width: 18px }}
QAbstractSpinBox::up-arrow {{ image: url("{ICONS.as_posix()}/up.svg"); width: 9px; height: 9px }}
QAbstractSpinBox::down-arrow {{ image: url("{ICONS.as_posix()}/down.svg"); width: 9px; height: 9px }}
QCheckBox::indicator, QTreeView::indicator, QRadioButton::indicator {{
    width: 14px; height: 14px; border: 1px solid $faint; border-radius: 4px; background: $paper }}
QRadioButton::indicator {{ border-radius: 8px }}
QCheckBox::indicator:focus, QRadioButton::indicator:focus {{ border-color: $ink }}
QCheckBox::indicator:checked, QTreeView::indicator:checked, QRadioButton::indicator:checked {{
    background: $accent; border-color: $accent; image: url("{ICONS.as_posix()}/tick.svg") }}

QSlider {{ min-height: 18px }}
QSlider::groove {{ height: 4px; border-radius: 2px; background: $line }}
QSlider::sub-page {{ border-radius: 2px; background: $accent }}
QSlider::sub-page:disabled {{ background: $faint }}
QSlider::handle {{
    width: 12px; margin: -6px 0; border: 2px solid $accent; border-radius: 8px; background: $paper }}
QSlider::handle:focus {{ background: $accent }}
QProgressBar {{ background: $line; border: none; border-radius: 2px; max-height: 4px }}
QProgressBar::chunk {{ background: $accent; border-radius: 2px }}
QProgressBar[kind=done]::chunk {{ background: $bayes }}

QTabBar::tab {{
    background: transparent; color: $muted; border: none; border-bottom: 2px solid transparent;
    padding: 5px 10px }}
QTabBar::tab:selected {{ color: $ink; border-bottom-color: $accent }}
QTabBar::tab:disabled {{ color: $faint }}
QTabBar[kind=well]::tab {{
    border: 1px solid transparent; border-radius: {RADIUS - 1}px; margin: 3px; padding: 5px 12px }}
QTabBar[kind=well]::tab:selected {{ background: $paper }}
QTabBar::tab:focus {{ border-color: $accent; color: $accent }}
QTabWidget::pane {{ border: none; border-top: 1px solid $line }}
QGroupBox {{ border: none; margin-top: 1.6em }}
QGroupBox::title {{ color: $muted }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0 }}
QMenu {{ background: $paper; color: $ink; border: 1px solid $line; padding: 5px }}
QMenu::item {{ padding: 6px 22px 6px 12px; border-radius: 5px }}
QMenu::item:selected {{ background: $wash }}
QMenu::item:disabled {{ color: $faint }}
QMenu::separator {{ height: 1px; background: $line; margin: 5px 8px }}
QAbstractItemView, QTextBrowser {{
    background: $paper; border: none; outline: 0; selection-background-color: $wash; selection-color: $ink }}
QDialog QAbstractItemView, QDialog QTextBrowser, QComboBox QAbstractItemView {{ border: 1px solid $line }}
QListView::item, QTreeView::item {{ padding: 4px 6px }}
QListView::item:selected, QTreeView::item:selected {{ background: $wash; color: $ink }}
QListView::item:focus, QTreeView::item:focus {{ color: $accent }}
QHeaderView::section {{
    background: $paper; color: $muted; border: none; border-bottom: 1px solid $line; padding: 4px }}
QScrollBar {{ background: transparent }}
QScrollBar:vertical {{ width: 10px }}
QScrollBar:horizontal {{ height: 10px }}
QScrollBar::handle {{ background: $line; border-radius: 3px; margin: 2px; min-width: 4px; min-height: 4px }}
QScrollBar::handle:vertical {{ min-height: 24px }}
QScrollBar::handle:hover {{ background: $faint }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0 }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none }}
"""


def chosen() -> str:
    return str(preferences().value(_KEY, THEMES[0]))


def choose(theme: str) -> None:
    preferences().setValue(_KEY, theme)
    apply(theme)


def apply(theme: str) -> None:
    """The palette is explicit, since neither pyqtgraph nor bare X follows the system's."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    is_dark = theme == "dark"
    if theme == "system":
        is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    sheet = re.sub(r"(?<=[ :])\$(\w+)", lambda name: colour(name[1], is_dark), _SHEET)
    if sheet != application.styleSheet():
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
        QApplication.setFont(_usual_font())
        QApplication.setPalette(_palette(is_dark))
        shows_dark.cache_clear()
        application.setStyleSheet(sheet)


@cache
def _usual_font() -> QFont:
    for path in font_files():
        QFontDatabase.addApplicationFont(path)
    screen = QGuiApplication.primaryScreen()
    font = QFont(FONT)
    font.setPointSizeF(points_of(TALL_TYPE_PIXELS if screen.size().height() >= 1000 else TYPE_PIXELS))
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


def points_of(pixels: float) -> float:
    return pixels * 72 / QGuiApplication.primaryScreen().logicalDotsPerInch()


def sized(scale: float, is_bold: bool = False) -> QFont:
    """So many times the usual type."""
    font = QFont()
    font.setPointSizeF(scale * QApplication.font().pointSizeF())
    if is_bold:
        font.setWeight(QFont.Weight.Bold if scale > 1.3 else QFont.Weight.DemiBold)
    return font


def set_type(widget: QWidget, pixels: float) -> None:
    """For it and all inside it. Under a style sheet, a font would not reach the children that come later."""
    if (sheet := f"* {{ font-size: {points_of(pixels):.1f}pt }}") != widget.styleSheet():
        widget.setStyleSheet(sheet)


def length(pixels: float) -> int:
    """A length that was chosen for the smaller type, for the type in use."""
    return round(pixels * QApplication.font().pointSizeF() / points_of(TYPE_PIXELS))


def _palette(dark: bool) -> QPalette:
    made = QPalette(QColor(colour("paper", dark)), QColor(colour("page", dark)))
    for name, roles in _ROLES.items():
        for role in roles:
            made.setColor(role, QColor(colour(name, dark)))
    for role in _ROLES["ink"]:
        made.setColor(QPalette.ColorGroup.Disabled, role, QColor(colour("faint", dark)))
    return made


@cache
def shows_dark() -> bool:
    return QGuiApplication.palette().base().color().lightness() < 128
