"""The four tabs, and the list of the views under the one that is chosen."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QTabBar, QWidget

from bvdesk.figures.views.base import TAB_QUESTIONS
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common.widgets import Choice, across, of_kind, tooltip
from bvdesk.state.desk import Desk

_TABS = list(TAB_QUESTIONS)


class ViewTabs(QWidget):
    """A tab is disabled if none of its views applies."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._shown: object = None
        self.bar = of_kind(QTabBar(expanding=False, drawBase=False, usesScrollButtons=False), "well")
        self.bar.setAccessibleName("Tabs")
        for tab, question in TAB_QUESTIONS.items():
            self.bar.setTabToolTip(self.bar.addTab(tab), tooltip(question))
        self.bar.currentChanged.connect(lambda position: desk.viewpoint.show_tab(_TABS[position]))
        self.views = of_kind(Choice("View"), "wide")
        self.views.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.views.on_chosen(desk.viewpoint.show_view)
        self.setLayout(across(self.bar, self.views, spacing=10))
        self.views.hide()
        desk.viewpoint.changed.connect(self._refresh)
        desk.student.changed.connect(lambda: self.setEnabled(not desk.student.is_covered))

    def _refresh(self) -> None:
        viewpoint, is_answer = self._desk.viewpoint, self._desk.document.is_at_full_size
        if (wanted := (viewpoint.views, viewpoint.view, is_answer)) == self._shown:
            return
        self._shown, tab = wanted, VIEWS[viewpoint.view].tab
        with QSignalBlocker(self.bar):
            self.bar.setTabText(0, "Answer" if is_answer else _TABS[0])
            for position, one in enumerate(_TABS):
                self.bar.setTabEnabled(position, bool(viewpoint.views_in(one)))
            self.bar.setCurrentIndex(_TABS.index(tab))
        self.views.offer([(VIEWS[view].title, view) for view in viewpoint.views_in(tab)], viewpoint.view)
        self.views.setVisible(self.views.count() > 1)
