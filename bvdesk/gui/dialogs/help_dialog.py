"""Help that needs no network: the glossary, the methods and the shortcuts."""

from collections.abc import Iterable
from importlib.resources import files

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QTabWidget, QTextBrowser, QWidget

from bvdesk.gui.common.widgets import down

PAGES = ("Glossary", "Methods", "Shortcuts")
_OTHER_KEYS = """
On a slide:

| key | does |
|---|---|
| Right, Down, Space, Page Down | shows a prediction's answer, reveals the next layer, or turns the slide |
| Left, Up, Page Up | goes back |
| J | lists the slides, to go to any |
| 1 to 9 | notes the room's guess |
| +, − | moves the sweep's cursor |
| N; P; F5 | shows the learning sets one by one; plays them; shows them all |
| B | blanks the screen |
| T | shows all the step's text |
| Escape | steps out, for a detour; the key that presents leads back |

F10 opens the menu.
Everywhere, Tab moves between controls and the arrow keys move a slider. In the Pointwise view they
move the point whose predictions are shown.
"""


def _shortcuts(actions: Iterable[QAction]) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    keys = ((action.shortcut().toString(native), action.text().replace("&", "")) for action in actions)
    rows = (f"| {key} | {title} |" for key, title in keys if key)
    return "\n".join(["# Shortcuts", "", "| key | does |", "|---|---|", *rows, _OTHER_KEYS])


class HelpDialog(QDialog):
    """The help pages, one to a tab."""

    def __init__(self, page: str, actions: Iterable[QAction], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Help")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 640)
        self.tabs = QTabWidget()
        folder = files("bvdesk.resources") / "help"
        for title in PAGES:
            browser = QTextBrowser(openLinks=False)
            browser.setAccessibleName(title)
            browser.document().setDocumentMargin(14)
            browser.setMarkdown(
                _shortcuts(actions)
                if title == "Shortcuts"
                else (folder / f"{title.lower()}.md").read_text("utf-8")
            )
            self.tabs.addTab(browser, title)
        self.tabs.setCurrentIndex(PAGES.index(page))
        self.setLayout(down(self.tabs, margin=8))
