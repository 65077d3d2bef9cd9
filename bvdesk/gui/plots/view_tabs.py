"""A tab for each view, as far as they stay easy to read. The rest wait in a menu."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QTabBar, QWidget

from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common.widgets import across, tool_button

MOST_TABS = 8


class ViewTabs(QWidget):
    """The current view always has a tab."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.tabbed: list[str] = []
        self._views: Sequence[str] = ()
        self._current = ""
        self._shown: object = None
        self.bar = QTabBar(documentMode=True, expanding=False, drawBase=False, usesScrollButtons=False)
        self.bar.setAccessibleName("Views")
        self.bar.currentChanged.connect(lambda position: self.chosen.emit(self.tabbed[position]))
        self.menu = QMenu(self)
        self.more = tool_button("More", self.menu, flat=True)
        self.more.setAccessibleName("More views")
        self.more.hide()
        self.setLayout(across(self.bar, self.more, None, spacing=0))

    def minimumSizeHint(self) -> QSize:
        return QSize(self.more.sizeHint().width(), self.sizeHint().height())

    def show_views(self, views: Sequence[str], current: str) -> None:
        self._views, self._current = views, current
        wanted = views, current, self.width(), self.fontMetrics().height()
        if wanted == self._shown:
            return
        self._shown = wanted
        leaving = sorted(
            (view for view in reversed(views) if view != current), key=lambda one: VIEWS[one].tab_rank
        )
        with QSignalBlocker(self.bar):
            self.tabbed = list(views)
            while self.bar.count():
                self.bar.removeTab(0)
            for view in views:
                self.bar.addTab(VIEWS[view].title)
            for view in leaving:
                room = self.width() - self.more.sizeHint().width() * (len(self.tabbed) < len(views))
                if len(self.tabbed) <= MOST_TABS and self.bar.sizeHint().width() <= room:
                    break
                self.bar.removeTab(self.tabbed.index(view))
                self.tabbed.remove(view)
            self.bar.setCurrentIndex(self.tabbed.index(current))
        self.menu.clear()
        for view in (view for view in views if view not in self.tabbed):
            self.menu.addAction(VIEWS[view].title, partial(self.chosen.emit, view))
        self.more.setVisible(not self.menu.isEmpty())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._views:
            self.show_views(self._views, self._current)
